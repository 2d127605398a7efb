import csv
import os

import cv2
import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.reliance.suspects import find_suspects
from tests.audit.scenes import scene
from tests.small_projects import AWKWARD_NAMES, QUICK, current, save_image, write_stripes

SPOILERS = {
    "greyscale": lambda image: image[..., [1, 1, 1]],
    "size": lambda image: image[:, :64],
    "encoding": lambda image: image,
    "brightness": lambda image: image // 3,
    "blur": lambda image: cv2.GaussianBlur(image, (0, 0), 1.2),
}


@pytest.mark.parametrize("kind", SPOILERS)
def test_levelling_makes_a_trait_equal_across_the_categories(tmp_path, kind):
    for number in range(32):
        image, odd = scene(number, 192, 256), number % 2
        quality = 40 if odd and kind == "encoding" else 92
        path = tmp_path / "dataset" / ("odd" if odd else "usual") / f"{number}.jpg"
        save_image(SPOILERS[kind](image) if odd else image, path, quality=quality)
    project = bovw.run(tmp_path / "dataset", preset="pixels", pixel_side=2)
    assert kind in [finding["kind"] for finding in project.audit()["findings"]]

    assert project.repair(tmp_path / "clean", findings=[kind], rerun=True)["retouched"] == 32
    copy = bovw.run(tmp_path / "clean", preset="pixels", pixel_side=2)
    for repaired in (project, copy):
        assert kind not in [finding["kind"] for finding in repaired.audit()["findings"]]


@pytest.fixture
def flipped(tmp_path):
    """A project in which six images lie in the wrong folder."""
    root = write_stripes(tmp_path / "dataset", count=40)
    for number in range(3):
        (root / "down" / f"down-{number}.png").rename(root / "slanted" / f"wrong-{number}.png")
        (root / "slanted" / f"slanted-{number}.png").rename(root / "down" / f"wrong-{number}.png")
    return bovw.run(root, **QUICK)


def test_flipped_labels_lead_the_suspects(flipped):
    study = current(flipped).study
    leading = find_suspects(study)[:6]
    entries = [study.dataset.entries[suspect.row] for suspect in leading]
    assert ["wrong" in entry.path for entry in entries] == [True] * 6
    for entry, suspect in zip(entries, leading, strict=True):
        assert {entry.category, suspect.suggested} == {"down", "slanted"}


def test_retraining_keeps_the_test_images_and_leaves_suspects_out_of_training(flipped):
    before = current(flipped).study
    strong = {found["path"] for found in flipped.audit()["label_suspects"] if found["strong"]}
    flipped.repair(findings=["frame", "suspects"], rerun=True)
    after = current(flipped).study
    assert flipped.studies() == {1: "1. Standard, 12 words", 2: "2. Repair of 1"}
    assert after.dataset.positions == before.dataset.positions
    assert np.array_equal(after.design.split.test, before.design.split.test)
    gone = np.flatnonzero(before.design.split.train & ~after.design.split.train)
    assert set() < {before.dataset.entries[row].path for row in gone} <= strong
    assert "frame" not in [finding["kind"] for finding in flipped.audit()["findings"]]


@pytest.mark.skipif(os.name == "nt", reason="Windows forbids < in a name")
def test_a_cleaned_copy_keeps_awkward_names_and_applies_edits(tmp_path):
    root = write_stripes(tmp_path / "dataset", AWKWARD_NAMES, count=6)
    project = bovw.run(root, preset="pixels", pixel_side=2, classifiers="gaussian_nb")
    project.edit(exclude="=1+1/=1+1-0.png", relabel={"猫/猫-0.png": "<b>x"})
    project.run(preset="pixels", pixel_side=2, classifiers="gaussian_nb")
    project.repair(tmp_path / "clean", findings="duplicates")
    expected = dict.fromkeys(AWKWARD_NAMES, 6) | {"=1+1": 5, "猫": 5, "<b>x": 7}
    assert bovw.scan(tmp_path / "clean")["classes"] == expected
    with (tmp_path / "clean" / "changes.csv").open(encoding="utf-8-sig") as file:
        assert [row for row in csv.reader(file) if row[2] != "unchanged"][1:] == [
            ["'=1+1/=1+1-0.png", "", "left out: excluded by you"],
            ["猫/猫-0.png", "<b>x/猫-0.png", "relabelled from 猫"],
        ]


def test_a_repair_that_ruins_fine_detail_warns_before_anything_is_written(tmp_path):
    for number in range(32):
        image = scene(number, 192, 256)
        path = tmp_path / "dataset" / "ab"[number % 2] / f"{number}.png"
        save_image(SPOILERS["blur"](image) if number % 2 else image, path)
    project = bovw.run(tmp_path / "dataset", words=8, sizes=[2], classifiers="naive_bayes")
    (warning,) = project.repair(findings="blur", preview=tmp_path / "preview.png")["warnings"]
    assert "of its fine detail" in warning
    assert {path.name for path in tmp_path.iterdir()} == {"dataset", "preview.png"}
    assert len(project.studies()) == 1


def test_a_repair_that_changes_nothing_says_so(flipped):
    flipped.audit()
    flipped.expect("frame:across", "It is a poster")
    assert flipped.repair(rerun=True)["warnings"][0].startswith("This repair changes nothing.")
