"""Solving positive definite systems where NumPy's solver will not do.

The small ones are solved inside a kernel. For a large one, `np.linalg.solve` takes three times as
long, since it works in double precision and ignores symmetry, and it cannot be cancelled.
"""

import numpy as np

from bovw_studio.arrays import Doubles, Floats
from bovw_studio.work.kernels import fast_kernel
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import slices

_BLOCK = 192


@fast_kernel
def solve_small(system: Doubles, values: Doubles) -> None:
    """Turn the right-hand side into the solution, and the system into its factor."""
    for row in range(len(system)):
        own = system[row]
        for column in range(row):
            own[column] = (own[column] - dot(own, system[column], column)) / system[column, column]
        own[row] = np.sqrt(own[row] - dot(own, own, row))
        values[row] = (values[row] - dot(own, values, row)) / own[row]
    for row in range(len(system) - 1, -1, -1):
        values[row] /= system[row, row]
        for column in range(row):
            values[column] -= values[row] * system[row, column]


@fast_kernel
def dot(left: Doubles, right: Doubles, length: int) -> float:
    """The dot product of the first `length` entries."""
    total = 0.0
    for at in range(length):
        total += left[at] * right[at]
    return total


def solve_large(system: Floats, targets: Floats, progress: Progress) -> Floats:
    """The solution for each column of `targets`, by blocks. It overwrites the system."""
    blocks, solution, inverses = slices(len(system), _BLOCK), targets.copy(), []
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
