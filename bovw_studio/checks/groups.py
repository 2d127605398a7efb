"""Leaks in the split that a dataset brings: groups on both sides, and lists that overlap."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import ClassVar

from bovw_studio.checks.check import Check, CheckInput
from bovw_studio.checks.summary_item import SummaryItem
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.wording import counted
from bovw_studio.work.workers import Work

NEW_SPLIT = "Write a cleaned copy with a split that has no leaks."


@dataclass(frozen=True)
class Groups(Check):
    """It warns of leaks in the dataset's own split, and stores nothing, as the dataset shows them."""

    tag: ClassVar[str] = "groups"
    title: ClassVar[str] = "Leaked groups"

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "Groups":
        return cls()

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
            )
        if crossing := crossing_groups(data):
            yield SummaryItem(
                self.tag,
                "caution",
                self.title,
                f"The dataset's own split puts {counted(crossing, 'group')}, such as a patient, on "
                "both sides. A model can then score by knowing the group.",
                NEW_SPLIT,
                "groups lie on both sides of the split",
            )


def crossing_groups(data: SplitDataset) -> int:
    """Count the dataset's own groups, such as patients, that lie on both sides of the split."""
    train = {entry.group for entry in data.training_entries}
    test = {entry.group for entry in compress(data.dataset.entries, data.split.test)}
    return len((train & test) - {None})
