import re

import numpy as np
import pytest

import bovw_studio as bovw
from tests.external.graphs import TINTS, by_colour, tinted
from tests.small_projects import QUICK, save_image, with_frame


def by_frame(images):
    return [[8 * (image[0].max() < 20) - 4, 0, 0] for image in images]


def by_middle(images):
    return by_colour([image[8:-8, 8:-8] for image in images])


def by_corner(images):
    """Right for the wrong reason: each tint has a brightness of its own."""
    return [-np.abs(image[:6, :6].mean() - np.array([80, 128, 176])) / 4 for image in images]


def by_size(images):
    return [[0, 8 * (image.shape[:2] == (64, 160)) - 4] for image in images]


def standardising(images):
    """It divides by the spread of a corner, which is zero once that has been painted over."""
    with np.errstate(all="ignore"):
        return by_colour(images) / np.array([[image[:4, :4].std() / 12] for image in images])


def project_of(root, framed=None):
    random = np.random.default_rng(0)
    for name in TINTS:
        for number in range(40):
            image = tinted(name, random)
            save_image(
                with_frame(image, 3) if name == framed else image, root / f"{name}/{number}.png"
            )
    return bovw.run(root, **QUICK)


def test_a_finding_holds_the_verdict_of_each_model(tmp_path):
    project = project_of(tmp_path / "data", framed="blue")
    project.add_model(by_frame, name="reader", labels=TINTS, keep_order=True)
    project.add_model(by_middle, name="blind", labels=TINTS)
    audit = project.audit(classifier="blind")
    verdicts = next(each["verdicts"] for each in audit["findings"] if each["id"] == "frame:blue")
    assert (verdicts["reader"], verdicts["blind"]) == ("relied_on", "not_relied_on")
    assert "Your model reader relies on it." in str(audit["summary"]["points"])


@pytest.mark.parametrize("shown", ["corner", "middle"])
def test_a_part_that_any_model_of_the_users_relies_on_is_in_the_summary(tmp_path, shown):
    project = project_of(tmp_path / "data")
    project.add_model(by_corner, name="corner", labels=TINTS)
    project.add_model(by_middle, name="middle", labels=TINTS)
    project.mark("red/0.png", (0, 0, 8, 8), name="corner", fixed=True)
    summary = project.audit(classifier=shown)["summary"]
    (level,) = (each["level"] for each in summary["points"] if "corner" in each["subject"])
    assert level == {"corner": "shortcuts", "middle": "caution"}[shown]
    assert "does without the part" not in str(summary["checked"])


@pytest.mark.parametrize("shown", ["fragile", "middle"])
def test_a_model_that_fails_on_a_flat_patch_is_the_only_one_left_untested(tmp_path, shown):
    project = project_of(tmp_path / "data")
    project.add_model(standardising, name="fragile", labels=TINTS)
    project.add_model(by_middle, name="middle", labels=TINTS)
    project.mark("red/0.png", (0, 0, 8, 8), name="corner", fixed=True)
    audit = project.audit(classifier=shown)
    verdicts = next(each["verdicts"] for each in audit["findings"] if each["kind"] == "mark")
    assert (verdicts["fragile"], verdicts["middle"]) == ("undecided", "not_relied_on")
    (point,) = [each for each in audit["summary"]["points"] if each["subject"] == "untested"]
    assert re.search(r"fragile gives NaN .* on \w+/\d+\.png", point["text"])


def test_a_model_that_reads_only_the_size_is_not_acquitted_with_two_categories(tmp_path):
    random = np.random.default_rng(0)
    for name, shape in {"blue": (48, 64), "green": (64, 160)}.items():
        for number in range(40):
            save_image(tinted(name, random, shape), tmp_path / f"data/{name}/{number}.png")
    project = bovw.run(tmp_path / "data", **QUICK)
    project.add_model(by_size, name="m", labels=TINTS[:2], keep_order=True)
    findings = project.audit(classifier="m")["findings"]
    verdicts = {each["id"]: each["verdict"] for each in findings}
    assert (verdicts["size:green"], verdicts["size:blue"]) == ("relied_on", "undecided")
