"""What copies and near-copies do to a model's score."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bools
from bovw_studio.evaluation.precision import average_precision
from bovw_studio.study.study import Study
from bovw_studio.wording import counted

NEGLIGIBLE_SHARE = 0.01
"""Of the test images. Fewer cannot move the score by more than a point."""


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


def measure_leak(study: Study, classifier: str, leaked: Bools) -> Leak:
    """Score a model with and without the test images that are `leaked`."""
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
