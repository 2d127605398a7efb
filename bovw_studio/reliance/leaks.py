"""What copies and near-copies do to a model's score, or would do under a random split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bovw_studio.arrays import Bools
from bovw_studio.checks.copies import Copies
from bovw_studio.datasets.splits import Split
from bovw_studio.evaluation.precision import average_precision
from bovw_studio.study.pipeline import inputs_of, train_and_measure
from bovw_studio.study.study import Study
from bovw_studio.wording import counted
from bovw_studio.work.workers import Work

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
    without = float(rest.mean()) if len(rest) else None
    return Leak(int(leaked.sum()), *maps, float(right.mean()), without)


def measure_random_split(study: Study, sets: Sequence[Copies], work: Work) -> Leak | None:
    """Train the study's first model again, with the images of these sets dealt out to the sides one by one.

    All other images stay where they are. None where the split is not one that kept the sets
    together, or where they are too few to matter.
    """
    design, labels = study.design, study.dataset.labels
    rows = np.unique([row for each in sets for row in each.rows]).astype(np.int64)
    is_ours = not (design.is_given or study.settings.rules.as_published)
    if not is_ours or len(rows) <= 2 * NEGLIGIBLE_SHARE * len(labels):
        return None
    folds, random = design.split.folds.copy(), np.random.default_rng(study.settings.seed)
    for label in np.unique(labels[rows]):
        own = rows[labels[rows] == label]
        folds[own] = random.permutation(folds[own])
    split = Split(folds, design.split.groups)
    crossing = {row for each in sets if split.train[[*each.rows]].any() for row in each.rows}

    model, inputs = study.settings.first_model, inputs_of(design, study.features, work)
    settings = replace(study.settings, final_fit=False)
    with work.progress.titled("A random split"):
        leaky = train_and_measure(replace(design, split=split), inputs, settings, work, [model])
    pair = leaky[model.id].measures, study.results[model.id].measures
    accuracies = (each.confusion.accuracy if each.confusion else None for each in pair)
    return Leak(int(split.test[[*crossing]].sum()), pair[0].map, pair[1].map, *accuracies)
