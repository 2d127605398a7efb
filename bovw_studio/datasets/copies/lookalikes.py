"""The copies and near-copies of a dataset, and the groups that they make."""

from dataclasses import dataclass, field

import numpy as np

from bovw_studio.arrays import Ints, require
from bovw_studio.datasets.copies.graphs import components
from bovw_studio.datasets.copies.sets import CopySet
from bovw_studio.datasets.dataset import Dataset

MIN_ALIKE = 5
"""Fewer images than this are a burst, however small their category."""


@dataclass(frozen=True)
class Scenes:
    """Images of one scene, such as the frames of a video. A scene takes in its images' copies."""

    groups: tuple[tuple[int, ...], ...]
    alike_categories: tuple[str, ...]
    """Those that are mostly one scene, as with one form or a fixed camera. That makes no group."""


@dataclass(frozen=True, eq=False)
class Lookalikes:
    """A dataset's sets of copies, and its pairs of images that show one scene."""

    copies: tuple[CopySet, ...] = ()
    links: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    """Pairs of rows that are copies or near-copies."""

    def __post_init__(self) -> None:
        require(self.links.shape[1:] == (2,), "near-copies")

    def kept_together(self, source: Dataset, dataset: Dataset) -> list[tuple[int, ...]]:
        """Return the sets of rows that must stay on one side of any split."""
        copies = [each.rows for each in self.copies_in(source, dataset)]
        return [*copies, *self.scenes_in(source, dataset).groups]

    def copies_in(self, source: Dataset, dataset: Dataset) -> tuple[CopySet, ...]:
        """Return the copies found in `source`, as rows of `dataset`, which is a subset of it."""
        rows, found = _rows_in(source, dataset), []
        for each in self.copies:
            own = rows[list(each.rows)]
            if np.count_nonzero(kept := own >= 0) > 1:
                differences = tuple(np.array(each.differences)[kept].tolist())
                found.append(CopySet(tuple(own[kept].tolist()), each.affines[kept], differences))
        return tuple(found)

    def scenes_in(self, source: Dataset, dataset: Dataset) -> Scenes:
        """Return the scenes as rows of `dataset`. Leaving out a frame does not cut its video in two."""
        rows, count = _rows_in(source, dataset), len(source.entries)
        same = [(each.rows[0], row) for each in self.copies for row in each.rows]
        pictures = components(np.array(same), count)
        scenes = components(np.array([*same, *self.links.tolist()]), count)
        members: dict[int, list[int]] = {}
        for row in np.flatnonzero((rows >= 0) & (np.bincount(scenes)[scenes] > 1)).tolist():
            members.setdefault(scenes[row], []).append(row)
        sizes, groups, alike = np.bincount(dataset.labels), [], set()
        for found in members.values():
            if len(set(pictures[found])) > 1:
                held = np.bincount(dataset.labels[rows[found]], minlength=len(sizes))
                filled = np.flatnonzero((2 * held > sizes) & (held >= np.minimum(sizes, MIN_ALIKE)))
                alike.update(filled.tolist())
                groups += [] if len(filled) else [tuple(rows[found].tolist())]
        return Scenes(tuple(groups), tuple(dataset.categories[at] for at in sorted(alike)))


def _rows_in(source: Dataset, dataset: Dataset) -> Ints:
    """Return, for each row of the source, its row in the dataset, or -1."""
    return np.array([dataset.positions.get(path, -1) for path in source.positions], np.int64)
