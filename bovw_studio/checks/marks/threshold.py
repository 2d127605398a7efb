"""Which scores count as the mark: those above the valley in their histogram. No label is used."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from bovw_studio.arrays import Bools, Floats

FLOOR = 0.35
UNCONFIRMED_FLOOR = 0.75
"""The least threshold for a template that no other image bore out: likely just a piece of a photo."""
CEILING = 0.97
ABOVE_CHANCE = 0.08
BANDWIDTH = 0.04
TOLERANCE = 0.3
"""A place this near to the valley's depth is as good, and a lower one finds more marks."""
REJECTION_WEIGHT = 2

_BINS = 200


def chance_level(runners_up: Floats, quantile: float, limit: float) -> float:
    """Estimate what places without the mark can score, from each image's second best.

    Unlike the best places, these hold no mark however many images carry one.
    """
    return min(limit, float(np.quantile(runners_up, quantile))) if len(runners_up) else 0.0


def valley(scores: Floats, lowest: float) -> float:
    """Find the histogram's deepest valley from `lowest` up. Without one, next to nothing passes."""
    counts = np.histogram(scores, _BINS, (0, 1))[0].astype(float)
    sigma = BANDWIDTH * _BINS
    nearby = gaussian_filter1d(counts, sigma, mode="constant") * sigma * np.sqrt(2 * np.pi)
    start = round(min(lowest, CEILING) * _BINS)
    # The root of a count has the same noise whatever the count.
    heights = np.sqrt(nearby[start:])
    depths = np.maximum.accumulate(heights[::-1])[::-1] - heights
    if depths.max() <= TOLERANCE:
        return CEILING
    return (start + int(np.argmax(depths >= depths.max() - TOLERANCE))) / _BINS


def raised_by_rejections(threshold: float, scores: Floats, rejected: Bools) -> float:
    """Lift the threshold over rejected matches, where that gives up few that look right.

    A match costs more to give up the nearer it is to the typical one, which is never given up.
    """
    flagged = scores >= threshold
    kept, wrong = np.sort(scores[flagged & ~rejected]), np.sort(scores[flagged & rejected])
    if not len(kept):
        return threshold
    typical = float(np.median(kept))
    cuts = wrong[wrong + 0.01 < typical] + 0.01
    costs = np.cumsum([0, *np.square((kept - threshold) / (typical - threshold + 1e-6))])
    gains = REJECTION_WEIGHT * np.arange(1, len(cuts) + 1) - costs[np.searchsorted(kept, cuts)]
    return float(cuts[gains.argmax()]) if (gains > 0).any() else threshold
