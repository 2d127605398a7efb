"""Which repairs earn their place, and what a comparison of two studies says."""

from dataclasses import replace

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.checks.annotations import Annotations
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.reliance.repair_trial import RepairTrial
from bovw_studio.repair.remedies import remedies
from bovw_studio.study.comparison import accuracy_changes
from tests.audit.scenes import write_clinics
from tests.small_projects import QUICK, current, save_image, write_stripes

PIXELS = {"preset": "pixels", "pixel_side": 12, "classifiers": "logistic"}
FRAME = {"model": "pyramid", "misled": 100, "gained": 30, "lost": 0}


@pytest.fixture(scope="module")
def framed(tmp_path_factory):
    """An audit in which the model on show goes by a frame."""
    project = bovw.run(write_stripes(tmp_path_factory.mktemp("framed"), count=30), **QUICK)
    labels = ["across", "down", "slanted"]
    project.add_model(
        lambda images: [[i[0].mean() < 9, 0.5, 0.4] for i in images], name="mine", labels=labels
    )
    project.audit(classifier="mine")
    audit = current(project).audit
    return replace(audit, verdicts={"pyramid": audit.verdicts["mine"]}, classifier="pyramid")


@pytest.mark.parametrize(
    ("weights", "pixels", "recommended"),
    [
        (None, {}, ["frame"]),
        (None, {"overall": (0.9, 0.8)}, []),  # It costs too much.
        (None, {"where_misled": (0.5, 0.53)}, []),  # It hardly helps.
        (None, {"gained": 4, "lost": 1}, []),  # It may be luck.
        ({}, {}, ["weights:frame"]),  # Weights do as well, and change no pixel.
        ({"where_misled": (0.5, 0.7)}, {}, ["weights:frame", "frame"]),
    ],
)
def test_a_repair_is_recommended_only_if_it_helps_and_costs_little(
    framed, weights, pixels, recommended
):
    good = FRAME | {"where_misled": (0.5, 0.8), "overall": (0.9, 0.89)}
    trials = {
        name: None if changes is None else RepairTrial(**good | changes)
        for name, changes in {"weights:frame": weights, "frame": pixels}.items()
    }
    found = remedies(replace(framed, trials=trials), Annotations())
    assert [each.id for each in found if each.is_recommended] == recommended
    assert not remedies(
        replace(framed, trials=trials), Annotations(expected={"frame:across": "So"})
    )


def test_weights_are_tried_without_the_test_images_and_then_applied_by_default(tmp_path):
    root = write_clinics(tmp_path / "clinics", 900)
    project = bovw.audit(root, **PIXELS).project
    (repair,) = project.audit()["repairs"]
    before, after = repair["trial"]["where_misled"]
    assert (repair["default"], repair["changes_pixels"], after > before + 0.1) == (
        True,
        False,
        True,
    )

    project.repair(rerun=True)
    studies = [record.study for record in project._contents.records]
    change = accuracy_changes(*studies)["logistic"]
    assert (change.before, change.after) == pytest.approx(
        [each.accuracies["logistic"].per_class for each in studies]
    )
    assert 0 < change.interval[0] < change.after - change.before < change.interval[1]

    for number in range(900, 1_000):
        image = decode_image(root / f"{number}.png", None)
        save_image(np.ascontiguousarray(image[:, ::-1]), root / f"{number}.png")
    assert bovw.audit(root, **PIXELS).to_dict()["repairs"] == [repair]


def test_two_studies_are_compared_only_on_the_test_images_that_both_have(tmp_path):
    project = bovw.run(write_stripes(tmp_path, count=30), **QUICK).run(**QUICK, seed=1)
    first, second = (record.study for record in project._contents.records)
    shared = (first.design.split.test & second.design.split.test).sum()
    assert 0 < accuracy_changes(first, second)["pyramid"].images == shared < 45
