from dataclasses import replace

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.checks.artifacts.hide_region import HideRegion
from bovw_studio.checks.artifacts.marks import Mark, Marks, Regions
from bovw_studio.datasets.regions import Region
from bovw_studio.evaluation.intervals import SAMPLES
from bovw_studio.predictors.image_predictor import ImagePredictor, TiledImage
from bovw_studio.reliance.ablation import Ablation
from bovw_studio.reliance.occlusion import occlusion_test
from bovw_studio.reliance.paired_scores import PairedScores, estimate_of, loss_of_any, pooled_loss
from bovw_studio.report.sentences import sentence
from bovw_studio.study.outside import with_predictor
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work
from tests.small_projects import QUICK, TABLE, current, save_image, stripes, with_frame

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
    (case,) = record.audit.by_cause()["Frame or padding"]
    return record, case


@pytest.mark.parametrize("categories", [2, 4])
def test_a_frame_that_alone_tells_the_category_is_relied_on(tmp_path, categories):
    angles = {"suspect": 0.0} | OTHERS[categories]
    _, case = audited(tmp_path, angles, framed_parts=("train", "test"))
    evidence = case.evidence
    assert evidence.verdict == "relied_on"
    assert evidence.ap.after.value < evidence.ap.before.value - 0.2
    assert evidence.false_alarms.after.value > evidence.false_alarms.before.value + 0.2
    assert evidence.heat_share > evidence.area_share


@pytest.mark.parametrize("categories", [2, 4])
def test_a_frame_on_test_images_only_is_acquitted(tmp_path, categories):
    _, case = audited(tmp_path, {"suspect": 1.6} | OTHERS[categories], framed_parts=("test",))
    assert case.evidence.verdict == "not_relied_on"


@pytest.mark.parametrize("categories", [2, 4])
def test_three_test_images_decide_nothing(tmp_path, categories):
    angles = {"suspect": 0.0} | OTHERS[categories]
    _, case = audited(tmp_path, angles, framed_parts=("train", "test"), count=3)
    assert case.evidence.verdict == "undecided"
    assert "it needs 5 test images on each side" in sentence(case.finding, case.evidence)


def test_a_finding_in_the_background_class_is_undecided(tmp_path):
    angles = {"suspect": 0.0} | OTHERS[2]
    _, case = audited(tmp_path, angles, framed_parts=("train", "test"), background="suspect")
    assert (case.evidence.verdict, case.evidence.recall) == ("undecided", None)
    assert "of “7” images" in sentence(replace(case.finding, category="7"), case.evidence)


def test_an_experiment_hides_the_same_shape_on_both_sides_and_only_in_test_images(tmp_path):
    record, case = audited(tmp_path, {"suspect": 0.0} | OTHERS[2], framed_parts=("train", "test"))
    ablation = Ablation(
        record.study,
        Regions(record.audit.checks.survey.marks),
        record.study.features.encode,
        Progress(),
    )
    sample = ablation.sample_of(case.finding)
    assert sorted(sample.rows) == np.flatnonzero(record.study.design.split.test).tolist()
    positive, negative = int(sample.positives[0]), int(sample.negatives[0])
    left = [ablation.treated(case.finding, row).counts().sum() for row in (positive, negative)]
    assert 0 < left[0] == left[1] < ablation.plain(negative).counts().sum()


class FlatEdge(ImagePredictor):
    """Like a network, it knows a frame in any colour, and takes it for the second category."""

    info = TABLE

    def predict(self, images):
        return np.array([[1, -1] if image[1].std() > 1 else [-1, 1] for image in images], float)


def with_marks(survey, kind, masks):
    marks = [Mark(row, 0, Region.of(mask)) for row, mask in sorted(masks.items())]
    return replace(survey, marks=survey.marks | {kind: Marks.of(("black",), marks)})


@pytest.fixture(scope="module")
def framed_pair(tmp_path_factory):
    angles = {"suspect": 0.0} | OTHERS[2]
    return audited(tmp_path_factory.mktemp("pair"), angles, framed_parts=("train", "test"))


def test_a_model_that_would_take_grey_paint_for_the_frame_is_convicted(framed_pair):
    record, case = framed_pair
    study, model = record.study, FlatEdge()
    scores = model.predict([study.read(row) for row in range(len(study.dataset.entries))])
    study = with_predictor(study, model, scores, Work(jobs=1))
    ablation = Ablation(study, Regions(record.audit.checks.survey.marks), model.encode, Progress())
    evidence = occlusion_test(ablation, TABLE.id, case.finding)
    assert evidence.verdict == "relied_on"
    assert (evidence.recall.before.value, evidence.recall.after.value) == (1, 0)


@pytest.mark.parametrize(
    ("erased_by", "box"), [("painting", np.s_[20:36, 30:50]), ("cropping", np.s_[:, 2:])]
)
def test_a_box_that_cannot_be_cropped_away_is_painted_over(framed_pair, erased_by, box):
    record, case = framed_pair
    mask, row = np.zeros((96, 112), bool), int(case.finding.images[0])
    mask[box] = True
    survey = with_marks(record.audit.checks.survey, "overlay", {row: mask})
    finding = replace(case.finding, intervention=HideRegion("overlay", erased_by))
    ablation = Ablation(record.study, Regions(survey.marks), TiledImage, Progress())
    changed = (ablation.treated(finding, row).pixels != record.study.read(row)).any(axis=-1)
    assert changed[mask].mean() > 0.7
    assert changed[~mask].mean() < 0.1


def test_the_control_has_no_artifact_of_another_kind_unless_every_category_has(tmp_path):
    angles = {"suspect": 0.0} | OTHERS[4]
    record, case = audited(tmp_path, angles, framed_parts=("train", "test"))
    study = record.study

    def control_recall(*marked):
        numbers = [study.category_number(name) for name in marked]
        rows = np.flatnonzero(np.isin(study.dataset.labels, numbers)).tolist()
        survey = with_marks(
            record.audit.checks.survey, "vignette", dict.fromkeys(rows, np.eye(8) > 0)
        )
        ablation = Ablation(study, Regions(survey.marks), study.features.encode, Progress())
        return occlusion_test(ablation, "logistic", case.finding).control_recall

    assert control_recall("b") != case.evidence.control_recall
    assert control_recall(*OTHERS[4]) == case.evidence.control_recall


def test_the_interval_of_the_control_holds_each_of_its_categories():
    positive, draws = np.array([True, False]), np.ones((2, 1 + SAMPLES))
    outcomes = [
        PairedScores(None, np.array([[1, 0], [1 - loss, 0]]), None, positive, draws)
        for loss in np.linspace(0, 0.5, 6)
    ]
    of_any, of_mean = (estimate_of(loss(outcomes, 0)) for loss in (loss_of_any, pooled_loss))
    assert of_any.value == of_mean.value == pytest.approx(0.25)
    assert of_any.interval == pytest.approx((0, 0.5), abs=0.01)
    assert of_mean.interval[1] < 0.45
