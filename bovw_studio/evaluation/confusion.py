"""Which category a multi-class model takes for which."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Doubles, Ints, require


@dataclass(frozen=True, eq=False)
class Confusion:
    """A confusion matrix, which counts images by their true and their predicted category."""

    counts: Ints
    """(true category, predicted category)"""

    def __post_init__(self) -> None:
        require(self.counts.shape == (len(self.counts),) * 2 and self.counts.any(), "confusion")

    @staticmethod
    def of(labels: Ints, predicted: Ints, categories: int) -> "Confusion":
        counts = np.bincount(labels * categories + predicted, minlength=categories**2)
        return Confusion(counts.reshape(categories, categories))

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts) / self.counts.sum())

    @property
    def shares(self) -> Doubles:
        """Each row as shares of its category. The diagonal is the accuracy per class."""
        return self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)

    @property
    def mean_class_accuracy(self) -> float:
        return float(np.diag(self.shares)[self.counts.any(axis=1)].mean())

    def confused_pairs(self, most: int) -> list[tuple[int, int, int]]:
        """List (category, category, mistakes in both directions), the most confused pair first."""
        mistakes = np.triu(self.counts + self.counts.T, 1)
        worst = np.argsort(-mistakes, axis=None, kind="stable")[:most]
        pairs = (divmod(int(cell), len(mistakes)) for cell in worst)
        return [(a, b, int(mistakes[a, b])) for a, b in pairs if mistakes[a, b]]
