"""Traits that differ between the training and the test images."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bovw_studio.arrays import Bools, Ints, require, within
from bovw_studio.checks.artifacts.detector import MIN_IMAGES
from bovw_studio.checks.association import SIGNIFICANCE, Candidate, Tally, fisher, independent_count
from bovw_studio.checks.catalogue import all_kinds
from bovw_studio.checks.check import Check, CheckInput, FlaggedImage
from bovw_studio.checks.summary_item import SummaryItem
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.table import Table
from bovw_studio.wording import counted, named
from bovw_studio.work.workers import Work

MIN_GAP = 0.3
"""Between the two shares, for a difference to be worth reporting."""


@dataclass(frozen=True, eq=False)
class Shift:
    """A trait that is far commoner on one side of the split than on the other."""

    kind: str
    name: str
    """Of the mark or the attribute."""
    trait: str
    category: str | None
    """None where it is so throughout the dataset."""
    in_training: float
    in_test: float
    images: Ints
    """Those that have the trait, on the side where it is commoner."""

    @property
    def gap(self) -> float:
        return abs(self.in_training - self.in_test)

    @property
    def sentence(self) -> str:
        category = "" if self.category is None else f"In {named(self.category)}, "
        return (
            f"{category}{self.in_training:.0%} of the training images {self.trait}, against "
            f"{self.in_test:.0%} of the test images."
        )


@dataclass(frozen=True, eq=False)
class Shifts(Check):
    """The ways in which the test images differ from the training images, the largest first."""

    tag: ClassVar[str] = "shifts"
    title: ClassVar[str] = "How the test images differ"
    needs_features: ClassVar[bool] = True  # A mark of the user's may be made of visual words.
    is_derived: ClassVar[bool] = True
    shifts: tuple[Shift, ...]

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "Shifts":
        return cls(find_shifts(given.candidates(), given.data))

    def validate(self, data: SplitDataset) -> None:
        for shift in self.shifts:
            require(shift.kind in all_kinds() and shift.images.ndim == 1, "shift")
            require(within(shift.images, len(data.dataset.entries)), "shift")

    def summary_items(self, data: SplitDataset) -> Iterator[SummaryItem]:
        if self.shifts:
            first, *more = self.shifts
            others = f" They differ in {counted(len(more), 'more way')}." if more else ""
            yield SummaryItem(
                self.tag,
                "caution",
                "The test images differ",
                first.sentence + others,
                "Check that the test images, and not the training ones, are like those you will meet.",
                "the test images differ from the training images",
            )

    def table(self, data: SplitDataset) -> Table:
        rows = [(each.in_training, each.in_test, each.sentence) for each in self.shifts]
        caption = " ".join(each.sentence for each in self.shifts[:3])
        return Table(self.title, ["Training", "Test", "In words"], rows, caption)

    def images(self, data: SplitDataset) -> list[FlaggedImage]:
        return [
            FlaggedImage(row, f"{data.side_of(row)}: {each.name or each.kind}")
            for each in self.shifts
            for row in each.images.tolist()
        ]

    def as_json(self, data: SplitDataset) -> dict[str, Any]:
        return {
            self.tag: [
                {
                    "kind": each.kind,
                    "name": each.name or None,
                    "category": each.category,
                    "train": each.in_training,
                    "test": each.in_test,
                    "sentence": each.sentence,
                }
                for each in self.shifts
            ]
        }


def find_shifts(candidates: Iterable[Candidate], data: SplitDataset) -> tuple[Shift, ...]:
    """Return each cause's largest difference that is beyond chance, the largest first."""
    count = len(data.dataset.entries)
    tested = [each for each in candidates if MIN_IMAGES <= len(each.trait.images) < count]
    per_kind, best = Counter(each.kind for each in tested), dict[tuple[str, str], Shift]()
    for each in tested:
        comparisons = 2 * len(per_kind) * per_kind[each.kind]
        for shift in _test(each, data, SIGNIFICANCE / comparisons):
            cause = each.kind, each.name
            best[cause] = max(best.get(cause, shift), shift, key=_rank)
    return tuple(sorted(best.values(), key=_rank, reverse=True))


def _rank(shift: Shift) -> tuple[bool, float, float]:
    return shift.category is None, round(shift.gap, 2), shift.in_test


def _test(candidate: Candidate, data: SplitDataset, threshold: float) -> Iterator[Shift]:
    split, trait = data.split, candidate.trait
    labels, names = data.dataset.labels, data.dataset.categories
    train = Tally.of(trait, labels, split.train, len(names))
    test = Tally.of(trait, labels, split.test, len(names))

    def test_among(among: Bools, shares: tuple[float, float], name: str | None) -> Iterator[Shift]:
        sides = [among & split.train, among & split.test]
        high, low = (0, 1) if shares[0] > shares[1] else (1, 0)
        counts = [independent_count(split.groups[side]) for side in sides]
        chance = fisher((shares[high], shares[low]), (counts[high], counts[low]))
        if chance * (2 if name is None else 2 * len(names)) <= threshold:
            images = trait.images[sides[high][trait.images]]
            yield Shift(candidate.kind, candidate.name, trait.phrase, name, *shares, images)

    # Each category weighs the same on both sides, or another mix of categories would be a shift.
    weights = np.minimum(train.sizes, test.sizes)
    pooled = [float(np.average(side.prevalence, weights=weights)) for side in (train, test)]
    if abs(pooled[0] - pooled[1]) >= MIN_GAP:
        yield from test_among(weights[labels] > 0, (pooled[0], pooled[1]), None)
    wide = (np.abs(train.prevalence - test.prevalence) >= MIN_GAP) & (weights >= MIN_IMAGES)
    for at in np.flatnonzero(wide).tolist():
        shares = float(train.prevalence[at]), float(test.prevalence[at])
        yield from test_among(labels == at, shares, names[at])
