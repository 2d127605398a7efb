"""From pairs of copies to sets. Each member is compared with its set's original, so that one
wrong pair cannot chain two sets into one."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Doubles, require
from bovw_studio.datasets.copies.aligning import followed_by, inverse, share_within
from bovw_studio.datasets.copies.comparing import MOST_OF_IT, Comparison

Pair = tuple[int, int]

SAME_PLACE = Comparison("copies", np.eye(2, 3), 0.0)


@dataclass(frozen=True, eq=False)
class CopySet:
    """An original image and its copies, by their rows in the dataset."""

    rows: tuple[int, ...]
    """The original first: the one that shows most, and of those the largest."""
    affines: Doubles
    """(rows, 2, 3): from a place in the original to the same in each, as shares of their sides."""
    differences: tuple[float, ...]
    """From the original. An identical file has 0, and no copy has 1."""

    def __post_init__(self) -> None:
        count = len(self.differences)
        require(len(self.rows) == count > 1 and self.affines.shape == (count, 2, 3), "copies")

    @classmethod
    def of(cls, members: Mapping[int, Comparison]) -> "CopySet":
        affines = np.array([each.affine for each in members.values()])
        return cls(tuple(members), affines, tuple(each.difference for each in members.values()))


def form_sets(
    copies: Mapping[Pair, Comparison],
    pixels: Mapping[int, int],
    compare: Callable[[int, int, Doubles], Comparison],
) -> list[dict[int, Comparison]]:
    """Group pairs of copies into sets, each with its original first. `pixels` is each image's area."""
    links: defaultdict[int, dict[int, Comparison]] = defaultdict(dict)
    for (one, other), found in copies.items():
        links[one][other] = found
        links[other][one] = Comparison("copies", inverse(found.affine), found.difference)

    def precedence(image: int) -> tuple[float, int, int]:
        affines = [each.affine for each in links[image].values()]
        shown = [share_within(inverse(affine)) - share_within(affine) for affine in affines]
        return -round(min(shown), 1), -pixels[image], image

    free, sets = set(links), []
    for original in sorted(links, key=precedence):
        if original not in free:
            continue
        members, queue, tried = {original: SAME_PLACE}, deque([original]), {original}
        while queue:
            near = queue.popleft()
            for image in sorted(links[near].keys() & free - tried):
                tried.add(image)
                found = links[near][image]
                if near != original:
                    affine = followed_by(members[near].affine, found.affine)
                    found = compare(original, image, affine)
                # A small crop may be a copy of two images that differ outside it.
                if found.relation == "copies" and share_within(inverse(found.affine)) >= MOST_OF_IT:
                    members[image] = found
                    queue.append(image)
        if len(members) > 1:
            free -= members.keys()
            sets.append(members)
    return sets
