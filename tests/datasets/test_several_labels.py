import json

import pytest

import bovw_studio as bovw
from bovw_studio.datasets.attributes import PRESENT
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.errors import ChoiceError
from bovw_studio.work.progress import Progress
from tests.datasets.forms import as_csv, pixels_of, png, put

NAMES = ["skis", "person", "cat"]
SETS = [
    ["skis", "person"],
    ["skis", "person"],
    ["person", "cat"],
    ["skis", "person"],
    ["cat"],
    ["skis"],
    ["person"],
    ["person", "cat"],
] * 4
FILES = [f"p{n}.png" for n in range(len(SETS))]
ROWS = list(zip(FILES, SETS, strict=True))


def in_cells(join):
    return {"t.csv": as_csv([("file", "labels"), *((file, join(own)) for file, own in ROWS)])}


def flags(own, yes, no):
    return [yes if name in own else no for name in NAMES]


FORMS = {
    "bars": in_cells("|".join),
    "semicolons": in_cells("; ".join),
    "commas": in_cells(", ".join),
    "spaces": in_cells(" ".join),
    "lists": in_cells(str),
    "a row for each": {"t.csv": as_csv([("file", "label"), *((f, a) for f, s in ROWS for a in s)])},
    "json": {"t.json": json.dumps([{"file": file, "labels": own} for file, own in ROWS])},
    "flags": {"t.csv": as_csv([("file", *NAMES), *((f, *flags(s, 1, 0)) for f, s in ROWS)])},
    "ticks": {"t.csv": as_csv([("file", *NAMES), *((f, *flags(s, "x", "")) for f, s in ROWS)])},
    "signs": {
        "t.txt": "\n".join(
            ["32", " ".join(NAMES), *(" ".join([f, *flags(s, " 1", "-1")]) for f, s in ROWS)]
        )
    },
    "a list for each": {f"{a}.txt": "\n".join(f for f, own in ROWS if a in own) for a in NAMES},
    "signed lists": {
        f"{a}_trainval.txt": "\n".join(f"{f[:-4]} {1 if a in own else -1}" for f, own in ROWS)
        for a in NAMES
    },
}


def read(root, tables, **choices):
    return list_dataset(
        put(root, dict.fromkeys(FILES, "") | tables), Progress(), Choices(**choices)
    )


@pytest.mark.parametrize("form", FORMS)
def test_a_target_is_studied_against_the_rest_and_its_companions_are_attributes(tmp_path, form):
    with pytest.raises(ChoiceError, match="--target"):
        read(tmp_path, FORMS[form])
    dataset = read(tmp_path, {}, target="Skis")
    assert [e.category for e in dataset.entries] == [
        "skis" if "skis" in s else "not skis" for s in SETS
    ]
    assert dataset.other_columns == ("person",)
    if "labels" in FORMS[form].get("t.csv", "")[:12]:
        assert read(tmp_path, {}, target="skis", label_column="labels").counts == dataset.counts
    assert [e.cells == (PRESENT,) for e in dataset.entries] == ["person" in own for own in SETS]
    with pytest.raises(ChoiceError, match="skis"):
        read(tmp_path, {}, target="skies")


def test_lists_that_give_each_image_one_label_are_simply_the_categories(tmp_path):
    lists = {"cat.txt": "\n".join(FILES[:10]), "dog.txt": "\n".join(FILES[10:])}
    assert read(tmp_path, lists).counts == {"cat": 10, "dog": 22}


def test_a_few_images_with_two_words_are_left_out_and_named(tmp_path):
    labels = ["cat", "dog"] * 15 + ["cat dog"] * 2
    dataset = read(
        tmp_path, {"t.csv": as_csv([("file", "label"), *zip(FILES, labels, strict=True)])}
    )
    assert (dataset.counts, dataset.labels_on_offer) == ({"cat": 15, "dog": 15}, ("cat", "dog"))
    assert "2 images with several labels" in dataset.warnings[0]


def test_a_name_that_holds_the_target_is_asked_about(tmp_path):
    table = {
        "t.csv": as_csv([("file", "label"), *zip(FILES, ["dog", "hot dog"] * 16, strict=True)])
    }
    with pytest.raises(ChoiceError, match="“hot dog” could be one label or several"):
        read(tmp_path, table, target="dog")
    assert read(tmp_path, {}, target="dog", label_column="label").counts == {
        "dog": 16,
        "not dog": 16,
    }


def test_a_flag_that_is_blank_or_unsure_is_not_taken_for_a_no(tmp_path):
    def table(cells):
        return {"t.csv": as_csv([("file", "ill"), *zip(FILES, cells * 10, strict=False)])}

    assert read(tmp_path, table([1, 0, ""]), target="ill").counts == {"ill": 10, "not ill": 10}
    with pytest.raises(ChoiceError, match="more than yes and no"):
        read(tmp_path, table([1, 0, -1]), target="ill")


def test_a_model_that_finds_the_target_by_its_companion_is_caught(tmp_path):
    sets = ([["skis", "person"]] * 4 + [["skis"], ["person"]] + [["cat"]] * 4) * 16
    rows = [(f"{n}.png", "|".join(own)) for n, own in enumerate(sets)]
    images = {file: png(pixels_of(n)) for n, (file, _) in enumerate(rows)}
    root = put(tmp_path / "set", images | {"t.csv": as_csv([("file", "labels"), *rows])})
    answers = [(file, "skis" if "person" in own else "not skis") for file, own in rows]
    put(tmp_path, {"mine.csv": as_csv([("file", "prediction"), *answers])})
    report = bovw.audit(root, model=tmp_path / "mine.csv", target="skis", preset="pixels")
    (finding,) = (each for each in report.findings if each["id"] == "attribute:person:skis")
    assert finding["verdict"] == "relied_on"
    assert "have the label “person”" in finding["sentence"]

    report.project.edit(relabel={"0.png": "not skis"})
    report.project.repair(tmp_path / "clean", findings=[])
    assert bovw.scan(tmp_path / "clean")["classes"] == {"not skis": 81, "skis": 79}


@pytest.mark.parametrize("typed", ["SKIS", "skis.", "\uff53\uff4b\uff49\uff53"])
def test_a_target_is_found_however_one_row_types_it(tmp_path, typed):
    table = {"t.csv": FORMS["bars"]["t.csv"].replace("skis", typed, 1)}
    assert read(tmp_path, table, target="skis").counts["skis"] == 16
