"""Binary linear models by Newton's method: logistic regression and the squared-hinge SVM.

The objective is liblinear's: ‖w‖²/2 + C · Σ loss(y · w·x), with the bias as the weight of a constant
feature. Each C starts from the solution before it, and so takes only a few steps. liblinear cannot
start warm, and on two threads it was no faster than on one.
"""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal

import numpy as np

from bovw_studio.arrays import Bools, Doubles, Floats
from bovw_studio.work.kernels import fast_kernel

Loss = Literal["log", "squared_hinge"]

_MAX_STEPS = 50
_TOLERANCE = 1e-7
"""The search ends once a step promises a fall of less than this share of the objective."""


def fit_linear(
    vectors: Floats, positive: Bools, loss: Loss, costs: Iterable[float]
) -> Iterator[tuple[Doubles, float]]:
    """Yield the weights and the bias for each C. Centring keeps the penalty on the bias small."""
    centre = vectors.mean(axis=0, dtype=np.float64)
    signed = np.column_stack([vectors - centre, np.ones(len(vectors))])
    signed[~positive] *= -1
    # The solution lies in the span of the examples, which may be far smaller than the vocabulary.
    basis = None
    if signed.shape[1] > len(signed):
        basis, upper = np.linalg.qr(signed.T)
        signed = np.ascontiguousarray(upper.T)
    solution = np.zeros(signed.shape[1])
    for cost in costs:
        solution = _minimise(signed, loss, cost, solution)
        weights = solution if basis is None else basis @ solution
        yield weights[:-1], float(weights[-1] - centre @ weights[:-1])


def _minimise(signed: Doubles, loss: Loss, cost: float, weights: Doubles) -> Doubles:
    gradient, scaled = np.empty_like(weights), np.empty_like(signed)
    evaluate = partial(_evaluate, signed, loss == "log", float(cost), gradient, scaled)
    objective = evaluate(weights)
    for _ in range(_MAX_STEPS):
        hessian, step = scaled.T @ scaled, gradient.copy()
        hessian.flat[:: len(hessian) + 1] += 1
        solve_small(hessian, step)
        promised = (gradient * step).sum()
        if promised < _TOLERANCE * objective:
            return weights - step
        # Halve the step until it keeps some of its promise.
        while (tried := evaluate(weights - step)) > objective - promised / 100:
            step, promised = step / 2, promised / 2
        weights, objective = weights - step, tried
    return weights


@fast_kernel
def _evaluate(
    signed: Doubles, is_log: bool, cost: float, gradient: Doubles, scaled: Doubles, weights: Doubles
) -> float:
    """The objective. Fills in its gradient, and `scaled` so that its Hessian is I + scaledᵀscaled."""
    length = len(weights)
    objective = _dot(weights, weights, length) / 2
    for at in range(length):
        gradient[at] = weights[at]
    for row in range(len(signed)):
        margin = _dot(signed[row], weights, length)
        if is_log:
            doubt = 1 / (1 + math.exp(margin))
            loss = max(-margin, 0.0) + math.log1p(math.exp(-abs(margin)))
            slope, curvature = -doubt, doubt * (1 - doubt)
        else:
            shortfall = max(1 - margin, 0.0)
            loss, slope, curvature = shortfall * shortfall, -2 * shortfall, 2.0 * (shortfall > 0)
        objective += cost * loss
        root = math.sqrt(cost * curvature)
        for at in range(length):
            gradient[at] += cost * slope * signed[row, at]
            scaled[row, at] = root * signed[row, at]
    return objective


@fast_kernel
def solve_small(system: Doubles, values: Doubles) -> None:
    """Solve a positive definite system in place by Cholesky, leaving the solution in `values`."""
    for row in range(len(system)):
        own = system[row]
        for column in range(row):
            own[column] = (own[column] - _dot(own, system[column], column)) / system[column, column]
        own[row] = np.sqrt(own[row] - _dot(own, own, row))
        values[row] = (values[row] - _dot(own, values, row)) / own[row]
    for row in range(len(system) - 1, -1, -1):
        values[row] /= system[row, row]
        for column in range(row):
            values[column] -= values[row] * system[row, column]


@fast_kernel
def _dot(left: Doubles, right: Doubles, length: int) -> float:
    """The _dot product of the first `length` entries."""
    total = 0.0
    for at in range(length):
        total += left[at] * right[at]
    return total
