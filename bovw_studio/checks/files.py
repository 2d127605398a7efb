"""The files that cannot be read, and those that show nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from bovw_studio.checks.check import Check, CheckInput, FlaggedImage
from bovw_studio.checks.summary_item import SummaryItem
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.dataset import Skipped
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.table import Table
from bovw_studio.wording import counted, listed
from bovw_studio.work.workers import Work


@dataclass(frozen=True)
class FaultyFiles(Check):
    """The unreadable files, which are always left out, and the blank images."""

    tag: ClassVar[str] = "faulty_files"
    title: ClassVar[str] = "Unreadable and blank files"
    needs_labels: ClassVar[bool] = False
    is_advisory: ClassVar[bool] = True
    files: tuple[Skipped, ...]

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "FaultyFiles":
        # Blank images are named only where they are skipped. The cache answers for every file.
        dataset = given.data.dataset
        strict = replace(dataset, choices=replace(dataset.choices, skip_masks_and_blanks=True))
        skipped = check_dataset(strict, work).skipped
        return cls(tuple(each for each in skipped if each.fault not in (None, "mask")))

    def summary_items(self, data: SplitDataset) -> Iterator[SummaryItem]:
        if self.files and not data.dataset.has_labels:
            advice = "Restore them from their source, or delete them."
            clause = "some files are unreadable or blank"
            yield SummaryItem(self.tag, "caution", self.title, self._sentence, advice, clause)

    def checked(self, data: SplitDataset) -> Iterator[str]:
        if data.dataset.has_labels or not self.files:
            yield self._sentence

    def table(self, data: SplitDataset) -> Table:
        rows = [(each.path, each.fault, each.reason) for each in self.files]
        return Table(self.title, ["Path", "Fault", "Reason"], rows)

    def images(self, data: SplitDataset) -> list[FlaggedImage]:
        rows = data.dataset.positions
        return [FlaggedImage(rows[f.path], f.reason) for f in self.files if f.path in rows]

    @property
    def _sentence(self) -> str:
        faults = {
            "cannot be read": [each.path for each in self.files if each.fault != "blank"],
            "came out blank": [each.path for each in self.files if each.fault == "blank"],
        }
        found = [
            f"{counted(len(p), 'file')} {how}: {listed(p, 3)}." for how, p in faults.items() if p
        ]
        return " ".join(found) or "Every image can be read, and none is blank."
