"""Leaks in the split that a dataset brings: groups on both sides, and lists that overlap."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bovw_studio.arrays import Bools
from bovw_studio.checks.check import Check, CheckInput, FlaggedImage
from bovw_studio.checks.summary_item import SummaryItem
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.table import Table
from bovw_studio.wording import counted
from bovw_studio.work.workers import Work

NEW_SPLIT = "Write a cleaned copy with a split that has no leaks."
SOME_POINTS = 0.03
"""The accuracy that a leak must add before a score is said to depend on it."""
_SHOWN_PER_GROUP = 3


@dataclass(frozen=True)
class Groups(Check):
    """It warns of leaks in the dataset's own split, and stores nothing, as the dataset shows them."""

    tag: ClassVar[str] = "groups"
    title: ClassVar[str] = "Leaked groups"

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "Groups":
        return cls()

    def leaked(self, data: SplitDataset) -> Bools:
        """Return which images are test images whose group is in training."""
        return leaked_within(_crossing(data), data)

    def table(self, data: SplitDataset) -> Table:
        train, test = data.split.train, data.split.test
        rows = [
            (number, int(train[own].sum()), int(test[own].sum()))
            for number, own in enumerate(_crossing(data), 1)
        ]
        about = "These groups lie on both sides. A name may be a patient's, so none is shown."
        return Table(self.title, ["Group", "Training images", "Test images"], rows, about)

    def images(self, data: SplitDataset) -> list[FlaggedImage]:
        return examples_of(_crossing(data), data)

    def as_json(self, data: SplitDataset) -> dict[str, Any]:
        return {}

    def summary_items(self, data: SplitDataset) -> Iterator[SummaryItem]:
        if twice := data.dataset.listed_twice:
            yield SummaryItem(
                "listed_twice",
                "caution",
                "The lists overlap",
                f"The dataset's training list also holds {counted(twice, 'held-out image')}. This "
                "study does not train on them, but a model that follows the list has seen them.",
                "Take them out of the training list before you train.",
                "the training list holds test images",
                stake=min(1.0, twice / max(1, int(data.test_counts.sum()))),
            )


def crossing_groups(data: SplitDataset) -> int:
    """Count the dataset's own groups, such as patients, that lie on both sides of the split."""
    return len(_crossing(data))


def leaked_within(sets: Sequence[list[int]], data: SplitDataset) -> Bools:
    """Return which images are test images that share one of these sets with a training image."""
    train, leaked = data.split.train, np.zeros(len(data.dataset.entries), bool)
    for rows in sets:
        leaked[rows] |= train[rows].any()
    return leaked & data.split.test


def examples_of(sets: Sequence[list[int]], data: SplitDataset) -> list[FlaggedImage]:
    """Return a few images of each set, from both its sides. The sets that leak come first."""
    train, test, flagged = data.split.train, data.split.test, []
    for number, rows in enumerate(sets, 1):
        leaks = bool(train[rows].any() and test[rows].any())
        firsts = [rows[test[rows].argmax()], rows[train[rows].argmax()]]
        for row in [*dict.fromkeys([*firsts, *rows])][:_SHOWN_PER_GROUP]:
            flagged.append(FlaggedImage(row, f"{number} · {data.side_of(row) or 'unused'}", leaks))
    return sorted(flagged, key=lambda each: not each.is_grave)


def _crossing(data: SplitDataset) -> list[list[int]]:
    members, train, test = defaultdict(list), data.split.train, data.split.test
    for row, entry in enumerate(data.dataset.entries):
        if entry.group is not None:
            members[entry.group].append(row)
    return [rows for rows in members.values() if train[rows].any() and test[rows].any()]
