"""How a model's accuracy changed from one study to another, on the test images that both have."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bools
from bovw_studio.datasets.identity import follow
from bovw_studio.evaluation.intervals import Interval, paired_interval
from bovw_studio.study.study import Study


@dataclass(frozen=True)
class AccuracyChange:
    """A model's accuracy per class in two studies, on test images whose label is the same in both."""

    model: str
    images: int
    before: float
    after: float
    interval: Interval
    """Of the change."""

    @property
    def is_worse(self) -> bool:
        return self.interval[1] < 0

    @property
    def figures(self) -> str:
        """Completes "The model's accuracy went"."""
        low, high = (100 * end for end in self.interval)
        return (
            f"from {self.before:.1%} to {self.after:.1%}, a change of "
            f"{100 * (self.after - self.before):+z.1f} points (95% interval {low:+z.1f} to {high:+z.1f})"
        )


def accuracy_changes(
    before: Study, after: Study, among: Bools | None = None
) -> dict[str, AccuracyChange]:
    """Compare each model that names the images in both studies, by its id.

    `among` chooses some of the earlier study's images. There is no change without shared test images.
    """
    moved, tested = follow(before.dataset.paths_by_digest, after.dataset), before.design.split.test
    pairs = []
    for row in np.flatnonzero(tested if among is None else tested & among).tolist():
        entry = before.dataset.entries[row]
        at = after.dataset.positions.get(moved.get((entry.digest, entry.path), ""))
        # A label that was corrected after a look at the model's answers flatters that model.
        is_alike = at is not None and after.dataset.entries[at].category == entry.category
        if is_alike and after.design.split.test[at]:
            pairs.append((row, at))
    if not pairs:
        return {}
    old, new = np.array(pairs).T
    labels, groups = after.dataset.labels[new], after.design.split.groups[new]
    weights = 1 / np.bincount(labels)[labels] / len(np.unique(labels))
    truth, changes = np.array(after.categories)[labels], {}
    for model in (name for name in after.accuracies if name in before.accuracies):
        was, now = (
            np.array(study.categories)[study.results[model].labels(rows)] == truth
            for study, rows in ((before, old), (after, new))
        )
        interval = paired_interval(now.astype(float) - was, weights, groups)
        changes[model] = AccuracyChange(
            model, len(pairs), float(weights @ was), float(weights @ now), interval
        )
    return changes
