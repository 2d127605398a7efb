"""The copies of a dataset, and its near-copies, such as the frames of one video."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bovw_studio.arrays import Bools, Doubles, require, within
from bovw_studio.checks.check import Check, CheckInput, FlaggedImage
from bovw_studio.checks.groups import SOME_POINTS
from bovw_studio.checks.summary_item import SummaryItem
from bovw_studio.datasets.copies.search import find_lookalikes
from bovw_studio.datasets.copies.thumbnails import ICON_SIDE
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.table import Table
from bovw_studio.wording import counted, listed, named
from bovw_studio.work.workers import Work


@dataclass(frozen=True, eq=False)
class Copies:
    """One set of images that show the same picture, or the same scene."""

    rows: tuple[int, ...]
    crosses_split: bool
    crosses_classes: bool
    affines: Doubles | None = None
    """(rows, 2, 3): from the original to each. Near-copies have none, nor have sets of format 1."""

    def __post_init__(self) -> None:
        require(self.affines is None or self.affines.shape == (len(self.rows), 2, 3), "copies")

    @classmethod
    def of(cls, data: SplitDataset, rows: tuple[int, ...], affines: Doubles | None) -> "Copies":
        split, own = data.split, list(rows)
        crosses_split = bool(split.train[own].any() and split.test[own].any())
        return cls(rows, crosses_split, len(set(data.dataset.labels[own])) > 1, affines)


@dataclass(frozen=True, eq=False)
class _SetsOfCopies(Check):
    """What copies and near-copies have in common."""

    needs_labels: ClassVar[bool] = False
    about: ClassVar[str]
    sets: tuple[Copies, ...]
    """The most harmful come first, and of those the most alike."""

    @property
    def rows(self) -> list[int]:
        return [row for each in self.sets for row in each.rows]

    def validate(self, data: SplitDataset) -> None:
        require(within(np.array(self.rows), len(data.dataset.entries)), "copies")
        require(all(len(each.rows) > 1 for each in self.sets), "copies")

    def describe(self, data: SplitDataset, row: int) -> list[tuple[str, str]]:
        return [(self.title, str(len(each.rows) - 1)) for each in self.sets if row in each.rows]

    def table(self, data: SplitDataset) -> Table:
        entries = data.dataset.entries
        rows = [
            (number, entries[row].path, entries[row].category, data.side_of(row) or "unused")
            for number, each in enumerate(self.sets, 1)
            for row in each.rows
        ]
        if not (data.dataset.has_labels or data.is_given):
            return Table(self.title, ["Set", "Image"], [row[:2] for row in rows], self.about)
        return Table(self.title, ["Set", "Image", "Category", "Side"], rows, self.about)

    def images(self, data: SplitDataset) -> list[FlaggedImage]:
        def flagged(number: int, copies: Copies, row: int) -> FlaggedImage:
            label = data.dataset.entries[row].category
            note = label if copies.crosses_classes else data.side_of(row)
            is_grave = copies.crosses_classes or copies.crosses_split
            return FlaggedImage(row, f"{number} · {note}" if note else f"Set {number}", is_grave)

        return [flagged(at, each, row) for at, each in enumerate(self.sets, 1) for row in each.rows]

    def as_json(self, data: SplitDataset) -> dict[str, Any]:
        return {
            self.tag: [
                {
                    "images": [data.dataset.entries[row].path for row in each.rows],
                    "crosses_split": each.crosses_split,
                    "crosses_classes": each.crosses_classes,
                }
                for each in self.sets
            ]
        }


@dataclass(frozen=True, eq=False)
class Duplicates(_SetsOfCopies):
    """The sets of images that are one picture, though it may be cropped, turned or saved again."""

    tag: ClassVar[str] = "duplicates"
    title: ClassVar[str] = "Duplicates"
    about: ClassVar[str] = "The copies of one picture stand together, under one number."

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "Duplicates":
        found = find_lookalikes(given.source, work).copies_in(given.source, given.data.dataset)
        ranked = sorted(found, key=lambda each: max(each.differences))
        return cls(_by_harm(Copies.of(given.data, each.rows, each.affines) for each in ranked))

    def leaked(self, data: SplitDataset) -> Bools:
        """Return which images are test images with a copy in training."""
        rows = [row for each in self.sets if each.crosses_split for row in each.rows]
        return np.isin(np.arange(len(data.dataset.entries)), rows) & data.split.test

    def first_news(self, data: SplitDataset) -> list[str]:
        if not self.sets:
            return ["No image was found to be a copy of another."]
        found = f"{len(self.rows):,} images lie in {counted(len(self.sets), 'set')} of copies."
        if leaked := int(self.leaked(data).sum()):
            return [f"{found} Training holds a copy of {counted(leaked, 'test image')}."]
        return [found]

    def summary_items(self, data: SplitDataset) -> Iterator[SummaryItem]:
        # With labels there is a model, and the summary tells what the copies do to its score.
        if self.sets and not data.dataset.has_labels:
            advice = "Keep one image of each set, or keep each set on one side of any split."
            (text,) = self.first_news(data)
            yield SummaryItem(self.tag, "caution", "Copies", text, advice, "some images are copies")

    def checked(self, data: SplitDataset) -> list[str]:
        return [] if self.sets or data.dataset.has_labels else self.first_news(data)

    def not_checked(self, given: CheckInput) -> Iterator[str]:
        if any(max(each.rows, each.columns) <= ICON_SIDE for each in given.data.dataset.entries):
            yield f"Cropped, tilted or dimmed copies of images of {ICON_SIDE} px or less."


@dataclass(frozen=True, eq=False)
class NearCopies(_SetsOfCopies):
    """The groups of images that show one scene."""

    tag: ClassVar[str] = "near_copies"
    title: ClassVar[str] = "Near-copies"
    about: ClassVar[str] = (
        "The images of a set show one scene, as frames of a video do. No repair removes them."
    )
    alike_categories: tuple[str, ...]
    """Those that are mostly one scene, which is then no group of near-copies."""

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "NearCopies":
        scenes = find_lookalikes(given.source, work).scenes_in(given.source, given.data.dataset)
        groups = _by_harm(Copies.of(given.data, rows, None) for rows in scenes.groups)
        return cls(groups, scenes.alike_categories)

    def leaked(self, data: SplitDataset) -> Bools:
        """Return which images are test images whose scene is in training under the same label."""
        labels, split = data.dataset.labels, data.split
        leaked = np.zeros(len(labels), bool)
        for rows in (np.array(each.rows) for each in self.sets):
            leaked[rows] = np.isin(labels[rows], labels[rows[split.train[rows]]])
        return leaked & split.test

    def summary_items(self, data: SplitDataset) -> Iterator[SummaryItem]:
        if (stake := self._stake(data)) >= SOME_POINTS:
            yield SummaryItem(
                self.tag,
                "caution",
                "Mostly one scene",
                self._one_scene(data),
                "That is as it should be if new images will show the same. If not, collect other scenes.",
                "a category is mostly one scene",
                stake=stake,
            )

    def _stake(self, data: SplitDataset) -> float:
        """No split can hold such a scene out, so all of its category's accuracy is in doubt."""
        return len(self.alike_categories) / len(data.dataset.categories)

    def _one_scene(self, data: SplitDataset) -> str:
        names = listed([named(name) for name in self.alike_categories])
        fact = f"Most images of {names} are near-copies, as with one form or a fixed camera."
        if not data.dataset.has_labels:
            return fact
        points = f"{100 * self._stake(data):.1f} points of accuracy"
        return f"Up to {points} rest on scenes that lie on both sides of the split. {fact}"

    def checked(self, data: SplitDataset) -> Iterator[str]:
        if 0 < self._stake(data) < SOME_POINTS:
            yield self._one_scene(data)
        if self.sets and not data.dataset.has_labels:
            yield f"{len(self.rows):,} images lie in {counted(len(self.sets), 'set')} of near-copies."

    def as_json(self, data: SplitDataset) -> dict[str, Any]:
        return super().as_json(data) | {"alike_categories": list(self.alike_categories)}


def _by_harm(sets: Iterable[Copies]) -> tuple[Copies, ...]:
    return tuple(sorted(sets, key=lambda each: (-each.crosses_classes, -each.crosses_split)))
