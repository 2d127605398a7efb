"""A dataset with its split: all that the checks need, and the ground that a study stands on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw_studio.arrays import Bools, Ints, in_turns, require
from bovw_studio.datasets.attributes import Attributes, attributes_of
from bovw_studio.datasets.dataset import Dataset, Entry, Part
from bovw_studio.datasets.splits import TEST, UNUSED, Split, given_test_images, group_numbers
from bovw_studio.storage.keys import content_key


@dataclass(frozen=True, eq=False)
class SplitDataset:
    """The images as the user's edits leave them, and the side of the split that each lies on."""

    dataset: Dataset
    split: Split
    seed: int

    def __post_init__(self) -> None:
        require(len(self.split.folds) == len(self.dataset.entries), "split")
        width = len(self.dataset.other_columns)
        require(all(len(entry.cells) == width for entry in self.dataset.entries), "columns")

    @staticmethod
    def as_given(dataset: Dataset, seed: int) -> "SplitDataset":
        """Take the dataset's own split and draw none, as suits images without labels."""
        test = given_test_images(dataset)
        folds = np.full(len(dataset.entries), UNUSED) if test is None else np.where(test, TEST, 0)
        return SplitDataset(dataset, Split(folds, group_numbers(dataset, ())), seed)

    @cached_property
    def key(self) -> str:
        """Equal for two of them only if their images, labels, columns, split and faulty files are."""
        dataset = self.dataset
        texts = "\0".join(
            text
            for e in dataset.entries
            for text in (e.path, e.part or "", e.group or "", *e.cells)
        )
        table = (
            dataset.categories,
            dataset.labels,
            dataset.other_columns,
            texts,
            dataset.choices.subtypes,
        )
        faulty = [each.path for each in dataset.skipped if each.fault]
        return content_key(dataset.images_key, table, faulty, self.split, self.seed)

    @cached_property
    def attributes(self) -> Attributes:
        return attributes_of(self.dataset)

    @cached_property
    def train_counts(self) -> Ints:
        return self._count(self.split.train)

    @cached_property
    def test_counts(self) -> Ints:
        return self._count(self.split.test)

    @property
    def training_entries(self) -> list[Entry]:
        return [self.dataset.entries[row] for row in np.flatnonzero(self.split.train)]

    @cached_property
    def evenly_shuffled(self) -> Ints:
        """The training rows, in an order whose every beginning draws evenly on the categories."""
        rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(self.split.train))
        return rows[in_turns(self.dataset.labels[rows])]

    @cached_property
    def is_given(self) -> bool:
        """Whether the dataset brings its split."""
        return given_test_images(self.dataset) is not None

    def side_of(self, row: int) -> Part | None:
        """Name an image's side, in the dataset's own word if it has one. An unused one has none."""
        fold = self.split.folds[row]
        if fold == UNUSED:
            return None
        own = self.dataset.entries[row].part if self.is_given else None
        return own or ("test" if fold == TEST else "train")

    def _count(self, chosen: Bools) -> Ints:
        return np.bincount(self.dataset.labels[chosen], minlength=len(self.dataset.categories))
