import csv
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bovw_studio as bovw
from bovw_studio.explore.label_next import labelling_order
from tests.clips import write_clips
from tests.explore.scenes import PIXELS, write_batch, write_lamps
from tests.small_projects import current, save_image, tree_digest

USUAL = ["lamp"] * 16 + ["odd"] * 4 + ["log"] * 20


def sides(project):
    return {row["path"]: row["split"] for row in project.table()}


def a_test_image(project, home):
    return home / "data" / next(path for path, side in sides(project).items() if side == "test")


def test_a_stranger_reads_differently_from_an_image_between_two_categories(tmp_path):
    def greys(folder, levels):
        for at, level in enumerate(levels):
            image = random.normal(level, 3, (12, 12, 3)).clip(0, 255)
            save_image(image.astype(np.uint8), tmp_path / folder / f"{at}.png")

    random = np.random.default_rng(0)
    greys("data/dark", np.linspace(60, 135, 40))
    greys("data/light", np.linspace(115, 190, 40))
    greys("n", np.linspace(100, 150, 21))
    project = bovw.run(tmp_path / "data", **PIXELS)
    stripes = np.indices((48, 48, 3))[1] // 8 % 2 * 255
    save_image(stripes.astype(np.uint8), tmp_path / "stranger.png")
    (tmp_path / "broken.png").write_text("No image.")

    *found, strange, broken = project.classify(
        [tmp_path / "n", tmp_path / "stranger.png", tmp_path / "broken.png"], classifier="logistic"
    )
    assert any(
        each["note"].startswith("not sure: it lies between dark and light") for each in found
    )
    assert strange["note"] == "not sure: it is unlike anything in training"
    assert strange["novelty"] > 1 > np.median([each["novelty"] for each in found])
    assert sorted(each["label_next"] for each in [*found, strange]) == list(range(1, 23))
    assert (broken["novelty"], broken["label_next"]) == (None, None)


def test_the_next_labels_are_uncertain_and_unlike_each_other():
    vectors = np.eye(4, dtype=np.float32)[[0, 0, 0, 1, 2, 3]]
    order = labelling_order(vectors, np.array([0.0, 0.01, 0.02, 0.3, 0.5, 0.99]))
    assert order[:3].tolist() == [0, 3, 4]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.integers(0, 3))
def test_every_image_gets_one_place(margins, kinds):
    vectors = np.random.default_rng(0).integers(0, kinds + 1, (len(margins), 2)).astype(np.float32)
    assert sorted(labelling_order(vectors, np.array(margins))) == list(range(len(margins)))


@pytest.mark.parametrize(
    ("kinds", "darker", "said"),
    [
        (USUAL, 1, "do not clearly differ"),
        (USUAL, 0.6, "They are darker"),
        (["log"] * 40, 1, "100% are taken for log"),
        (USUAL[:19], 0.6, "It takes 20"),
    ],
)
def test_drift_says_how_a_batch_differs(project, tmp_path, kinds, darker, said):
    found = project.drift(
        write_batch(tmp_path / "new", kinds, darker=darker), classifier="logistic"
    )
    assert said in found["sentence"]
    assert found["has_drifted"] == (said[0] in "T1")
    assert darker < 1 or not (found["looks"] or found["separability"])


def test_a_corrected_table_joins_training_and_the_copy_and_no_test_image_changes(project, home):
    batch, before, digests = (
        write_batch(home / "new", ["odd"] * 6),
        sides(project),
        tree_digest(home / "data"),
    )
    PIL.Image.open(leaked := a_test_image(project, home)).save(batch / "again.bmp")
    shutil.copy(leaked, batch / "same.png")
    project.classify(batch, classifier="logistic", save_to=home / "t.csv")
    with (home / "t.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    with (home / "t.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([header, *([row[0], " lamp "] for row in rows)])

    found = project.add_images(home / "t.csv")
    assert (len(found["added"]), found["new_categories"]) == (6, [])
    assert [why.split()[:3] for _, why in sorted(found["refused"].items())] == [
        ["it", "would", "give"],
        ["the", "project", "already"],
    ]
    project.save(home / "p.bovw")
    project = bovw.load(home / "p.bovw")
    project.repair(home / "clean", findings=[], rerun=True)
    assert sides(project) == before | dict.fromkeys(found["added"], "train")
    assert not any(project.changes().values())
    assert len(list((home / "clean/lamp").glob("odd *"))) == 6
    assert sides(project.run(**PIXELS)) == before | dict.fromkeys(found["added"], "train")
    assert tree_digest(home / "data") == digests

    project.edit(restore=found["added"][0], relabel={found["added"][1]: "log"})
    project.repair(findings=[], rerun=True)
    assert [e.category for e in current(project).study.dataset.added] == ["log"] + ["lamp"] * 4
    project.save(home / "p.bovw")
    assert len(bovw.load(home / "p.bovw").edits()["added"]) == 5


def test_another_split_leaves_out_what_now_shows_a_test_image(project, home):
    trained = [path for path, side in sides(project).items() if side == "train"][:12]
    labels = {home / f"{at}.bmp": path.split("/")[0] for at, path in enumerate(trained)}
    for file, path in zip(labels, trained, strict=True):
        PIL.Image.open(home / "data" / path).save(file)
    assert len(project.add_images(labels)["added"]) == 12
    now = sides(project.run(**PIXELS, seed=3))
    expected = [{"train": "train", "test": None}[now[path]] for path in trained]
    assert [now[file.as_posix()] for file in labels] == expected
    assert set(expected) == {"train", None}


def test_a_file_that_was_replaced_does_not_inherit_the_label(project, home):
    kept, replaced = sorted(write_batch(home / "new", ["lamp", "lamp"]).iterdir())
    project.add_images({kept: "lamp", replaced: "lamp"})
    shutil.copy(next(write_batch(home / "other", ["log"], seed=9).iterdir()), replaced)
    project.run(**PIXELS)
    assert [each.path for each in current(project).study.dataset.added] == [kept.as_posix()]
    assert [each["path"] for each in project.results()["skipped"]] == [replaced.as_posix()]


@pytest.mark.parametrize("layout", ["split folders", "table", "zip"])
def test_added_images_reach_the_copy_of_any_layout(tmp_path, layout):
    root, rows = write_lamps(tmp_path / "data"), ["file,label,site"]
    for number, file in enumerate(sorted(root.glob("*/*"))):
        side = "test" if number % 2 else "train"
        to = {"split folders": f"{side}/{file.parent.name}", "table": "images"}.get(layout)
        rows.append(f"images/{file.name},{file.parent.name},{number % 3}")
        if to:
            (root / to).mkdir(parents=True, exist_ok=True)
            file.rename(root / to / file.name)
    if layout == "table":
        (root / "labels.csv").write_text("\n".join(rows))
    source = shutil.make_archive(root, "zip", root) if layout == "zip" else root
    project = bovw.audit(source, **PIXELS).project
    project.add_images(
        dict.fromkeys(write_batch(tmp_path / "new", ["odd"] * 3).iterdir(), "sconce")
    )
    project.repair(tmp_path / "clean", findings=[], rerun=True)
    assert project.results()["categories"]["sconce"] == {"train": 3, "test": 0}
    copy = bovw.scan(tmp_path / "clean")
    assert copy["classes"] == {"lamp": 90, "log": 90, "sconce": 3}
    assert copy["sides"] == ({"train": 93, "test": 90} if layout == "split folders" else {})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.png,lamp", "headings"),
        ("path,label\na.png,", "No row"),
        ("path,label\na.png,lamp\na.png,log", "second label"),
        ("path,label\na.png,Lamp", "would be read as “lamp”"),
    ],
)
def test_a_bad_table_names_its_fault_and_adds_nothing(project, home, text, cause):
    (home / "t.csv").write_text(text)
    with pytest.raises(bovw.BovwError, match=cause):
        project.add_images(home / "t.csv")
    assert not project.is_modified


def test_a_gain_is_not_measured_on_corrected_test_labels(project, home):
    image = a_test_image(project, home)
    project.edit(relabel={f"{image.parent.name}/{image.name}": "log"})
    (line, *_) = project.repair(findings=[], rerun=True)["summary"]["after_repair"]
    assert line.startswith("On 89 test images")


def test_more_frames_of_a_held_out_clip_are_refused(tmp_path):
    root = write_clips(tmp_path / "clips", clips=20)
    (new := tmp_path / "new").mkdir()
    lasts = {
        file.name.rsplit("_", 1)[0] + file.parent.name: file for file in sorted(root.glob("*/*"))
    }
    labels = {
        Path(shutil.move(f, new / f"{f.stem}{at + 10}{f.suffix}")): f.parent.name
        for at, f in enumerate(lasts.values())
    }
    project = bovw.audit(root, **PIXELS).project
    side_of_clip = {path.rsplit("_", 1)[0]: side for path, side in sides(project).items()}
    found = project.add_images(labels)
    expected = [
        f.as_posix()
        for f, name in labels.items()
        if side_of_clip[f"{name}/{f.name.rsplit('_', 1)[0]}"] == "train"
    ]
    assert sorted(found["added"]) == sorted(expected)
    assert len(found["refused"]) > 10


def test_edits_of_added_images_hold_in_every_study_and_a_moved_batch_is_found_again(project, home):
    first, second, third = sorted(write_batch(home / "new", ["lamp"] * 3).iterdir())
    project.add_images(dict.fromkeys([first, second, third], "lamp"))
    project.edit(relabel={first.as_posix(): "log"})
    project.repair(findings=[], rerun=True)
    project.edit(exclude=second.as_posix())
    assert project.select(1).edits()["added"] == {first.as_posix(): "log", third.as_posix(): "lamp"}

    moved = (home / "new").rename(home / "moved")
    found = project.select(2).repair(home / "clean", findings=[], rerun=True)
    assert first.as_posix() in str(found["warnings"])
    assert "It leaves out 2 added images" in str(found["summary"]["after_repair"])
    project.add_images({moved / first.name: "log", moved / third.name: "lamp"})
    project.repair(findings=[], rerun=True)
    assert [Path(e.path).parent for e in current(project).study.dataset.added] == [moved] * 2


def test_a_file_within_the_dataset_or_an_ambiguous_path_is_refused(project, home, monkeypatch):
    (inside,) = write_batch(home / "data/lamp/later", ["lamp"]).iterdir()
    assert "dataset's folder" in project.add_images({inside: "lamp"})["refused"][inside.as_posix()]
    monkeypatch.chdir(write_batch(home / "here", ["lamp"]))
    (write_batch(home / "there", ["lamp"], seed=4) / "t.csv").write_text(
        "path,label\nlamp 0.png,lamp"
    )
    with pytest.raises(bovw.BovwError, match="could mean"):
        project.add_images(home / "there/t.csv")
