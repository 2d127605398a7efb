import numpy as np

import bovw_studio as bovw
from tests.explore.scenes import PIXELS, picture, write_lamps
from tests.small_projects import save_image


def test_a_table_has_its_weak_slice_which_is_no_shortcut(project, home):
    audit = project.audit(classifier="mine")
    (found,) = audit["slices"]
    assert all(".odd" in path for path in found["images"])
    assert (found["category"], found["taken_for"], found["words"]) == ("lamp", "log", [])
    assert (found["accuracy"], found["rest_accuracy"], found["has_wrong_labels"]) == (0, 1, False)
    assert "slice:1" not in [each["subject"] for each in audit["summary"]["points"]]

    project.edit(exclude=found["images"][0])
    project.report(home / "r.html")
    report = (home / "r.html").read_text("utf-8")
    parts = "Where the model is weak", "The surest mistakes", "<h3>Your edits"
    assert sorted(parts, key=report.index) == list(parts)
    assert "lamp, of a kind taken for log: 0%, against 100%" in report


def test_a_model_without_one_is_said_to_have_none(project):
    audit = project.audit(classifier="logistic")
    assert audit["slices"] == []
    assert "No kind of image was found" in str(audit["summary"]["checked"])


def test_a_slice_of_wrong_labels_is_called_that(tmp_path):
    root, random = write_lamps(tmp_path / "data"), np.random.default_rng(5)
    for _ in range(14):
        save_image(picture("log", random), root / "lamp" / f"{random.bytes(4).hex()}.log.png")
    report = bovw.audit(root, **PIXELS)
    (found,) = report.slices
    assert found["has_wrong_labels"]
    assert np.mean([".log" in path for path in found["images"]]) > 0.8
    assert "their labels may be wrong" in report.to_dict()["summary"]["slices"][0]["text"]


def attributes_in(audit):
    return [each["id"] for each in audit["findings"] if each["kind"] == "attribute"]


def test_named_images_are_measured_and_tested_as_an_attribute(project, home):
    usual = [f"lamp/{f.name}" for f in (home / "data/lamp").iterdir() if ".odd" not in f.name]
    project.name_images("upright", usual)
    project.save(home / "p.bovw")
    audit = bovw.load(home / "p.bovw").audit(classifier="mine")
    (measured,) = audit["selections"]
    assert (measured["images"], measured["accuracy"]) == (len(usual), 1)
    assert measured["rest_accuracy"] < 0.9
    assert not attributes_in(audit), "Part of one category must not pass for a shortcut."

    project.name_images("upright", [*usual, *sorted((home / "data/log").iterdir())[:10]])
    assert attributes_in(project.audit()) == ["attribute:upright:lamp"]

    project.name_images("upright", [])
    assert project.audit(classifier="mine")["selections"] == []
