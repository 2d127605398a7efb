"""What copies of an image do to a study."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.datasets.duplicates import find_duplicates
from bovw_studio.evaluation.precision import average_precision
from bovw_studio.study.study import Study
from bovw_studio.wording import counted
from bovw_studio.work.workers import Work


@dataclass(frozen=True)
class Copies:
    rows: tuple[int, ...]
    crosses_split: bool
    crosses_classes: bool


@dataclass(frozen=True)
class Leak:
    """Test images that have a copy in training, and the mAP with and without them."""

    images: int
    map_with: float
    map_without: float

    @property
    def sentence(self) -> str:
        if not self.images:
            return "No test image has a copy among the training images."
        return (
            f"Training holds a copy of {counted(self.images, 'test image')}. With those left out "
            f"of the test, mAP goes from {self.map_with:.3f} to {self.map_without:.3f}."
        )


def find_copies(study: Study, work: Work) -> tuple[Copies, ...]:
    """The most harmful first."""
    split, labels = study.design.split, study.dataset.labels
    train, test = split.train, split.test
    found = [
        Copies(
            rows,
            bool(train[list(rows)].any() and test[list(rows)].any()),
            len(set(labels[list(rows)])) > 1,
        )
        for rows in find_duplicates(study.dataset, work)
    ]
    return tuple(sorted(found, key=lambda copies: (-copies.crosses_classes, -copies.crosses_split)))


def measure_leak(study: Study, classifier: str, copies: tuple[Copies, ...]) -> Leak:
    design, labels, result = study.design, study.dataset.labels, study.results[classifier]
    leaked = np.zeros(len(labels), bool)
    leaked[[row for found in copies if found.crosses_split for row in found.rows]] = True
    aps = []
    for category in design.tested:
        rows = design.test_rows(category)
        rows = rows[~leaked[rows]]
        if (positive := labels[rows] == category).any():
            aps.append(average_precision(result.scores[rows, category], positive))
    without = float(np.mean(aps)) if aps else result.measures.map
    return Leak(int((leaked & design.split.test).sum()), result.measures.map, without)
