"""Keeping a repair from becoming a cue of its own.

A crop enlarges and softens an image, and painting leaves a smooth patch. If only one category's
images got them, they would name that category as well as the artifact did. So every category is
softened and patched alike, in the same share of its images.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from bovw_studio.arrays import Bools, Doubles, Ints
from bovw_studio.datasets.retouches import Crop, Resample

WHOLE = Crop(0, 1, 0, 1)


def even_softening(
    crops: Mapping[int, Crop], labels: Ints, sides: Ints, seed: int
) -> dict[int, Resample]:
    """For the rows that must be softer than their own crop makes them. None loses any of its view."""
    if not crops:
        return {}
    every = (crops.get(row, WHOLE) for row in range(len(labels)))
    kept = np.array([(crop.bottom - crop.top, crop.right - crop.left) for crop in every])
    order = np.random.default_rng(seed).permutation(len(labels))
    wanted = np.column_stack(
        [_lowered_to_the_lowest(each, labels, sides, order) for each in kept.T]
    )
    shares = np.where(wanted < kept, wanted, 1)
    return {row: Resample(*own) for row, own in enumerate(shares.tolist()) if min(own) < 1}


def decoys(has_patch: Bools, labels: Ints, sides: Ints, random: np.random.Generator) -> list[int]:
    """The further rows to paint, so that each category has as large a share as any."""
    share = (np.bincount(labels, has_patch) / np.bincount(labels)).max()
    chosen = []
    for rows in _strata(labels, sides, random.permutation(len(labels))):
        lacking = round(share * len(rows)) - has_patch[rows].sum()
        chosen += rows[~has_patch[rows]][: max(0, lacking)].tolist()
    return chosen


def _lowered_to_the_lowest(values: Doubles, labels: Ints, sides: Ints, order: Ints) -> Doubles:
    """Quantile matching: each stratum gets, at each quantile, the lowest of any category."""
    lowered = values.copy()
    categories = [np.sort(values[labels == label]) for label in np.unique(labels[values < 1])]
    for rows in _strata(labels, sides, order):
        ranked = rows[np.argsort(values[rows], kind="stable")]
        quantiles = (np.arange(len(rows)) + 0.5) / len(rows)
        lowest = [own[(quantiles * len(own)).astype(int)] for own in categories]
        lowered[ranked] = np.min([values[ranked], *lowest], axis=0)
    return lowered


def _strata(labels: Ints, sides: Ints, order: Ints) -> Iterator[Ints]:
    """The rows of each category on each side of the split, in the given order."""
    for label, side in np.unique(np.column_stack([labels, sides]), axis=0):
        yield order[(labels[order] == label) & (sides[order] == side)]
