"""Where a table could be read in several ways: the right one, or a stop that names the option."""

import json

import openpyxl
import pytest

from bovw_studio.datasets.attributes import attributes_of
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.errors import ChoiceError, SettingsError
from bovw_studio.work.progress import Progress
from tests.datasets.forms import as_csv, put

COUNT = 24
FILES = [f"p{n}.jpg" for n in range(COUNT)]
KINDS = ["oak", "elm", "ash"] * 8
HALVES = ["a"] * 12 + ["b"] * 12
BY_KIND, BY_BATCH = KINDS, [f"batch_{n % 2}" for n in range(COUNT)]


@pytest.fixture
def read(tmp_path):
    def read(columns, folders=("images",) * COUNT, encoded="utf-8", **choices):
        rows = [["file", *columns], *zip(FILES, *columns.values(), strict=True)]
        images = {f"{folder}/{file}": "" for folder, file in zip(folders, FILES, strict=True)}
        put(tmp_path, images | {"meta.csv": as_csv(rows).encode(encoded)})
        return list_dataset(tmp_path, Progress(), Choices(**choices))

    return read


def labels(dataset):
    by_name = {entry.path.rpartition("/")[2]: entry.category for entry in dataset.entries}
    return [by_name.get(file) for file in FILES]


@pytest.mark.parametrize(
    "columns", [{"serial": range(COUNT), "dx": KINDS, "sex": HALVES}, {"Baumart": KINDS}]
)
def test_a_known_heading_or_a_list_of_two_columns_beats_folders_that_are_batches(read, columns):
    assert labels(read(columns, BY_BATCH)) == KINDS


@pytest.mark.parametrize(
    ("columns", "folders"),
    [
        ({"shape": KINDS, "tone": HALVES}, BY_BATCH),
        ({"species": KINDS, "class": HALVES}, BY_BATCH),
        ({"species": KINDS, "label": HALVES}, BY_BATCH),
        ({"outcome": KINDS}, HALVES),
        ({"Baumart": KINDS}, HALVES),
        ({"Baumart": KINDS, "sex": HALVES}, BY_BATCH),
    ],
    ids=[
        "two unknown",
        "two known",
        "label and another",
        "likely, and folders",
        "a list, and folders",
        "one unknown",
    ],
)
def test_two_plausible_readings_stop_and_name_the_option(read, columns, folders):
    with pytest.raises(ChoiceError, match="--label-column"):
        read(columns, folders)
    assert labels(read(columns, folders, label_column=next(iter(columns)).upper())) == KINDS
    assert labels(read(columns, folders, label_column="none")) == list(folders)


def test_a_table_beside_category_folders_gives_attributes(read):
    dataset = read({"painter": HALVES, "site": HALVES}, BY_KIND)
    assert (labels(dataset), dataset.other_columns) == (KINDS, ("painter", "site"))


def test_a_folder_for_each_patient_is_no_category(read):
    names = [f"{'abcdefgh'[n // 3]}x" for n in range(COUNT)]
    assert labels(read({"patient": names, "label": HALVES}, names)) == HALVES
    with pytest.raises(ChoiceError, match="named after the groups"):
        read({"patient": names, "tone": HALVES, "shape": KINDS}, names)


def test_an_unknown_column_or_encoding_is_refused_with_the_known_ones(read):
    with pytest.raises(ChoiceError, match=r"Did you mean “species”.*file and species"):
        read({"species": KINDS}, label_column="speces")
    with pytest.raises(SettingsError, match="no encoding “base64”"):
        Choices(encoding="base64")


@pytest.mark.parametrize("folders", [BY_BATCH, HALVES], ids=["batches", "categories"])
def test_no_encoding_is_guessed_even_where_folders_could_stand_in(read, folders):
    names = [kind + "é" for kind in KINDS]
    with pytest.raises(ChoiceError, match="--encoding"):
        read({"label": names}, folders, "cp1252")
    assert labels(read({"label": names}, folders, "cp1252", encoding="cp1252")) == names
    assert labels(read({"label": names}, folders, "cp1252", table="none")) == folders


@pytest.mark.parametrize("several", ["oak|elm", "oak; elm", "oak,elm"])
def test_several_labels_or_none_make_no_category(read, several):
    dataset = read({"labels": [several, "", *KINDS[2:]]})
    assert labels(dataset) == [None, None, *KINDS[2:]]
    assert "1 image with several labels and 1 image with no label" in dataset.warnings[0]


def test_a_label_that_is_made_of_other_labels_is_asked_about(read):
    names = ["tiger", "shark", "tiger shark", "tench, Tinca"] * 6
    with pytest.raises(ChoiceError, match=r"“tiger shark” could be one label or several"):
        read({"label": names})
    assert labels(read({"label": names}, label_column="label")) == names


def test_a_semicolon_parts_labels_even_if_one_never_stands_alone(read):
    assert labels(read({"label": ["oak;rust", *KINDS[1:]]})) == [None, *KINDS[1:]]


def test_one_hot_rows_with_several_or_none_are_counted(read):
    columns = {name: [int(kind == name) for kind in KINDS] for name in KINDS[:3]}
    columns["elm"][:2] = 1, 0
    dataset = read(columns)
    assert labels(dataset) == [None, None, *KINDS[2:]]
    assert "several labels: oak and elm" in dataset.skipped[0].reason


def test_a_flag_beside_one_hot_columns_is_asked_about(read):
    columns = {name: [int(kind == name) for kind in KINDS] for name in KINDS[:3]}
    columns["blurred"] = [int(n % 4 == 0) for n in range(COUNT)]
    with pytest.raises(ChoiceError, match="--label-column"):
        read(columns)
    dataset = read(columns, label_column="oak,elm,ash")
    assert (labels(dataset), dataset.other_columns) == (KINDS, ("blurred",))


def test_a_repeated_id_is_the_group_or_is_offered_as_one(read):
    ids = [f"x{n // 2}" for n in range(COUNT)]
    assert {entry.group for entry in read({"label": KINDS, "lesion_id": ids}).entries} == set(ids)
    offered = read({"label": KINDS, "tree_id": ids})
    assert "tree_id" in offered.warnings[0]
    assert not offered.entries[0].group
    assert read({"label": KINDS, "tree_id": ids}, group_column="tree_id").entries[0].group == "x0"


def test_a_flag_or_a_column_of_sides_is_the_split(read):
    sides = ["train"] * 12 + ["test"] * 12
    for column in ({"Usage": sides}, {"is_train": [side == "train" for side in sides]}):
        assert [entry.part for entry in read({"label": KINDS} | column).entries] == sides
        assert not read({"label": KINDS} | column, split_column="none").entries[0].part


def test_a_patients_name_is_no_attribute(read):
    dataset = read({"label": KINDS, "patient": HALVES, "Patient Name": HALVES, "site": HALVES})
    assert [each.name for each in attributes_of(dataset).used] == ["site"]


def test_an_open_quote_in_any_column_names_its_line(tmp_path):
    lines = ["file,label,notes", *(f"{f},{k},fine" for f, k in zip(FILES, KINDS, strict=True))]
    put(tmp_path, dict.fromkeys(FILES, ""))
    lines[3] = 'p2.jpg,ash,"two lines,\nof notes, with commas, too"'
    assert labels(list_dataset(put(tmp_path, {"a.csv": "\n".join(lines)}), Progress())) == KINDS
    lines[5] = 'p4.jpg,elm,"12 inch'
    with pytest.raises(ChoiceError, match=r"line 7 of a\.csv runs on"):
        list_dataset(put(tmp_path, {"a.csv": "\n".join(lines)}), Progress())


def test_two_columns_that_name_different_images_are_a_question(tmp_path):
    rows = [("left", "right", "label"), *zip(FILES, reversed(FILES), KINDS, strict=True)]
    put(tmp_path, dict.fromkeys(FILES, "") | {"pairs.csv": as_csv(rows)})
    with pytest.raises(ChoiceError, match="--file-column"):
        list_dataset(tmp_path, Progress())
    assert labels(list_dataset(tmp_path, Progress(), Choices(file_column="right"))) == KINDS[::-1]


def test_lists_of_several_folds_give_no_split(tmp_path):
    paths = [f"{kind}/{file}" for kind, file in zip(KINDS, FILES, strict=True)]
    folds = {"train1": paths[:12], "test1": paths[12:], "train2": paths[12:], "test2": paths[:12]}
    put(tmp_path, dict.fromkeys(paths, "") | {f"{k}.txt": "\n".join(v) for k, v in folds.items()})
    dataset = list_dataset(tmp_path, Progress())
    assert (labels(dataset), {entry.part for entry in dataset.entries}) == (KINDS, {None})
    assert "give no split" in dataset.warnings[0]


def test_a_test_table_that_hides_its_labels_lends_no_other_column(tmp_path):
    train = [("file", "shade", "dx"), *zip(FILES[:18], HALVES, KINDS, strict=False)]
    test = [("file", "shade"), *zip(FILES[18:], "ababab", strict=True)]
    put(tmp_path, dict.fromkeys(FILES, "") | {"train.csv": as_csv(train), "test.csv": as_csv(test)})
    assert labels(list_dataset(tmp_path, Progress())) == [*KINDS[:18], *[None] * 6]


def test_a_file_beside_each_image_is_no_table(tmp_path):
    paths = [f"{kind}/{file}" for kind, file in zip(KINDS, FILES, strict=True)]
    sidecars = {p.replace(".jpg", ".json"): json.dumps({"image": p, "label": "x"}) for p in paths}
    assert (
        labels(list_dataset(put(tmp_path, dict.fromkeys(paths, "") | sidecars), Progress()))
        == KINDS
    )


def test_a_stray_cell_far_away_is_refused_before_it_is_laid_out(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "file", "x"
    book.save(put(tmp_path, dict.fromkeys(FILES, "")) / "labels.xlsx")
    with pytest.raises(ChoiceError, match="past the limit"):
        list_dataset(tmp_path, Progress())


PATHS = [f"{kind}/{file}" for kind, file in zip(KINDS, FILES, strict=True)]
INCIDENTAL = {
    "split.json": json.dumps(dict(zip(PATHS, ["train", "test"] * 12, strict=True))),
    "captions.json": json.dumps({path: f"A photo of {path[:3]}, {path[5:-4]}" for path in PATHS}),
    "predictions.csv": as_csv([("file", "label"), *zip(PATHS, HALVES, strict=True)]),
    "credits.csv": "file,author\n" + "".join(f"{path},Doe, J.\n" for path in PATHS),
    "LICENSE.txt": "".join(f"{path} by René\n" for path in PATHS).encode("cp1252"),
    "years.csv": as_csv([("file", "year"), *zip(PATHS, [2020, 2021] * 12, strict=True)]),
    "project.xml": "<project><name>Trees</name></project>",
}


@pytest.mark.parametrize("name", INCIDENTAL)
def test_a_file_that_only_mentions_the_images_leaves_their_folders_in_charge(tmp_path, name):
    put(tmp_path, dict.fromkeys(PATHS, "") | {name: INCIDENTAL[name]})
    assert labels(list_dataset(tmp_path, Progress())) == KINDS


NOT_UNDERSTOOD = {
    "tags.xml": "".join(f'<image name="{path}"><tag label="x"/></image>' for path in PATHS),
    "list.csv": "".join(f"{path},chêne\n" for path in PATHS).encode("cp1252"),
    "by_folder.csv": "folder,label\noak,well\nelm,ill\nash,well\n",
    "corrections.csv": f"file,label\n{PATHS[0]},elm\n",
}


@pytest.mark.parametrize("name", NOT_UNDERSTOOD)
def test_folders_never_stand_in_for_a_table_that_was_not_understood(tmp_path, name):
    put(tmp_path, dict.fromkeys(PATHS, "") | {name: NOT_UNDERSTOOD[name]})
    with pytest.raises(ChoiceError, match=name):
        list_dataset(tmp_path, Progress())
    assert labels(list_dataset(tmp_path, Progress(), Choices(table="none"))) == KINDS


@pytest.mark.parametrize("heading", ["class", "species", "labels"])
def test_labels_of_several_words_are_not_lists(read, heading):
    names = [f"{kind} {state}" for kind in KINDS[:3] for state in ("well", "early rot", "late rot")]
    assert labels(read({heading: (names * 3)[:COUNT]})) == (names * 3)[:COUNT]


@pytest.mark.parametrize(
    "flags",
    [{"ill": [1] * 3 + [0] * 21, "lit": [0] * 2 + [1] * 22}, {"site": [1] * 24, "ill": [0] * 24}],
    ids=["unrelated", "constant"],
)
def test_flags_that_exclude_each_other_by_chance_are_not_one_hot(read, flags):
    with pytest.raises(ChoiceError, match="--label-column"):
        read(flags)


def test_a_label_in_a_plain_list_may_end_in_a_number(tmp_path):
    names = ["Cessna 172", "Cessna 208", "DC-3"] * 8
    lines = "# id variant\n" + "".join(f"p{n} {name}\n" for n, name in enumerate(names))
    assert (
        labels(list_dataset(put(tmp_path, dict.fromkeys(FILES, "") | {"a.txt": lines}), Progress()))
        == names
    )


def test_label_studios_export_is_read(tmp_path):
    tasks = [
        {
            "data": {"image": f"/data/upload/3/0a1b2c3d-{file}"},
            "annotations": [{"result": [{"value": {"choices": [kind]}}]}],
        }
        for file, kind in zip(FILES, KINDS, strict=True)
    ]
    put(tmp_path, dict.fromkeys(FILES, "") | {"export.json": json.dumps(tasks)})
    assert labels(list_dataset(tmp_path, Progress())) == KINDS


def test_batches_are_seen_through_or_else_asked_about(tmp_path):
    inner = dict.fromkeys(map("{}/{}".format, BY_BATCH, PATHS), "")
    assert labels(list_dataset(put(tmp_path / "a", inner), Progress())) == KINDS
    flat = dict.fromkeys(map("{}/{}".format, BY_BATCH, FILES), "")
    with pytest.raises(ChoiceError, match=r"where the images came from.*--label-depth 1"):
        list_dataset(put(tmp_path / "b", flat), Progress())
    assert list_dataset(tmp_path / "b", Progress(), Choices(label_depth=1)).has_labels


def test_a_group_that_repeats_a_few_folders_is_asked_about(read):
    columns = {"group": HALVES, "stain": KINDS}
    with pytest.raises(ChoiceError, match="--group-column"):
        read(columns, HALVES)
    dataset = read(columns, HALVES, group_column="none")
    assert (labels(dataset), dataset.entries[0].group) == (HALVES, None)


def test_flags_for_several_sides_are_read_together(read):
    sides = ["train", "validation", "test"] * 8
    flags = {f"is_{name}": [int(side == name) for side in sides] for name in sides[1:3]}
    assert [entry.part for entry in read({"label": HALVES} | flags).entries] == sides


def test_a_group_written_as_a_float_is_the_same_group(read):
    assert {e.group for e in read({"label": KINDS, "patient": ["3", "3.0"] * 12}).entries} == {"3"}


def test_a_category_called_train_keeps_its_subfolders(tmp_path):
    paths = [
        f"{side}/{kind}/v{n}/1.jpg"
        for side in ("train", "test")
        for kind in ("train", "bus")
        for n in (1, 2)
    ]
    assert list_dataset(put(tmp_path, dict.fromkeys(paths, "")), Progress()).counts == {
        "bus": 4,
        "train": 4,
    }


def test_json_lines_are_read_under_either_name_and_a_fault_names_its_line(tmp_path):
    lines = [json.dumps({"file": f, "label": k}) for f, k in zip(FILES, KINDS, strict=True)]
    put(tmp_path, dict.fromkeys(FILES, "") | {"a.json": "\r\n\r\n".join(lines)})
    assert labels(list_dataset(tmp_path, Progress())) == KINDS
    lines[2] = lines[2].replace(":", "", 1)
    with pytest.raises(ChoiceError, match="not valid JSON on line 5"):
        list_dataset(put(tmp_path, {"a.json": "\n\n".join(lines)}), Progress())
