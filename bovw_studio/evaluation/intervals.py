"""95% intervals from a bootstrap over the test images."""

import numpy as np

from bovw_studio.arrays import Bytes, Doubles, Ints

SAMPLES = 1_000

Interval = tuple[float, float]

_Z = 1.96


def bootstrap_draws(labels: Ints, groups: Ints, seed: int) -> Bytes:
    """Return how often each bootstrap sample draws each image, shaped (images, SAMPLES).

    Whole groups are drawn, within categories. Scoring every classifier on the same draws pairs
    their comparison.
    """
    random = np.random.default_rng(seed)
    _, first_member, group_of = np.unique(groups, return_index=True, return_inverse=True)
    strata = labels[first_member]
    draws = np.empty((len(strata), SAMPLES), np.uint8)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        even_odds = np.full(len(members), 1 / len(members))
        draws[members] = random.multinomial(len(members), even_odds, SAMPLES).T
    return draws[group_of]


def mean_of_small_samples(scores: Doubles, resampled: Doubles, counts: Ints, seed: int) -> Doubles:
    """Average the categories' `resampled` scores, (categories, SAMPLES), within each sample.

    Drawing from n images shows only (n - 1) / n of their variance, so each category's spread is
    scaled up (Rao and Wu 1988). One image shows none at all. Its category's distance from the mean
    stands in, with a random sign: a wild bootstrap. The same `seed` pairs two models' samples.
    """
    centres = resampled.mean(axis=1, keepdims=True)
    widened = centres + (resampled - centres) * np.sqrt(counts / np.maximum(counts - 1, 1))[:, None]
    signs = np.random.default_rng(seed).choice([-1, 1], resampled.shape)
    wild = signs * np.where(counts == 1, scores - scores.mean(), 0)[:, None]
    return np.asarray((widened + wild).mean(axis=0))


def percentile_interval(estimate: float, resampled: Doubles) -> Interval:
    """Return the middle 95% of the samples, moved to centre on the estimate.

    Resampling makes ties, which bias AP, and over a hundred categories the bias does not
    average out as the noise does.
    """
    low, high = np.nanquantile(resampled, [0.025, 0.975]) - np.nanmean(resampled) + estimate
    return min(float(low), estimate), max(float(high), estimate)


def gap_interval(estimate: float, resampled: Doubles) -> Interval:
    """Return `percentile_interval`, but never starting above the samples' own middle 95%.

    With few test images, many samples show no gap at all, and centring would lift them off zero.
    """
    low, high = percentile_interval(estimate, resampled)
    return min(low, float(np.nanquantile(resampled, 0.025))), high


def share_interval(share: float, count: float, z: float = _Z) -> Interval:
    """Return Wilson's interval for a share of `count` independent cases, by default at 95%."""
    spread = z**2 / count
    centre = (share + spread / 2) / (1 + spread)
    radius = float(np.sqrt(spread * max(0, share * (1 - share)) + spread**2 / 4)) / (1 + spread)
    return max(0.0, min(share, centre - radius)), min(1.0, max(share, centre + radius))


def score_interval(estimate: float, resampled: Doubles, count: int) -> Interval:
    """Return the interval of a score in [0, 1], never narrower than `count` cases can support.

    Three test images that are all ranked first are ranked first in every sample too, so the
    bootstrap alone would claim certainty.
    """
    ends = (*percentile_interval(estimate, resampled), *share_interval(estimate, count))
    return max(0.0, min(ends)), min(1.0, max(ends))


def paired_interval(changes: Doubles, weights: Doubles, groups: Ints) -> Interval:
    """Return the 95% interval of a weighted mean of changes, each -1, 0 or 1. A group is one case.

    Half a case is added to the gains and to the losses (Agresti and Min, 2005), since a few images
    that all stay the same do not prove that nothing has changed.
    """
    mean, by_group = (
        float(weights @ changes),
        np.bincount(groups, weights * (changes - weights @ changes)),
    )
    radius = _Z * float(np.sqrt(by_group @ by_group + 1 / len(np.unique(groups)) ** 2))
    return mean - radius, mean + radius
