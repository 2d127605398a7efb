"""How often models name an image rightly, with intervals that pair their comparison."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bools, Bytes, Doubles, Ints
from bovw_studio.evaluation.intervals import SAMPLES, Interval, score_interval

_ONE_SIDED, _ROUNDING = 0.025, 1e-12


@dataclass(frozen=True, eq=False)
class Accuracy:
    """A model's test accuracy, overall and as a mean over categories, with 95% intervals."""

    overall: float
    overall_interval: Interval
    per_class: float
    per_class_interval: Interval
    by_group: Doubles
    """What each group of test images adds to `per_class`."""

    @staticmethod
    def of(right: Bools, labels: Ints, groups: Ints, draws: Bytes) -> "Accuracy":
        """Measure it from which test images were named rightly, and from `bootstrap_draws`."""
        members = [labels == label for label in np.unique(labels)]
        hits = np.array([draws[own & right].sum(axis=0) for own in members])
        drawn = np.array([draws[own].sum(axis=0) for own in members])
        resampled = (hits / drawn.clip(min=1)).sum(axis=0) / np.count_nonzero(drawn, axis=0)
        overall, per_class = float(right.mean()), float(np.mean([right[m].mean() for m in members]))
        # A mean over categories is as uncertain as its small ones make it.
        effective = len(members) ** 2 / sum(1 / len(np.unique(groups[own])) for own in members)
        shares = right / np.bincount(labels)[labels] / len(members)
        return Accuracy(
            overall,
            score_interval(overall, hits.sum(axis=0) / drawn.sum(axis=0), len(np.unique(groups))),
            per_class,
            score_interval(per_class, resampled, round(effective)),
            np.bincount(np.unique(groups, return_inverse=True)[1], shares).astype(np.float64),
        )

    def leads(self, other: "Accuracy") -> bool:
        """Whether it is better per class by more than chance, by a paired permutation test.

        Unlike a bootstrap, that stays valid where a category has a single test image.
        """
        gaps = self.by_group - other.by_group
        gaps = gaps[gaps != 0]
        random = np.random.default_rng(0)
        signs = 2 * random.integers(2, size=(SAMPLES, len(gaps)), dtype=np.int8) - 1
        return bool(np.mean(signs @ gaps >= gaps.sum() - _ROUNDING) < _ONE_SIDED)
