"""Groups that the dataset does not declare, such as the frames of one clip."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from bovw_studio.arrays import Bools, require
from bovw_studio.checks.check import Check, CheckInput, FlaggedImage
from bovw_studio.checks.groups import examples_of, leaked_within
from bovw_studio.datasets.hidden_groups import Grouping, find_hidden_groups, sets_of
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.table import Table
from bovw_studio.wording import capitalised, counted, listed
from bovw_studio.work.workers import Work


@dataclass(frozen=True, eq=False)
class HiddenGroups(Check):
    """The groups that file names, subfolders, a table's ids or times give away."""

    tag: ClassVar[str] = "hidden_groups"
    title: ClassVar[str] = "Hidden groups"
    groupings: tuple[Grouping, ...]

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "HiddenGroups":
        return cls(find_hidden_groups(given.source, given.data.dataset, work))

    @property
    def sentence(self) -> str:
        found = [f"{counted(len(each.sets), 'group')} by {each.by}" for each in self.groupings]
        return f"The images fall into {listed(found)}, and those of a group look alike."

    def leaked(self, data: SplitDataset) -> Bools:
        """Return which images are test images whose group is in training."""
        return leaked_within(sets_of(self.groupings), data)

    def validate(self, data: SplitDataset) -> None:
        count = len(data.dataset.entries)
        require(all(len(each.ids) == count for each in self.groupings), "hidden groups")

    def first_news(self, data: SplitDataset) -> list[str]:
        return [self.sentence] if self.groupings else []

    def checked(self, data: SplitDataset) -> Iterator[str]:
        if data.dataset.choices.subtypes:
            yield "Hidden groups were not sought, since you said that they are subtypes."
        elif not self.groupings:
            yield "No hidden groups were found in file names, subfolders, table columns or times."

    def table(self, data: SplitDataset) -> Table:
        rows = [
            (
                capitalised(each.by),
                len(each.sets),
                sum(map(len, each.sets)),
                int(leaked_within(each.sets, data).sum()),
            )
            for each in self.groupings
        ]
        about = "The images of a group look alike, as those of one clip or one patient do."
        columns = ["Marked by", "Groups", "Images", "Leaked test images"]
        return Table(self.title, columns, rows, about)

    def images(self, data: SplitDataset) -> list[FlaggedImage]:
        return examples_of(sets_of(self.groupings), data)

    def as_json(self, data: SplitDataset) -> dict[str, Any]:
        return {}  # Its key holds a model's accuracies too, so the report writes it.
