import numpy as np
import pytest

from bovw_studio.models.calibration import Calibration, log_odds_line


@pytest.mark.parametrize("scale", [0.1, 1])
def test_confidence_matches_accuracy_on_new_images(scale):
    random = np.random.default_rng(0)
    labels = random.integers(0, 5, 4_000)
    scores = scale * random.normal(1.5 * np.eye(5)[labels])
    calibration = Calibration.plain(5).sharpened_to(scores[:2_000], labels[:2_000])
    probabilities = calibration.probabilities(scores[2_000:])
    accuracy = np.mean(probabilities.argmax(axis=1) == labels[2_000:])
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_a_few_right_answers_do_not_prove_certainty():
    scores = 1e6 * np.array([[1, -1], [-1, 1], [1, -1]])
    calibration = Calibration.plain(2).sharpened_to(scores, np.array([0, 1, 0]))
    assert calibration.probabilities(scores).max() == pytest.approx(0.8, abs=0.01)


def test_the_line_gives_the_log_odds_of_two_normal_sides():
    positive = np.arange(20_000) < 5_000
    scores = np.random.default_rng(0).normal(np.where(positive, 3, 1))
    assert log_odds_line(scores, positive) == pytest.approx((2, -4), rel=0.07)


@pytest.mark.parametrize("scores", [[1.0, 1.0], [0.0, 1.0]], ids=["constant", "backwards"])
def test_a_useless_scorer_gets_even_odds(scores):
    assert log_odds_line(np.array(scores), np.array([True, False])) == (0, 0)
