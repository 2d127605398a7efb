"""What a classifier is given to learn."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from bovw_studio.arrays import Array, Floats, Ints
from bovw_studio.models.scorers import Scorer
from bovw_studio.work.workers import Work

Parameters: TypeAlias = dict[str, float]
Grid: TypeAlias = Sequence[Parameters]


@dataclass(frozen=True, eq=False)
class Problem:
    """Training vectors, (images, dimensions), with their labels and cross-validation folds."""

    vectors: Floats
    labels: Array
    """True for positives in a binary problem, and category numbers in a multi-class one."""
    folds: Ints
    seed: int
    work: Work
    weights: Floats | None = None
    """Each image's weight within its category, in a multi-class problem. None weighs all alike."""
    _tables: dict[str, Array] = field(default_factory=dict, repr=False)

    @property
    def is_binary(self) -> bool:
        return self.labels.dtype == bool

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    def table(self, name: str, compute: Callable[[Floats], Array], rows: Ints) -> Array:
        """The part for `rows` of a table over all pairs of vectors, computed once for all folds."""
        if name not in self._tables:
            self._tables[name] = compute(self.vectors)
        return self._tables[name].take(rows, axis=0).take(rows, axis=1)

    def weights_of(self, rows: Ints) -> Floats:
        return np.ones(len(rows), np.float32) if self.weights is None else self.weights[rows]

    def one_hot(self, rows: Ints) -> Floats:
        return np.eye(self.classes, dtype=np.float32)[self.labels[rows]]


Fitter: TypeAlias = Callable[[Problem, Ints, Grid], Iterable[Scorer]]
"""Fits the given rows, and gives a scorer for each point of the grid, sharing what work it can."""
