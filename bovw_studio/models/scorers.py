"""Fitted classifiers as plain arrays: the one path by which any image is ever scored.

`score` takes vectors, (n, dimensions), and the study's `examples`, whose rows the kernel and
neighbour scorers refer to. A binary scorer returns (n,), with its decision boundary at 0.
A multi-class one returns (n, categories). `check` refuses a scorer that does not fit a study.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import logsumexp

from bovw_studio.arrays import Array, Bools, Doubles, Floats, Ints, require, within
from bovw_studio.models.distances import Metric, distances
from bovw_studio.models.trees import LEAF
from bovw_studio.work.kernels import kernel


@dataclass(frozen=True, eq=False)
class Linear:
    """A scorer that takes a weighted sum of the features, and adds a bias."""

    tag: ClassVar[str] = "linear"

    weights: Array
    """(dimensions,), or (dimensions, categories)."""
    bias: Doubles

    def score(self, vectors: Floats, examples: Floats) -> Doubles:
        return vectors @ self.weights + self.bias

    def check(self, dimensions: int, examples: int, outputs: tuple[int, ...]) -> None:
        require(self.weights.shape == (dimensions, *outputs), "weights")
        require(self.bias.shape == (outputs or (1,)), "bias")


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A Gaussian naive Bayes scorer with equal priors, which gives log-odds against the rest."""

    tag: ClassVar[str] = "gaussian"

    means: Doubles
    """(categories, dimensions), as are the variances."""
    variances: Doubles

    def score(self, vectors: Floats, examples: Floats) -> Doubles:
        x, precisions = vectors.astype(np.float64), 1 / self.variances
        squares = x**2 @ precisions.T - 2 * x @ (self.means * precisions).T
        constants = (self.means**2 * precisions + np.log(self.variances)).sum(axis=1)
        likelihoods = -(squares + constants) / 2
        # They can be so large that adding log 2 to a tied pair would change nothing.
        likelihoods -= likelihoods.max(axis=1, keepdims=True)
        # The rivals of any category but the best include the best, so subtracting is safe there.
        rows, best = np.arange(len(x)), likelihoods.argmax(axis=1)
        everyone = logsumexp(likelihoods, axis=1, keepdims=True)
        others = likelihoods.copy()
        others[rows, best] = -np.inf
        rivals = everyone + np.log1p(-np.exp(others - everyone))
        rivals[rows, best] = logsumexp(others, axis=1)
        return likelihoods - rivals

    def check(self, dimensions: int, examples: int, outputs: tuple[int, ...]) -> None:
        require(self.means.shape == self.variances.shape == (*outputs, dimensions), "Gaussians")
        require((self.variances > 0).all() and outputs, "Gaussians")


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """A kernel SVM: Σ coefficient · exp(−gamma · distance to a support vector) + bias."""

    tag: ClassVar[str] = "kernel_expansion"

    metric: Metric
    gamma: float
    rows: Ints
    coefficients: Doubles
    bias: float

    def score(self, vectors: Floats, examples: Floats) -> Doubles:
        table = distances(self.metric, vectors, examples[self.rows])
        table *= -self.gamma
        return np.exp(table, out=table) @ self.coefficients + self.bias

    def check(self, dimensions: int, examples: int, outputs: tuple[int, ...]) -> None:
        require(self.rows.shape == self.coefficients.shape and self.rows.ndim == 1, "support")
        require(within(self.rows, examples) and not outputs, "support")


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A k-nearest-neighbours scorer: the positives' share of votes by 1/distance, less a half."""

    tag: ClassVar[str] = "neighbours"

    k: int
    rows: Ints
    positive: Bools

    def score(self, vectors: Floats, examples: Floats) -> Doubles:
        table = distances("squared_euclidean", vectors, examples[self.rows])
        nearest = np.argpartition(table, self.k - 1, axis=1)[:, : self.k]
        # An example at no distance all but silences the others.
        votes = 1 / np.sqrt(np.take_along_axis(table, nearest, axis=1) + 1e-24)
        return (votes * self.positive[nearest]).sum(axis=1) / votes.sum(axis=1) - 0.5

    def check(self, dimensions: int, examples: int, outputs: tuple[int, ...]) -> None:
        require(self.rows.shape == self.positive.shape and self.rows.ndim == 1, "neighbours")
        require(within(self.rows, examples) and not outputs, "neighbours")
        require(0 < self.k <= len(self.rows), "number of neighbours")


@dataclass(frozen=True, eq=False)
class Trees:
    """An ensemble that sums its trees' weighted leaves. Its first three arrays are `Nodes`."""

    tag: ClassVar[str] = "trees"

    features: np.ndarray[tuple[int], np.dtype[np.int32]]
    values: Doubles
    lefts: np.ndarray[tuple[int], np.dtype[np.int32]]
    roots: Ints
    weights: Doubles
    importances: Doubles
    """Each feature's mean decrease in impurity. They sum to 1, unless no tree has a split."""

    def score(self, vectors: Floats, examples: Floats) -> Doubles:
        scores = np.zeros(len(vectors))
        vectors = np.ascontiguousarray(vectors)
        _descend(vectors, self.features, self.values, self.lefts, self.roots, self.weights, scores)
        return scores

    def check(self, dimensions: int, examples: int, outputs: tuple[int, ...]) -> None:
        nodes = len(self.features)
        require(self.features.shape == self.values.shape == self.lefts.shape == (nodes,), "trees")
        require(self.roots.shape == self.weights.shape == (len(self.roots),), "trees")
        require(self.importances.shape == (dimensions,) and not outputs, "importances")
        splits = np.flatnonzero(self.features != LEAF)
        require(within(self.roots, nodes) and within(self.features[splits], dimensions), "trees")
        # Children come after their parents, so every descent ends.
        require(within(self.lefts[splits], nodes - 1), "trees")
        require((self.lefts[splits] > splits).all(), "trees")


@kernel
def _descend(
    vectors: Floats,
    features: Array,
    values: Doubles,
    lefts: Array,
    roots: Ints,
    weights: Doubles,
    scores: Doubles,
) -> None:
    for row in range(len(vectors)):
        for tree in range(len(roots)):
            node = roots[tree]
            while features[node] != LEAF:
                node = lefts[node] + (vectors[row, features[node]] > values[node])
            scores[row] += weights[tree] * values[node]


Scorer = Linear | Gaussian | KernelExpansion | Neighbours | Trees
