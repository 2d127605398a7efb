"""Distances between every row of one matrix and every row of another."""

from typing import Literal

import numpy as np

from bovw_studio.arrays import Doubles, Floats
from bovw_studio.work.kernels import fast_kernel

Metric = Literal["squared_euclidean", "chi2"]


def distances(metric: Metric, left: Floats, right: Floats) -> Doubles:
    """Return the (left rows, right rows) table of squared Euclidean or χ² distances."""
    if metric == "chi2":
        table = np.empty((len(left), len(right)))
        _fill_chi2(np.ascontiguousarray(left), np.ascontiguousarray(right), table)
        return table
    # In doubles, since close vectors lose most of their digits to the subtraction.
    a, b = left.astype(np.float64), right.astype(np.float64)
    table = (-2 * a) @ b.T
    table += np.einsum("ij,ij->i", a, a)[:, None]
    table += np.einsum("ij,ij->i", b, b)
    return np.maximum(table, 0, out=table)


@fast_kernel
def _fill_chi2(left: Floats, right: Floats, table: Doubles) -> None:
    """Σ (x − y)² / (x + y), where a word that neither has adds nothing."""
    for row in range(len(left)):
        for column in range(len(right)):
            distance = np.float32(0)
            for word in range(left.shape[1]):
                x, y = left[row, word], right[column, word]
                distance += (x - y) * (x - y) / (x + y + np.float32(1e-30))
            table[row, column] = distance
