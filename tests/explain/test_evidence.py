import numpy as np
import pytest
from numpy.testing import assert_allclose

from bovw_studio.explain.heatmaps import Explainer
from bovw_studio.models.catalogue import catalogue

CATEGORY = 1


def images_of(study, count):
    rows = np.flatnonzero(study.design.split.test & (study.dataset.labels == CATEGORY))
    return [study.features.encode(study.read(row)) for row in rows[:count]]


@pytest.mark.parametrize(
    "name", [name for name in catalogue(["histogram", "pyramid"]) if name != "pyramid"]
)
def test_a_words_evidence_is_the_fall_in_score_without_it(demo_study, name):
    (image,) = images_of(demo_study, 1)
    values = demo_study.predictor(name).evidence(image, CATEGORY)
    for word in np.flatnonzero(image.counts()):
        own = image.words == word
        whole, without = demo_study.predictor(name).score([image, image.without(own)], CATEGORY)
        assert_allclose(values[own], (whole - without) / own.sum(), atol=1e-9)
    assert not values[~image.present].any()


def test_the_pyramids_evidence_is_the_fall_without_a_word_in_a_cell(demo_study):
    (image,) = images_of(demo_study, 1)
    weights = demo_study.results["pyramid"].source.model.joint.weights[:, CATEGORY]
    counts, expected = image.pyramid_counts(), np.zeros(image.words.shape)

    def score(counts):
        roots = np.cbrt(counts.ravel())
        return weights @ roots / np.linalg.norm(roots)

    for cell, word in np.argwhere(counts):
        without = counts.copy()
        without[cell, word] = 0
        own = (image.words == word) & (image.pyramid_cells() == cell).any(axis=0)
        expected[own] += (score(counts) - score(without)) / own.sum()
    assert_allclose(demo_study.predictor("pyramid").evidence(image, CATEGORY), expected, atol=1e-9)


def test_a_pixels_evidence_for_a_linear_model_is_its_weight_times_its_ink(digits_study):
    (image,) = images_of(digits_study, 1)
    weights = digits_study.results["logistic"].source.model.joint.weights[:, CATEGORY]
    values = digits_study.predictor("logistic").evidence(image, CATEGORY)
    assert_allclose(values.ravel(), weights * image.counts() / 255, atol=1e-4)


@pytest.mark.parametrize(
    ("fixture", "name"),
    [("demo_study", name) for name in catalogue(["histogram", "pyramid"])]
    + [("digits_study", name) for name in catalogue(["pixels"])],
)
def test_deleting_by_evidence_beats_deleting_at_random(request, fixture, name):
    study = request.getfixturevalue(fixture)
    explainer = Explainer(study, name, CATEGORY, "evidence")
    curves = [explainer.deletion_curve(image) for image in images_of(study, 6)]
    assert np.mean([curve.advantage for curve in curves]) > 0
    assert sum(curve.advantage > 0 for curve in curves) >= 5
