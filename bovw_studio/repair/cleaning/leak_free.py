"""A split with no leaks, as close as may be to the one that there is."""

from collections import defaultdict
from collections.abc import Sequence
from typing import get_args

import numpy as np

from bovw_studio.arrays import Ints
from bovw_studio.datasets.dataset import Part

_PARTS: tuple[Part, ...] = get_args(Part)


def without_leaks(sides: Sequence[Part], labels: Ints, groups: Ints) -> list[Part]:
    """Each group that lies on several sides goes to the one of them that is shortest of its images.

    The other images stay, and each category keeps about its shares.
    """
    at = np.array([_PARTS.index(side) for side in sides], np.int64)
    members = defaultdict(list)
    for row, group in enumerate(groups.tolist()):
        members[group].append(row)
    leaky = [np.array(rows) for rows in members.values() if len(set(at[rows])) > 1]
    sizes, lacking = np.zeros((2, labels.max(initial=0) + 1, len(_PARTS)))
    np.add.at(sizes, (labels, at), 1)
    for rows in leaky:
        np.add.at(lacking, (labels[rows], at[rows]), 1)
    for rows in sorted(leaky, key=len, reverse=True):
        options, own = np.unique(at[rows]), labels[rows]
        # As shares, or a small test side would wait until training had had its fill.
        at[rows] = options[(lacking[own] / sizes[own].clip(min=1)).sum(axis=0)[options].argmax()]
        np.add.at(lacking, (own, at[rows]), -1)
    return [_PARTS[each] for each in at]
