"""Fitting the models that name an image's category outright."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bovw_studio.arrays import Floats, Ints
from bovw_studio.models.problem import Grid, Parameters, Problem
from bovw_studio.models.scorers import Gaussian, Linear
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, slices

_GRAM_BLOCK = 512
_CHOLESKY_BLOCK = 192


def least_squares(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Linear]:
    """Fit ridge regression on one-hot targets, with every category weighing the same.

    A pyramid has far more dimensions than a study has images, so this solves the dual: one
    factorisation serves all categories.
    """
    gram = problem.table("gram", partial(_gram, problem.work), rows)
    gram += 1  # A constant feature, whose weight is the bias.
    targets = problem.one_hot(rows)
    weights = _balancing(problem, rows)

    def solve(point: Parameters) -> Linear:
        system = gram.copy()
        system[np.diag_indices(len(rows))] += point["λ"] / weights
        dual = np.zeros((len(problem.vectors), targets.shape[1]), np.float32)
        dual[rows] = solve_large(system, targets, problem.work.progress)
        return Linear(problem.vectors.T @ dual, dual.sum(axis=0, dtype=np.float64))

    return problem.work.spread(solve, grid)


def ridge(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Linear]:
    """Fit the model of `least_squares` in the primal, for few dimensions and many images."""
    vectors, weights = problem.vectors[rows], _balancing(problem, rows).astype(np.float32)
    targets = problem.one_hot(rows)
    centre, base_rates = (weights @ each / weights.sum() for each in (vectors, targets))
    vectors -= centre
    weighted = vectors.T * weights
    spreads, axes = np.linalg.eigh((weighted @ vectors).astype(np.float64))
    moments = axes.T @ (weighted @ targets)
    for point in grid:
        solution = axes @ (moments / (spreads.clip(min=0) + point["λ"])[:, None])
        yield Linear(solution.astype(np.float32), base_rates - centre @ solution)


def _balancing(problem: Problem, rows: Ints) -> Floats:
    """A weight for each image, with which every category weighs as much as the median one."""
    labels, weights = problem.labels[rows], problem.weights_of(rows)
    sizes = np.bincount(labels, weights).astype(np.float32)
    return np.median(sizes[sizes > 0]) / sizes[labels] * weights


def gaussian_naive_bayes(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Gaussian]:
    """Fit scikit-learn's GaussianNB. Smoothing adds that share of the largest variance to each."""
    from sklearn.naive_bayes import GaussianNB  # It takes a second to import.

    vectors = problem.vectors[rows]
    weights = None if problem.weights is None else problem.weights[rows]
    model = GaussianNB(var_smoothing=0).fit(vectors, problem.labels[rows], weights)
    largest = float(vectors.var(axis=0, dtype=np.float64).max()) or 1.0
    # A category that this fold lacks gets a Gaussian far from every image.
    shape = (problem.classes, vectors.shape[1])
    means, variances = np.full(shape, -1.0), np.zeros(shape)
    means[model.classes_], variances[model.classes_] = model.theta_, model.var_
    for point in grid:
        yield Gaussian(means, variances + point["smoothing"] * largest)


def _gram(work: Work, vectors: Floats) -> Floats:
    gram = np.empty((len(vectors),) * 2, np.float32)
    blocks = slices(len(vectors), _GRAM_BLOCK)
    pairs = [(a, b) for at, a in enumerate(blocks) for b in blocks[: at + 1]]
    products = work.spread(lambda pair: vectors[pair[0]] @ vectors[pair[1]].T, pairs)
    for (a, b), product in zip(pairs, products, strict=True):
        gram[a, b], gram[b, a] = product, product.T
    return gram


def solve_large(system: Floats, targets: Floats, progress: Progress) -> Floats:
    """Solve a positive definite system by a blocked Cholesky factorisation, which overwrites it.

    `np.linalg.solve` takes three times as long, since it works in double precision and ignores
    symmetry, and it cannot be cancelled.
    """
    blocks, solution, inverses = slices(len(system), _CHOLESKY_BLOCK), targets.copy(), []
    for block in blocks:
        progress.check()
        done, below = slice(block.start), slice(block.start, None)
        panel = system[below, block] - system[below, done] @ system[block, done].T
        inverses.append(np.linalg.inv(np.linalg.cholesky(panel[: block.stop - block.start])))
        system[below, block] = panel @ inverses[-1].T
        solution[block] = inverses[-1] @ (solution[block] - system[block, done] @ solution[done])
    for block, inverse in zip(blocks[::-1], inverses[::-1], strict=True):
        done = slice(block.stop, None)
        solution[block] = inverse.T @ (solution[block] - system[done, block].T @ solution[done])
    return solution
