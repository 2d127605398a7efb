"""The images that are least like the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bovw_studio.arrays import Floats, Ints, require
from bovw_studio.checks.check import Check, CheckInput, FlaggedImage
from bovw_studio.checks.copies import Duplicates
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.models.distances import distances
from bovw_studio.table import Table
from bovw_studio.work.workers import Work, slices

NEIGHBOURS = 20
"""Fewer strays of one sort than this cannot vouch for each other."""
MAX_REFERENCES = 4_000
"""Neighbours are sought in a sample of this size, so that the time grows only in proportion."""
_FEWEST_LISTED, _SHARE_LISTED = 20, 0.05
_IMAGES_PER_CHUNK = 1_000


@dataclass(frozen=True, eq=False)
class Outliers(Check):
    """A ranking by the mean distance to the nearest neighbours (Angiulli and Pizzuti, 2002).

    Every dataset has some images that are less usual than the rest, so it raises no alarm.
    """

    tag: ClassVar[str] = "outliers"
    title: ClassVar[str] = "Outliers"
    needs_labels: ClassVar[bool] = False
    needs_features: ClassVar[bool] = True
    is_advisory: ClassVar[bool] = True
    when_inapplicable: ClassVar[str] = "Outliers, since there are too few different images."
    scores: Floats
    """Each image's distance, as a multiple of the median one."""

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "Outliers | None":
        # A set of copies counts once, and is no neighbour of its own members.
        encoded, pictures = given.encoded, np.arange(len(given.data.dataset.entries))
        for copies in given.result(Duplicates).sets:
            pictures[list(copies.rows)] = copies.rows[0]
        sample = np.random.default_rng(given.data.seed).permutation(np.unique(pictures))
        sample = sample[:MAX_REFERENCES]
        if not encoded or not (count := min(NEIGHBOURS, (len(sample) - 1) // 2)):
            return None
        references, everyone = encoded.vectors(sample), np.arange(len(pictures))

        def measure(chunk: slice) -> Floats:
            squares = distances("squared_euclidean", encoded.vectors(everyone[chunk]), references)
            squares[pictures[chunk, None] == sample] = np.inf
            return np.sqrt(np.partition(squares, count)[:, :count].clip(min=0)).mean(axis=1)

        work.progress.begin("Looking for outliers")
        found = np.concatenate([*work.spread(measure, slices(len(pictures), _IMAGES_PER_CHUNK))])
        return cls((found / (np.median(found) or 1)).astype(np.float32))

    def validate(self, data: SplitDataset) -> None:
        require(self.scores.shape == (len(data.dataset.entries),), "outliers")

    def checked(self, data: SplitDataset) -> Iterator[str]:
        first = data.dataset.entries[self._ranked[0]].path
        yield f"The images are ranked by how unlike the rest they are. The first is {first}."

    def table(self, data: SplitDataset) -> Table:
        rows = [(data.dataset.entries[row].path, float(self.scores[row])) for row in self._ranked]
        caption = (
            "The images that are least like the rest. A score is the distance to an image's nearest "
            "neighbours, where a typical image has 1. Unusual need not mean wrong."
        )
        return Table(self.title, ["Path", "Score"], rows, caption)

    def images(self, data: SplitDataset) -> list[FlaggedImage]:
        return [FlaggedImage(row, f"{self.scores[row]:.2f}") for row in self._ranked.tolist()]

    @property
    def _ranked(self) -> Ints:
        count = max(_FEWEST_LISTED, int(_SHARE_LISTED * len(self.scores)))
        return np.argsort(-self.scores, kind="stable")[:count]
