from dataclasses import replace

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.audit.ablation import Ablation
from bovw_studio.audit.sentences import sentence
from bovw_studio.work.progress import Progress
from tests.small_projects import QUICK, current, save_image, stripes, with_frame

OTHERS = {2: {"plain": 0.0}, 4: {"plain": 0.0, "b": 0.8, "c": 2.4}}


def audited(root, angles, *, framed_parts, count=16, **options):
    """Stripes at an angle for each category. Those of "suspect" have a frame in `framed_parts`."""
    random = np.random.default_rng(0)
    for part in ("train", "test"):
        for name, angle in angles.items():
            for number in range(count if part == "test" else 16):
                image = stripes(angle, random, (96, 112))
                framed = name == "suspect" and part in framed_parts
                save_image(
                    with_frame(image) if framed else image, root / part / name / f"{number}.png"
                )
    project = bovw.run(root, **QUICK | {"words": 24} | options)
    project.audit(classifier="logistic")
    record = current(project)
    (case,) = record.audit.by_kind()["frame"]
    return record, case


@pytest.mark.parametrize("categories", [2, 4])
def test_a_frame_that_alone_tells_the_category_is_relied_on(tmp_path, categories):
    angles = {"suspect": 0.0} | OTHERS[categories]
    _, case = audited(tmp_path, angles, framed_parts=("train", "test"))
    proof = case.proof
    assert proof.verdict == "relied_on"
    assert proof.ap.after.value < proof.ap.before.value - 0.2
    assert proof.false_alarms.after.value > proof.false_alarms.before.value + 0.2
    assert proof.heat_share > proof.area_share


@pytest.mark.parametrize("categories", [2, 4])
def test_a_frame_on_test_images_only_is_acquitted(tmp_path, categories):
    _, case = audited(tmp_path, {"suspect": 1.6} | OTHERS[categories], framed_parts=("test",))
    assert case.proof.verdict == "not_relied_on"


@pytest.mark.parametrize("categories", [2, 4])
def test_three_test_images_decide_nothing(tmp_path, categories):
    angles = {"suspect": 0.0} | OTHERS[categories]
    _, case = audited(tmp_path, angles, framed_parts=("train", "test"), count=3)
    assert case.proof.verdict == "undecided"
    assert "it needs 5 test images on each side" in sentence(case.finding, case.proof)


def test_a_finding_in_the_background_class_is_undecided(tmp_path):
    angles = {"suspect": 0.0} | OTHERS[2]
    _, case = audited(tmp_path, angles, framed_parts=("train", "test"), background="suspect")
    assert (case.proof.verdict, case.proof.recall) == ("undecided", None)
    assert "of “7” images" in sentence(replace(case.finding, category="7"), case.proof)


def test_an_experiment_hides_the_same_shape_on_both_sides_and_only_in_test_images(tmp_path):
    record, case = audited(tmp_path, {"suspect": 0.0} | OTHERS[2], framed_parts=("train", "test"))
    ablation = Ablation(record.study, record.audit.survey, record.study.features.encode, Progress())
    sample = ablation.sample_of(case.finding)
    assert sorted(sample.rows) == np.flatnonzero(record.study.design.split.test).tolist()
    positive, negative = int(sample.positives[0]), int(sample.negatives[0])
    left = [ablation.treated(case.finding, row).counts().sum() for row in (positive, negative)]
    assert 0 < left[0] == left[1] < ablation.plain(negative).counts().sum()
