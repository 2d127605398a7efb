"""Fitting the paper's eight classifiers, each for one category against its negatives."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np

from bovw_studio.arrays import Doubles, Floats, Ints
from bovw_studio.models.distances import Metric, distances
from bovw_studio.models.ensembles import fit_adaboost, fit_forest
from bovw_studio.models.linear import Loss, fit_linear
from bovw_studio.models.problem import Grid, Parameters, Problem
from bovw_studio.models.scorers import KernelExpansion, Linear, Neighbours, Trees
from bovw_studio.models.svm import fit_svms
from bovw_studio.models.trees import presort


def naive_bayes(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Linear]:
    """Equal priors: against a histogram that sums to 1, any others would decide every image."""
    positive, vectors = problem.labels[rows], problem.vectors[rows].astype(np.float64)
    sums = np.array([vectors[~positive].sum(axis=0), vectors[positive].sum(axis=0)])
    for point in grid:
        smoothed = sums + point["α"]
        against, in_favour = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
        yield Linear(in_favour - against, np.zeros(1))


def nearest_neighbours(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Neighbours]:
    for point in grid:
        yield Neighbours(min(int(point["k"]), len(rows)), rows, problem.labels[rows])


def logistic_regression(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Linear]:
    return _linear("log", problem, rows, grid)


def linear_svm(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Linear]:
    return _linear("squared_hinge", problem, rows, grid)


def rbf_svm(problem: Problem, rows: Ints, grid: Grid) -> Iterator[KernelExpansion]:
    table = _distances(problem, "squared_euclidean", rows)
    for gamma, points in groupby(grid, itemgetter("γ")):
        yield from _kernel_svms(problem, rows, "squared_euclidean", table, gamma, points)


def chi2_svm(problem: Problem, rows: Ints, grid: Grid) -> Iterator[KernelExpansion]:
    """The kernel's width is the mean χ² distance between the training images (Zhang et al.)."""
    table = _distances(problem, "chi2", rows)
    gamma = 1 / (float(table.sum()) / (len(rows) * (len(rows) - 1)) or 1)
    return _kernel_svms(problem, rows, "chi2", table, gamma, grid)


def random_forest(problem: Problem, rows: Ints, grid: Grid) -> list[Trees]:
    examples = presort(problem.vectors[rows], problem.labels[rows])
    sizes = [int(point["trees"]) for point in grid]
    return fit_forest(examples, sizes, problem.seed, problem.work.progress)


def adaboost(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Trees]:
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
    return problem.table(metric, partial(_among, metric), rows)


def _among(metric: Metric, vectors: Floats) -> Doubles:
    return distances(metric, vectors, vectors)
