"""The dual problem of a support vector machine, by sequential minimal optimisation.

This is libsvm's method (Fan, Chen and Lin, 2005). A study makes thousands of fits of a fraction of
a millisecond, and scikit-learn's checks around each cost four times that, with the GIL held.

With β a coefficient per example, signed by its class, maximise y·β − βᵀKβ/2, where Σβ = 0 and each
|β| ≤ C. The gradient is y − Kβ. Each step moves weight from one example to another, and so keeps
the sum. At the optimum, every β strictly inside its bounds has the same gradient: the bias.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from bovw_studio.arrays import Bools, Doubles
from bovw_studio.work.kernels import kernel

TOLERANCE = 1e-3
MAX_STEPS = 50_000
"""A fit cannot be cancelled, so none may take long."""


def fit_svms(
    table: Doubles, positive: Bools, costs: Iterable[float]
) -> Iterator[tuple[Doubles, float]]:
    """Yield the dual coefficients and the bias for each C, given the kernel between all examples.

    The costs must rise: each fit starts from the one before.
    """
    coefficients, gradient = np.zeros(len(table)), np.where(positive, 1.0, -1.0)
    curvatures = table.diagonal().copy()
    for cost in costs:
        highest = cost * positive.astype(np.float64)
        lowest = highest - cost
        bias = _optimise(table, curvatures, lowest, highest, coefficients, gradient)
        free = (lowest < coefficients) & (coefficients < highest)
        yield coefficients.copy(), float(gradient[free].mean()) if free.any() else bias


@kernel
def _optimise(
    table: Doubles,
    diagonal: Doubles,
    lowest: Doubles,
    highest: Doubles,
    coefficients: Doubles,
    gradient: Doubles,
) -> float:
    """Returns the middle of the range that the bias may lie in."""
    top = bottom = 0.0
    for _ in range(MAX_STEPS):
        up, top = 0, -np.inf
        for at in range(len(gradient)):
            if gradient[at] > top and coefficients[at] < highest[at]:
                up, top = at, gradient[at]
        # Its partner is the one whose step, taken without bounds, would gain the most.
        down, bottom, best_gain, step = 0, np.inf, 0.0, 0.0
        for at in range(len(gradient)):
            if coefficients[at] > lowest[at]:
                bottom = min(bottom, gradient[at])
                gap = max(top - gradient[at], 0.0)
                curvature = max(diagonal[up] + diagonal[at] - 2 * table[up, at], 1e-12)
                if gap * gap > best_gain * curvature:
                    down, best_gain, step = at, gap * gap / curvature, gap / curvature
        if top - bottom < TOLERANCE:
            break
        room_up, room_down = highest[up] - coefficients[up], coefficients[down] - lowest[down]
        step = min(step, min(room_up, room_down))
        # A bound is set, not summed to, so that it is met exactly.
        coefficients[up] = highest[up] if step == room_up else coefficients[up] + step
        coefficients[down] = lowest[down] if step == room_down else coefficients[down] - step
        for at in range(len(gradient)):
            gradient[at] -= step * (table[up, at] - table[down, at])
    return (top + bottom) / 2
