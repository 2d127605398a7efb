import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw_studio.evaluation.gaps import Gap, stratified_gap
from bovw_studio.evaluation.intervals import paired_interval


def images(seed, count=120):
    random = np.random.default_rng(seed)
    strata = random.integers(0, 4, count)
    return random.random(count) < 0.8, random.random(count) < 0.1 + 0.2 * strata, strata


@given(st.integers(0, 1_000))
def test_the_gap_is_mantel_and_haenszels_risk_difference(seed):
    right, exposed, strata = images(seed)
    total = weights = 0
    for own in (strata == each for each in range(4)):
        if (low := own & exposed).any() and (high := own & ~exposed).any():
            weights += (weight := low.sum() * high.sum() / own.sum())
            total += weight * (right[high].mean() - right[low].mean())
    gap = stratified_gap(right, exposed, strata, np.arange(120))
    assert gap.value == pytest.approx(total / weights)


@given(st.integers(0, 1_000), st.lists(st.integers(1, 9), min_size=120, max_size=120))
def test_copies_change_neither_the_gap_nor_its_interval(seed, copies):
    once = (*images(seed), np.arange(120))
    gap, again = stratified_gap(*once), stratified_gap(*(each.repeat(copies) for each in once))
    assert (again.value, *again.interval()) == pytest.approx((gap.value, *gap.interval()))


def test_a_hard_category_with_many_exposed_images_makes_no_gap():
    strata, ranks = np.repeat([0, 1], 100), np.tile(np.arange(100), 2)
    exposed, right = ranks < np.where(strata, 80, 20), (strata == 0) | (ranks % 2 == 0)
    assert right[~exposed].mean() - right[exposed].mean() > 0.25
    assert stratified_gap(right, exposed, strata, np.arange(200)).value == pytest.approx(0)
    assert stratified_gap(right, strata == 1, strata, np.arange(200)) is None


def test_the_interval_is_newcombes():
    """His first example (1998): 56 of 70 against 48 of 80."""
    assert Gap(56 / 70, 70, 48 / 80, 80).interval() == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_a_paired_interval_holds_the_true_change_also_where_groups_agree():
    random, groups, held = np.random.default_rng(0), np.arange(300) // 5, 0
    for _ in range(400):
        changes = random.choice([-1.0, 0.0, 1.0], 60, p=[0.05, 0.8, 0.15])[groups]
        low, high = paired_interval(changes, np.full(300, 1 / 300), groups)
        held += low <= 0.1 <= high
    assert 0.93 < held / 400 < 0.995
