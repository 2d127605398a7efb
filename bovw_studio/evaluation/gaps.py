"""The gap in accuracy between two sorts of image, taken within strata such as the categories."""

from dataclasses import dataclass
from math import hypot

import numpy as np
from scipy.special import ndtri

from bovw_studio.arrays import Bools, Doubles, Ints
from bovw_studio.evaluation.intervals import Interval, share_interval


@dataclass(frozen=True)
class Gap:
    """Two accuracies that have the same mix of strata, each with its number of independent cases."""

    high: float
    high_cases: float
    low: float
    low_cases: float

    @property
    def value(self) -> float:
        return self.high - self.low

    def interval(self, error: float = 0.05) -> Interval:
        """Join the two Wilson intervals (Newcombe, 1998). `error` is the chance that it misses.

        A bootstrap would take three images that are all wrong for proof.
        """
        z = float(ndtri(1 - error / 2))
        high = np.abs(np.subtract(share_interval(self.high, self.high_cases, z), self.high))
        low = np.abs(np.subtract(share_interval(self.low, self.low_cases, z), self.low))
        return self.value - hypot(high[0], low[1]), self.value + hypot(high[1], low[0])


def stratified_gap(right: Bools, exposed: Bools, strata: Ints, groups: Ints) -> Gap | None:
    """Return how much less often the `exposed` images are `right` than the others of their stratum.

    The strata are pooled with Mantel–Haenszel weights. The images of a group count as one wherever
    they lie together. There is no gap unless some stratum has images of both sorts.
    """
    cells = 2 * strata + exposed
    once = 1 / _sizes(cells * (groups.max(initial=0) + 1) + groups)
    counts = np.bincount(cells, once, minlength=2 * strata.max(initial=0) + 2).reshape(-1, 2)
    # Mantel and Haenszel's n₀n₁ / n, shared among the cases of either sort.
    weights = once * counts[strata, 1 - exposed] / counts.sum(axis=1)[strata]
    if not weights.any():
        return None
    high, low = (_accuracy(right, weights * sort, groups) for sort in (~exposed, exposed))
    return Gap(*high, *low)


def _sizes(keys: Ints) -> Ints:
    """For each key, how many are equal to it."""
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[inverse]


def _accuracy(right: Bools, weights: Doubles, groups: Ints) -> tuple[float, float]:
    """The weighted accuracy, and the number of independent cases that it is worth (Kish, 1965)."""
    by_group = np.bincount(groups, weights)
    return float(weights @ right / weights.sum()), float(
        by_group.sum() ** 2 / (by_group @ by_group)
    )
