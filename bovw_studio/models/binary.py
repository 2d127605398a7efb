"""Fitting the paper's eight classifiers, each for one category against its negatives.

Each is a `Fitter`. For AdaBoost and the forest, one fit serves every number of trees in the grid,
since a smaller ensemble is the first trees of a larger one.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from bovw_studio.arrays import Array, Doubles, Ints
from bovw_studio.models.distances import Metric, distances
from bovw_studio.models.linear import Loss, fit_linear
from bovw_studio.models.problem import Grid, Parameters, Problem
from bovw_studio.models.scorers import KernelExpansion, Linear, Neighbours, Trees
from bovw_studio.models.svm import fit_svms
from bovw_studio.models.trees import LEAF, Examples, Nodes, boost, grow_forest, presort
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import slices

_TREES_BETWEEN_CHECKS = 25


def naive_bayes(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Linear]:
    """Fit multinomial naive Bayes. Any but equal priors would outweigh a histogram of sum 1."""
    positive, vectors = problem.labels[rows], problem.vectors[rows].astype(np.float64)
    sums = np.array([vectors[~positive].sum(axis=0), vectors[positive].sum(axis=0)])
    for point in grid:
        smoothed = sums + point["α"]
        against, in_favour = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
        yield Linear(in_favour - against, np.zeros(1))


def nearest_neighbours(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Neighbours]:
    """Give a k-nearest-neighbours scorer for each k, which refers to the training rows."""
    for point in grid:
        yield Neighbours(min(int(point["k"]), len(rows)), rows, problem.labels[rows])


def logistic_regression(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Linear]:
    """Fit an L2-penalised logistic regression for each C."""
    return _linear("log", problem, rows, grid)


def linear_svm(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Linear]:
    """Fit a linear SVM with the squared hinge loss for each C."""
    return _linear("squared_hinge", problem, rows, grid)


def rbf_svm(problem: Problem, rows: Ints, grid: Grid) -> Iterator[KernelExpansion]:
    """Fit an SVM with the kernel exp(−γ‖x − y‖²) for each γ and C."""
    table = _distances(problem, "squared_euclidean", rows)
    for gamma, points in groupby(grid, itemgetter("γ")):
        yield from _kernel_svms(problem, rows, "squared_euclidean", table, gamma, points)


def chi2_svm(problem: Problem, rows: Ints, grid: Grid) -> Iterator[KernelExpansion]:
    """Fit an SVM for each C, whose kernel is as wide as the mean χ² distance (Zhang et al.)."""
    table = _distances(problem, "chi2", rows)
    gamma = 1 / (float(table.sum()) / (len(rows) * (len(rows) - 1)) or 1)
    return _kernel_svms(problem, rows, "chi2", table, gamma, grid)


def random_forest(problem: Problem, rows: Ints, grid: Grid) -> list[Trees]:
    """Fit a random forest of full trees for each number of trees."""
    examples = presort(problem.vectors[rows], problem.labels[rows])
    sizes = [int(point["trees"]) for point in grid]
    return fit_forest(examples, sizes, problem.seed, problem.work.progress)


def adaboost(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Trees]:
    """Fit discrete AdaBoost (SAMME) for each depth and number of trees."""
    examples = presort(problem.vectors[rows], problem.labels[rows])
    for depth, points in groupby(grid, itemgetter("depth")):
        sizes = [int(point["trees"]) for point in points]
        yield from fit_adaboost(examples, sizes, int(depth), problem.seed, problem.work.progress)


def _linear(loss: Loss, problem: Problem, rows: Ints, grid: Grid) -> Iterator[Linear]:
    costs = [point["C"] for point in grid]
    for weights, bias in fit_linear(problem.vectors[rows], problem.labels[rows], loss, costs):
        yield Linear(weights, np.array([bias]))


def _kernel_svms(
    problem: Problem,
    rows: Ints,
    metric: Metric,
    table: Doubles,
    gamma: float,
    points: Iterable[Parameters],
) -> Iterator[KernelExpansion]:
    costs = [point["C"] for point in points]
    for coefficients, bias in fit_svms(np.exp(-gamma * table), problem.labels[rows], costs):
        support = coefficients != 0
        yield KernelExpansion(metric, gamma, rows[support], coefficients[support], bias)


def _distances(problem: Problem, metric: Metric, rows: Ints) -> Doubles:
    return problem.table(metric, lambda vectors: distances(metric, vectors, vectors), rows)


def fit_adaboost(
    examples: Examples, sizes: list[int], depth: int, seed: int, progress: Progress
) -> list[Trees]:
    """Return a booster of each size in `sizes`, whose score is its weighted vote in [−1, 1]."""
    count, dimensions = examples.vectors.shape
    most = max(sizes)
    nodes, roots = _empty_nodes(most * 2 ** (depth + 1)), np.zeros(most + 1, np.int64)
    decreases, votes = np.zeros((most, dimensions)), np.zeros(most)
    weights, state = np.full(count, 1 / count), _random_state(seed)
    for batch in slices(most, _TREES_BETWEEN_CHECKS):
        progress.check()
        ahead = roots[batch.start :]
        done = boost(examples, weights, depth, state, nodes, ahead, decreases[batch], votes[batch])
        if batch.start + done < batch.stop:
            most = batch.start + done + 1
            break
    leaves = nodes.features == LEAF
    nodes.values[leaves] = np.where(nodes.values[leaves] > 0.5, 1, -1)
    return [_first_trees(min(size, most), nodes, roots, votes, decreases) for size in sizes]


def fit_forest(examples: Examples, sizes: list[int], seed: int, progress: Progress) -> list[Trees]:
    """Return a forest of each size in `sizes`, whose score is its mean probability less a half."""
    count, dimensions = examples.vectors.shape
    most = max(sizes)
    nodes, roots = _empty_nodes(most * 2 * count), np.zeros(most + 1, np.int64)
    decreases, state = np.zeros((most, dimensions)), _random_state(seed)
    for batch in slices(most, _TREES_BETWEEN_CHECKS):
        progress.check()
        ahead = roots[batch.start :]
        grow_forest(examples, math.isqrt(dimensions), state, nodes, ahead, decreases[batch])
    nodes.values[: roots[-1]][nodes.features[: roots[-1]] == LEAF] -= 0.5
    return [_first_trees(size, nodes, roots, np.ones(most), decreases) for size in sizes]


def _random_state(seed: int) -> Array:
    return np.random.default_rng(seed).integers(2**63, size=1, dtype=np.uint64)


def _first_trees(size: int, nodes: Nodes, roots: Ints, votes: Doubles, decreases: Doubles) -> Trees:
    shares = _normalised(votes[:size])
    importances = _normalised(shares @ _normalised(decreases[:size]))
    features, values, lefts = Nodes(*(array[: roots[size]].copy() for array in nodes))
    return Trees(features, values, lefts, roots[:size].copy(), shares, importances)


def _normalised(values: Doubles) -> Doubles:
    sums = values.sum(axis=-1, keepdims=True)
    return values / np.where(sums > 0, sums, 1)


def _empty_nodes(count: int) -> Nodes:
    return Nodes(np.zeros(count, np.int32), np.zeros(count), np.zeros(count, np.int32))
