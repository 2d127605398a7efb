"""Keeping a repair from becoming a cue of its own.

Painting leaves a smooth patch. If only one category's images had one, it would name that category as
well as the mark did. So every category is patched alike, in the same share of its images.
"""

from collections.abc import Iterator

import numpy as np

from bovw_studio.arrays import Bools, Ints


def decoys(has_patch: Bools, labels: Ints, sides: Ints, random: np.random.Generator) -> list[int]:
    """The further rows to paint, so that each category has as large a share as any."""
    share = (np.bincount(labels, has_patch) / np.bincount(labels)).max()
    chosen = []
    for rows in _strata(labels, sides, random.permutation(len(labels))):
        lacking = round(share * len(rows)) - has_patch[rows].sum()
        chosen += rows[~has_patch[rows]][: max(0, lacking)].tolist()
    return chosen


def _strata(labels: Ints, sides: Ints, order: Ints) -> Iterator[Ints]:
    """The rows of each category on each side of the split, in the given order."""
    for label, side in np.unique(np.column_stack([labels, sides]), axis=0):
        yield order[(labels[order] == label) & (sides[order] == side)]
