"""What copies and near-copies do to a study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bools, Doubles, require
from bovw_studio.datasets.copies.search import find_lookalikes
from bovw_studio.evaluation.precision import average_precision
from bovw_studio.study.study import Study
from bovw_studio.wording import counted
from bovw_studio.work.workers import Work

NEGLIGIBLE_SHARE = 0.01
"""Of the test images. Fewer cannot move the score by more than a point."""


@dataclass(frozen=True, eq=False)
class Copies:
    rows: tuple[int, ...]
    crosses_split: bool
    crosses_classes: bool
    affines: Doubles | None = None
    """(rows, 2, 3): from the original to each. Near-copies have none, nor have sets from 1.0.0."""

    def __post_init__(self) -> None:
        require(self.affines is None or self.affines.shape == (len(self.rows), 2, 3), "copies")


@dataclass(frozen=True)
class Leak:
    """Test images that have a copy in training, and the score with and without them."""

    images: int
    map_with: float
    map_without: float
    accuracy_with: float | None = None
    accuracy_without: float | None = None
    """None where no test image is left."""

    def sentence(self, what: str = "copy") -> str:
        if not self.images:
            return f"No test image has a {what} among the training images."
        fact = f"Training holds a {what} of {counted(self.images, 'test image')}."
        change = f"mean average precision goes from {self.map_with:.3f} to {self.map_without:.3f}"
        if self.accuracy_with is not None:
            if self.accuracy_without is None:
                return f"{fact} That is all of them, so the score says nothing of new images."
            change += f", and accuracy from {self.accuracy_with:.1%} to {self.accuracy_without:.1%}"
        return f"{fact} With those left out of the test, {change}."


def find_copies(
    study: Study, work: Work
) -> tuple[tuple[Copies, ...], tuple[Copies, ...], tuple[str, ...]]:
    """The copies, the near-copies, and the categories that are mostly one scene.

    The most harmful come first, and of those the most alike.
    """
    found, datasets = find_lookalikes(study.source, work), (study.source, study.dataset)
    train, test, labels = study.design.split.train, study.design.split.test, study.dataset.labels

    def described(rows: tuple[int, ...], affines: Doubles | None = None) -> Copies:
        crosses_split = bool(train[list(rows)].any() and test[list(rows)].any())
        return Copies(rows, crosses_split, len(set(labels[list(rows)])) > 1, affines)

    def by_harm(sets: Sequence[Copies]) -> tuple[Copies, ...]:
        return tuple(sorted(sets, key=lambda each: (-each.crosses_classes, -each.crosses_split)))

    sets = sorted(found.copies_in(*datasets), key=lambda each: max(each.differences))
    copies, scenes = (
        [described(each.rows, each.affines) for each in sets],
        found.scenes_in(*datasets),
    )
    return by_harm(copies), by_harm([*map(described, scenes.groups)]), scenes.alike_categories


def copies_sentence(copies: Sequence[Copies]) -> str:
    if not copies:
        return "No copies were found."
    crossing = sum(each.crosses_split for each in copies)
    return f"Copies: {counted(len(copies), 'set')}, with {crossing:,} on both sides of the split."


def crossing_groups(study: Study) -> int:
    """How many of the dataset's own groups, such as patients, lie on both sides of the split."""
    split, entries = study.design.split, study.dataset.entries
    sides = [{entries[row].group for row in np.flatnonzero(s)} for s in (split.train, split.test)]
    return len((sides[0] & sides[1]) - {None})


def leaked_by_copies(study: Study, copies: Sequence[Copies]) -> Bools:
    leaked = np.zeros(len(study.dataset.entries), bool)
    leaked[[row for found in copies if found.crosses_split for row in found.rows]] = True
    return leaked & study.design.split.test


def leaked_by_near_copies(study: Study, near_copies: Sequence[Copies]) -> Bools:
    """A scene gives an image away only where training has it under the same label."""
    labels, split = study.dataset.labels, study.design.split
    leaked = np.zeros(len(labels), bool)
    for rows in (np.array(found.rows) for found in near_copies):
        leaked[rows] = np.isin(labels[rows], labels[rows[split.train[rows]]])
    return leaked & split.test


def measure_leak(study: Study, classifier: str, leaked: Bools) -> Leak:
    design, labels, result = study.design, study.dataset.labels, study.results[classifier]
    aps = []
    for category in design.tested:
        rows = design.test_rows(category)
        rows = rows[~leaked[rows]]
        if (positive := labels[rows] == category).any():
            aps.append(average_precision(result.scores[rows, category], positive))
    maps = result.measures.map, float(np.mean(aps)) if aps else result.measures.map
    if not result.measures.confusion:  # Release 1.0.0 did not name images by its binary models.
        return Leak(int(leaked.sum()), *maps)
    right = study.test_labels(classifier) == labels[design.split.test]
    rest = right[~leaked[design.split.test]]
    return Leak(
        int(leaked.sum()), *maps, float(right.mean()), float(rest.mean()) if len(rest) else None
    )
