import numpy as np
import pytest

from bovw_studio.models.linear import solve_small
from bovw_studio.models.multiclass import solve_large
from bovw_studio.work.progress import Progress


def system_and_targets(size):
    random = np.random.default_rng(size)
    vectors = random.normal(size=(size, 30))
    return vectors @ vectors.T + np.eye(size), random.normal(size=(size, 3))


@pytest.mark.parametrize("size", [1, 2, 37])
def test_a_small_system_is_solved_as_lapack_solves_it(size):
    system, targets = system_and_targets(size)
    values = targets[:, 0].copy()
    solve_small(system.copy(), values)
    np.testing.assert_allclose(values, np.linalg.solve(system, targets[:, 0]))


@pytest.mark.parametrize("size", [1, 192, 450])
def test_a_large_system_is_solved_as_lapack_solves_it(size):
    system, targets = system_and_targets(size)
    found = solve_large(system.astype(np.float32), targets.astype(np.float32), Progress())
    np.testing.assert_allclose(found, np.linalg.solve(system, targets), atol=1e-3)
