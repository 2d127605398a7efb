"""One L2-penalised logistic regression per category, all solved together.

For each category the objective is the summed log-loss plus λ‖w‖²/2, with the bias unpenalised.
The problems share their data, so one L-BFGS run serves them all, at one pass over it per step.
Pixels are strongly correlated, which would slow L-BFGS to a crawl. So it works in coordinates that
whiten a stand-in for the Hessian, curvature · XᵀX + λI, and starts each λ from the last solution.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.optimize import minimize

from bovw_studio.arrays import Doubles, Floats, Ints
from bovw_studio.models.problem import Grid, Problem
from bovw_studio.models.scorers import Linear
from bovw_studio.work.workers import Work, slices

_STOPPING = {"maxiter": 150, "ftol": 1e-7}
_CURVATURE = 0.02
"""A typical p(1 − p) near the solution."""
_CHUNK = 5_000


Chunk = tuple[Floats, Floats, Floats]
"""Some images' vectors, their targets, and their weights in the loss."""


def logistic_sweep(problem: Problem, rows: Ints, grid: Grid) -> Iterator[Linear]:
    """Fit all categories for each λ of the grid, which should run from the strongest down."""
    vectors, targets = problem.vectors[rows], problem.one_hot(rows)
    # With centred pixels the bias is independent of the weights.
    centre = vectors.mean(axis=0, dtype=np.float64)
    vectors -= centre.astype(np.float32)
    shares = problem.weights_of(rows)[:, None]
    chunks = [(vectors[at], targets[at], shares[at]) for at in slices(len(rows), _CHUNK)]
    moments = sum(problem.work.spread(lambda chunk: chunk[0].T @ chunk[0], chunks), np.zeros(1))
    spreads, axes = np.linalg.eigh(moments)
    # Weights along those axes, then the bias.
    solution = np.zeros((len(axes) + 1, targets.shape[1]))
    for point in grid:
        penalties = np.append(np.full(len(axes), point["λ"]), 0)[:, None]
        hessian = _CURVATURE * np.append(np.maximum(spreads, 0), len(rows))[:, None] + penalties
        scales = 1 / np.sqrt(hessian)
        data = chunks, axes.astype(np.float32), scales, penalties, problem.work
        start = (solution / scales).ravel()
        found = minimize(_objective, start, data, method="L-BFGS-B", jac=True, options=_STOPPING)
        solution = found.x.reshape(solution.shape) * scales
        weights = axes @ solution[:-1]
        yield Linear(weights.astype(np.float32), solution[-1] - centre @ weights)


def _objective(
    whitened: Doubles,
    chunks: list[Chunk],
    axes: Floats,
    scales: Doubles,
    penalties: Doubles,
    work: Work,
) -> tuple[float, Doubles]:
    solution = whitened.reshape(len(scales), -1) * scales
    weights, bias = axes @ solution[:-1].astype(np.float32), solution[-1].astype(np.float32)
    losses, gradients = zip(*work.spread(partial(_log_loss, weights, bias), chunks), strict=True)
    gradient = np.array(gradients, np.float64).sum(axis=0)
    gradient[:-1] = axes.T @ gradient[:-1].astype(np.float32)
    loss = sum(losses) + float((penalties * solution**2).sum()) / 2
    return loss, ((gradient + penalties * solution) * scales).ravel()


def _log_loss(weights: Floats, bias: Floats, chunk: Chunk) -> tuple[float, Floats]:
    vectors, targets, shares = chunk
    logits = vectors @ weights + bias
    # Clipped, since numbers too small for a float's exponent slow the next product tenfold.
    odds = np.exp(-np.minimum(np.abs(logits), 30))
    losses = shares * (np.log1p(odds) + np.maximum(logits, 0) - targets * logits)
    errors = shares * (np.where(logits > 0, 1, odds) / (1 + odds) - targets)
    gradient = np.vstack([(errors.T @ vectors).T, errors.sum(axis=0)])
    return float(losses.sum(dtype=np.float64)), gradient
