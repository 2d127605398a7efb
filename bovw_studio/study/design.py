"""The design of a study: its images, their split, and what each category is told apart from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw_studio.arrays import Bools, Floats, Ints, require, within
from bovw_studio.datasets.retouches import Retouch
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.features.subjects import SubjectFinder

MIN_STRATUM = 20
"""A smaller stratum is weighted as if it had this many images, or a few would decide everything."""

Treatment = Retouch | SubjectFinder


@dataclass(frozen=True, eq=False)
class Design(SplitDataset):
    """A split dataset, with the rules by which a study trains on it."""

    max_per_side: int
    """The most positives, and the most negatives, that one binary model trains on."""
    background: str | None = None
    """The category that serves as every other's negatives. Without one, the rest do."""
    notes: tuple[str, ...] = ()
    """What was left out or changed, and why."""
    strata: Ints | None = None
    """After a repair, a number for each image. A category's strata weigh the same in training."""
    treatment: tuple[Treatment, ...] = ()
    """What repairs did to every image, and so must do to each new one."""
    is_repaired: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.background in (None, *self.dataset.categories), "background")
        count = len(self.dataset.entries)
        if self.strata is not None:
            require(self.strata.shape == (count,) and within(self.strata, count), "strata")

    @property
    def subject_finder(self) -> SubjectFinder | None:
        """Of the repair after which its images hold only their subjects."""
        return next((step for step in self.treatment if isinstance(step, SubjectFinder)), None)

    @cached_property
    def modelled(self) -> list[int]:
        """The categories that get a binary model: all but the background."""
        return [at for at, name in enumerate(self.dataset.categories) if name != self.background]

    @cached_property
    def tested(self) -> list[int]:
        """The modelled categories that have test images, and so an AP."""
        return [category for category in self.modelled if self.test_counts[category]]

    def concerns(self, category: int) -> Bools:
        """The category's images and its negatives, on either side of the split."""
        return self._involved(category)[self.dataset.labels]

    def test_rows(self, category: int) -> Ints:
        return np.flatnonzero(self.concerns(category) & self.split.test)

    def train_rows(self, category: int) -> Ints:
        order, most = self.evenly_shuffled, self.max_per_side
        order = order[(self.concerns(category) & self._in_balance)[order]]
        positive = self.dataset.labels[order] == category
        return np.sort(np.concatenate([order[positive][:most], order[~positive][:most]]))

    @cached_property
    def weights(self) -> Floats:
        """Each training image's weight. They average 1 within a category, and the rest have 0."""
        labels, train = self.dataset.labels, self.split.train
        sizes = np.bincount(self._cells, train)[self._cells]
        weights = train / sizes.clip(min=MIN_STRATUM)
        means = np.bincount(labels, weights) / self.train_counts.clip(min=1)
        return np.divide(weights, means[labels], out=weights, where=train).astype(np.float32)

    @cached_property
    def _cells(self) -> Ints:
        """A number for each stratum of each category."""
        labels = self.dataset.labels
        if self.strata is None:
            return labels
        return np.unique(labels * len(labels) + self.strata, return_inverse=True)[1]

    @cached_property
    def _in_balance(self) -> Bools:
        """Binary models take no weights, so for them no stratum outnumbers its category's others."""
        kept, order = np.ones(len(self._cells), bool), self.evenly_shuffled
        for cell in () if self.strata is None else np.unique(self._cells[order]):
            rows = order[self._cells[order] == cell]
            others = self.train_counts[self.dataset.labels[rows[0]]] - len(rows)
            if others >= MIN_STRATUM:  # A few exceptions are not worth losing the category for.
                kept[rows[others:]] = False
        return kept

    def chance(self, category: int) -> float:
        """The AP of guessing: the share of positives among the category's test images."""
        return float(self.test_counts[category] / self.test_counts[self._involved(category)].sum())

    def _involved(self, category: int) -> Bools:
        """Which categories' images take part in this one's problem."""
        names = self.dataset.categories
        if self.background in (None, names[category]):
            return np.ones(len(names), bool)
        return np.array([name in (names[category], self.background) for name in names])
