"""Each test edits a dataset, writes the copy, and opens that as a user would."""

import csv
import shutil

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.study.pipeline import inputs_of
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import working
from tests.small_projects import QUICK, current, save_image, stripes, tree_digest

ANGLES = {"cat": 0, "dog": np.pi / 2}
IMAGES = [(name, number) for name in ANGLES for number in range(12)]


def write(root, place):
    random = np.random.default_rng(0)
    for name, number in IMAGES:
        save_image(stripes(ANGLES[name], random), root / place(name, number))
    return root


def side(number):
    return "val" if number % 3 == 0 else "Training"


def entries(root, **options):
    return {each.path: each for each in list_dataset(root, Progress(), Choices(**options)).entries}


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    "place",
    [
        lambda name, number: f"{name}/{number}.png",
        lambda name, number: f"all/{side(number)}/{name}/{number}.png",
        lambda name, number: f"{name}/{side(number)}/p{number // 2}/{number}.png",
    ],
)
def test_folders_stay_as_they_are_but_for_the_edits(tmp_path, place):
    root, copy = write(tmp_path / "data", place), tmp_path / "copy"
    (root / "LICENCE").write_text("Ours.")
    (root / place("cat", 99)).parent.mkdir(exist_ok=True)
    (root / place("cat", 99)).write_bytes(b"broken")
    project, before = bovw.run(root, **QUICK), tree_digest(root)
    project.edit(
        exclude=[place("dog", 3)], relabel={place("cat", 1): "dog", place("cat", 2): "owl"}
    )
    done = project.repair(copy, findings=[])

    moved = {place("cat", 1): place("dog", 1)[:-4] + "-2.png", place("cat", 2): place("owl", 2)}
    expected = {place(*image): moved.get(place(*image), place(*image)) for image in IMAGES}
    expected |= {place("dog", 3): "", place("cat", 99): ""}
    assert {r["original"]: r["written as"] for r in rows(copy / "changes.csv")} == expected
    for old, new in [*expected.items(), ("LICENCE", "LICENCE")]:
        assert not new or (copy / new).read_bytes() == (root / old).read_bytes()
    assert bovw.scan(copy)["classes"] == {"cat": 10, "dog": 12, "owl": 1}
    assert (done["written"], done["relabelled"], done["left_out"]) == (23, 2, 2)
    assert ("lacks 1 validation image" in str(done["warnings"])) == ("val" in place("dog", 3))
    assert tree_digest(root) == before


def test_a_table_keeps_its_form_its_groups_and_its_other_columns(tmp_path):
    root = write(tmp_path / "data", lambda name, number: f"images/{name[0]}{number}.png")
    lines = [f'{n[0]}{at};{n};{int(n == "dog")};p{at // 2};"a; b"' for n, at in IMAGES]
    text = "\r\n".join(["Study of pets", "image_id;class;class_id;patient;notes", *lines, ""])
    (root / "meta.csv").write_bytes(text.encode("utf-8-sig"))
    project = bovw.run(root, **QUICK)
    project.edit(exclude=["images/d3.png"], relabel={"images/c1.png": "dog"})
    project.repair(tmp_path / "copy")
    wanted = text.replace('d3;dog;1;p1;"a; b"\r\n', "").replace("c1;cat;0", "c1;dog;1")
    assert (tmp_path / "copy/meta.csv").read_bytes() == wanted.encode("utf-8-sig")
    assert "could not be read" not in bovw.scan(tmp_path / "copy")["layout"]


def by_table(root):
    write(root, lambda name, number: f"{name}/{number}.png")
    (root / "labels.csv").write_text("".join(f"{n}/{at}.png,{n}\n" for n, at in IMAGES))
    return root / "labels.csv"


def by_two_tables(root):
    write(root, lambda name, number: f"{name}{number}.png")
    for part in ("val", "Training"):
        lines = [f"{n}{at}.png,{n},{n}{at // 2}\n" for n, at in IMAGES if side(at) == part]
        (root / f"{part}.csv").write_text("".join(["file,label,patient\n", *lines]))
    return root


@pytest.mark.parametrize(
    "make",
    [
        lambda root: write(root, lambda n, at: f"{n}/{n}{at // 2}/{at}.png"),
        lambda root: write(root, lambda n, at: f"{side(at)}/{n}/{n}{at // 2}/{at}.png"),
        by_table,
        by_two_tables,
    ],
)
def test_a_split_with_no_leaks_keeps_every_image_label_and_group(tmp_path, make):
    given, copy, options = (
        make(tmp_path / "data"),
        tmp_path / "copy",
        {"groups_from_subfolders": True},
    )
    bovw.run(given, **QUICK, **options).repair(copy, findings=[], split=True)
    opened = copy / given.name if given.is_file() else copy
    before, after = entries(given, **options), entries(opened, **options)
    sides = {}
    for row in rows(copy / "changes.csv"):
        old, new = before[row["original"]], after[row["written as"]]
        assert (old.category, old.group) == (new.category, new.group)
        assert sides.setdefault(new.group or new.path, new.part) == new.part
    assert len(after) == len(IMAGES)
    assert len({(each.category, each.part) for each in after.values()}) == 4


def test_the_repair_of_duplicates_spares_test_images_and_what_the_user_kept(tmp_path):
    root = write(
        tmp_path / "data", lambda name, at: f"{'test' if at < 4 else 'train'}/{name}/{at}.png"
    )
    for source, target in {
        "test/cat/0.png": "train/cat/leak.png",
        "test/cat/1.png": "test/cat/twin.png",
        "train/dog/5.png": "train/dog/kept.png",
        "train/dog/6.png": "train/cat/other-label.png",
    }.items():
        shutil.copy(root / source, root / target)
    project = bovw.run(root, **QUICK)
    assert "train/dog/kept.png" in [each["path"] for each in project.review()["copies"]]
    project.edit(keep_copies=["train/dog/kept.png"])
    assert len(project.review()["copies"]) == 3
    done = project.repair(tmp_path / "copy", findings=["duplicates"])
    assert entries(root).keys() - entries(tmp_path / "copy").keys() == {"train/cat/leak.png"}
    assert "keeps 1 test image" in str(done["warnings"])


@pytest.fixture
def project(tmp_path):
    return bovw.run(write(tmp_path / "data", lambda name, number: f"{name}/{number}.png"), **QUICK)


def sides(project):
    study = current(project).study
    return dict(zip(study.dataset.positions, study.design.split.folds.tolist(), strict=True))


def test_no_edit_and_no_new_image_moves_another_until_the_seed_changes(project, tmp_path):
    first = sides(project)
    save_image(stripes(0, np.random.default_rng(5)), tmp_path / "data/cat/0a.png")
    project.edit(exclude=["cat/1.png", "dog/7.png"], relabel={"cat/2.png": "dog"})
    second = sides(project.run(**QUICK))
    assert second.items() - first.items() == {("cat/0a.png", second["cat/0a.png"])}
    project.edit(restore=["cat/1.png", "dog/7.png", "cat/2.png"])
    assert sides(project.run(**QUICK)) == second | first
    assert sides(project.run(**QUICK, seed=1)) != second | first


def test_retraining_honours_edits_and_shows_the_test_labels_that_changed(project):
    first = sides(project)
    tested, trained = (
        next(p for p, fold in first.items() if (fold < 0) == tests) for tests in (1, 0)
    )
    project.edit(exclude=[trained], relabel={tested: "dog"})
    project.repair(rerun=True)
    del first[trained]
    assert sides(project) == first
    assert project.tables()["relabelled"]["rows"] == [(tested, "cat", "dog")]
    assert "The label of 1 test image was changed" in project.tables()["repair"]["caption"]


def test_retraining_after_an_exclusion_keeps_the_words_and_matches_a_new_encoding(project):
    before = current(project).study
    project.edit(exclude=[before.design.training_entries[0].path])
    project.repair(rerun=True)
    after = current(project).study
    assert after.features is before.features
    with working() as work:
        counts, _ = after.features.encode_all(after.dataset.root, after.dataset.entries, work)
        kept = inputs_of(before, after.design, [], work)
    assert len(counts) == len(before.counts) - 1
    assert np.array_equal(kept.counts, counts)

    # A run learns its own words, so its models must not be mixed with the retrained ones.
    assert current(project.run(**QUICK)).study.key != after.key


def test_the_table_has_a_row_for_each_image_with_the_edits_applied(project, tmp_path):
    project.edit(exclude=["cat/1.png"], relabel={"cat/2.png": "=owl"})
    found = {row["path"]: row for row in project.table(tmp_path / "t.csv")}
    assert {p: r["split"] for p, r in found.items()} == {
        path: "test" if fold < 0 else "train"
        for path, fold in sides(project).items()
        if path != "cat/1.png"
    }
    assert all(row["predicted"] == row["original_label"] for row in found.values())
    assert {row["label"] for row in rows(tmp_path / "t.csv")} == {"cat", "dog", "'=owl"}
