"""Binary linear models by Newton's method: logistic regression and the squared-hinge SVM.

The objective is liblinear's: ‖w‖²/2 + C · Σ loss(y · w·x), with the bias as the weight of a constant
feature. Each C starts from the solution before it, and so takes only a few steps. liblinear cannot
start warm, and on two threads it was no faster than on one.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.special import expit

from bovw_studio.arrays import Bools, Doubles, Floats
from bovw_studio.models.cholesky import solve_small

Loss = Callable[[Doubles], tuple[Doubles, Doubles, Doubles]]
"""For each margin, the loss and its first and second derivatives."""

_MAX_STEPS = 50
_TOLERANCE = 1e-7
"""Of the fall that a step promises, as a share of the objective."""


def log_loss(margins: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    doubts = expit(-margins)
    return np.logaddexp(0, -margins), -doubts, doubts * (1 - doubts)


def squared_hinge(margins: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    shortfalls = np.maximum(1 - margins, 0)
    return shortfalls**2, -2 * shortfalls, np.where(shortfalls > 0, 2.0, 0.0)


def fit_linear(
    vectors: Floats, positive: Bools, loss: Loss, costs: Iterable[float]
) -> Iterator[tuple[Doubles, float]]:
    """The weights and the bias for each C. Centring keeps the penalty on the bias small."""
    centre = vectors.mean(axis=0, dtype=np.float64)
    signed = np.column_stack([vectors - centre, np.ones(len(vectors))])
    signed[~positive] *= -1
    # The solution lies in the span of the examples, which may be far smaller than the vocabulary.
    basis = None
    if signed.shape[1] > len(signed):
        basis, upper = np.linalg.qr(signed.T)
        signed = upper.T
    solution = np.zeros(signed.shape[1])
    for cost in costs:
        solution = _minimise(signed, loss, cost, solution)
        weights = solution if basis is None else basis @ solution
        yield weights[:-1], float(weights[-1] - centre @ weights[:-1])


def _minimise(signed: Doubles, loss: Loss, cost: float, weights: Doubles) -> Doubles:
    def evaluate(weights: Doubles) -> tuple[float, Doubles, Doubles]:
        losses, slopes, curvatures = loss(signed @ weights)
        return weights @ weights / 2 + cost * losses.sum(), slopes, curvatures

    objective, slopes, curvatures = evaluate(weights)
    for _ in range(_MAX_STEPS):
        gradient = weights + cost * (slopes @ signed)
        scaled = signed * np.sqrt(cost * curvatures)[:, None]
        hessian, step = scaled.T @ scaled, gradient.copy()
        hessian.flat[:: len(hessian) + 1] += 1
        solve_small(hessian, step)
        promised = gradient @ step
        if promised < _TOLERANCE * objective:
            return weights - step
        # Halve the step until it keeps some of its promise.
        while (tried := evaluate(weights - step))[0] > objective - promised / 100:
            step, promised = step / 2, promised / 2
        weights, (objective, slopes, curvatures) = weights - step, tried
    return weights
