"""A check for images that are far smaller than the rest, such as thumbnails saved by mistake."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bovw_studio.checks.check import Check, CheckInput, FlaggedImage
from bovw_studio.checks.summary_item import SummaryItem
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.table import Table
from bovw_studio.wording import counted
from bovw_studio.work.workers import Work


@dataclass(frozen=True)
class TinyImages(Check):
    """The images with less than a tenth of the usual number of pixels."""

    tag: ClassVar[str] = "tiny_images"
    title: ClassVar[str] = "Tiny images"
    needs_labels: ClassVar[bool] = False
    rows: tuple[int, ...]

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "TinyImages":
        areas = np.array([each.rows * each.columns for each in given.data.dataset.entries])
        return cls(tuple(np.flatnonzero(10 * areas < np.median(areas)).tolist()))

    def summary_items(self, data: SplitDataset) -> Iterator[SummaryItem]:
        if self.rows:
            text = f"{counted(len(self.rows), 'image')} may be no more than a thumbnail."
            advice = "Look for the originals."
            yield SummaryItem(self.tag, "caution", self.title, text, advice, "some images are tiny")

    def table(self, data: SplitDataset) -> Table:
        entries = [data.dataset.entries[row] for row in self.rows]
        return Table(self.title, ["Path", "Width"], [(e.path, e.columns) for e in entries])

    def images(self, data: SplitDataset) -> list[FlaggedImage]:
        return [FlaggedImage(row, "tiny") for row in self.rows]
