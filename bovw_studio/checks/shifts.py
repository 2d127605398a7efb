"""Traits that differ between the training and the test images."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bools, Ints
from bovw_studio.checks.artifacts.detector import MIN_IMAGES
from bovw_studio.checks.association import SIGNIFICANCE, Candidate, Tally, fisher, independent_count
from bovw_studio.study.design import Design

MIN_GAP = 0.3
"""Between the two shares, for a difference to be worth reporting."""


@dataclass(frozen=True, eq=False)
class Shift:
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


def find_shifts(candidates: Iterable[Candidate], design: Design) -> tuple[Shift, ...]:
    """The largest difference that is beyond chance, for each cause. The largest first."""
    count = len(design.dataset.entries)
    tested = [each for each in candidates if MIN_IMAGES <= len(each.trait.images) < count]
    per_kind, best = Counter(each.kind for each in tested), dict[tuple[str, str], Shift]()
    for each in tested:
        comparisons = 2 * len(per_kind) * per_kind[each.kind]
        for shift in _test(each, design, SIGNIFICANCE / comparisons):
            best[each.kind, each.name] = max(
                best.get((each.kind, each.name), shift), shift, key=_rank
            )
    return tuple(sorted(best.values(), key=_rank, reverse=True))


def _rank(shift: Shift) -> tuple[bool, float, float]:
    return shift.category is None, round(shift.gap, 2), shift.in_test


def _test(candidate: Candidate, design: Design, threshold: float) -> Iterator[Shift]:
    split, labels, names = design.split, design.dataset.labels, design.dataset.categories
    train, test = (
        Tally.of(candidate.trait, labels, s, len(names)) for s in (split.train, split.test)
    )

    def test_among(among: Bools, shares: tuple[float, float], name: str | None) -> Iterator[Shift]:
        sides = [among & split.train, among & split.test]
        high, low = (0, 1) if shares[0] > shares[1] else (1, 0)
        counts = [independent_count(split.groups[side]) for side in sides]
        chance = fisher((shares[high], shares[low]), (counts[high], counts[low]))
        if chance * (2 if name is None else 2 * len(names)) <= threshold:
            images = candidate.trait.images[sides[high][candidate.trait.images]]
            yield Shift(
                candidate.kind, candidate.name, candidate.trait.phrase, name, *shares, images
            )

    # Each category weighs the same on both sides, or another mix of categories would be a shift.
    weights = np.minimum(train.sizes, test.sizes)
    pooled = [float(np.average(side.prevalence, weights=weights)) for side in (train, test)]
    if abs(pooled[0] - pooled[1]) >= MIN_GAP:
        yield from test_among(weights[labels] > 0, (pooled[0], pooled[1]), None)
    wide = (np.abs(train.prevalence - test.prevalence) >= MIN_GAP) & (weights >= MIN_IMAGES)
    for at in np.flatnonzero(wide).tolist():
        shares = float(train.prevalence[at]), float(test.prevalence[at])
        yield from test_among(labels == at, shares, names[at])
