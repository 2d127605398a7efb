import numpy as np
import pytest
from scipy.stats import binomtest

from bovw_studio.evaluation.intervals import (
    SAMPLES,
    bootstrap_draws,
    gap_interval,
    score_interval,
    share_interval,
)
from bovw_studio.evaluation.precision import average_precision, resampled_average_precision


def test_samples_draw_whole_groups_within_categories():
    labels, groups = np.repeat([0, 1], [6, 14]), np.arange(20) // 2
    draws = bootstrap_draws(labels, groups, seed=0)
    np.testing.assert_array_equal(draws[::2], draws[1::2])
    assert set(draws[labels == 0].sum(axis=0)) == {6}
    assert set(draws[labels == 1].sum(axis=0)) == {14}
    assert draws.std(axis=1).min() > 0.5


@pytest.mark.parametrize(("right", "count"), [(0, 5), (3, 3), (40, 100)])
def test_the_interval_of_a_share_is_wilsons(right, count):
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert share_interval(right / count, count) == pytest.approx(tuple(expected), abs=1e-4)


def test_three_test_images_give_no_confident_figure():
    assert score_interval(1.0, np.ones(SAMPLES), 3)[0] < 0.5
    assert score_interval(1.0, np.ones(SAMPLES), 300)[0] > 0.98


def test_intervals_cover_the_true_average_precision():
    random, positive, rows = np.random.default_rng(0), np.arange(120) < 30, np.arange(120)
    population = np.tile(positive, 1_000)
    truth = average_precision(random.normal(1.5 * population), population)
    draws, covered = bootstrap_draws(positive.astype(np.int64), rows, seed=0), []
    for scores in random.normal(1.5 * positive, size=(200, 120)):
        resampled = resampled_average_precision(scores, positive, draws, rows)
        low, high = score_interval(average_precision(scores, positive), resampled, 30)
        covered.append(low <= truth <= high)
        assert high - low < 0.4
    assert np.mean(covered) >= 0.93


def test_a_gap_that_many_samples_do_not_show_may_be_zero():
    resampled = np.repeat([0.0, 0.04], [400, 600])
    assert gap_interval(0.03, resampled)[0] == 0
    assert gap_interval(0.13, resampled + 0.1)[0] > 0
