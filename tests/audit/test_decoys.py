import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bovw_studio.checks.artifacts.hide_region import decoys

LABELS, SIDES = np.repeat([0, 1, 2], 10), np.zeros(30, np.int64)


@given(st.sets(st.integers(0, 29)))
def test_every_category_gets_as_many_patches_as_the_one_with_most(painted):
    has_patch = np.isin(np.arange(30), [*painted])
    most = np.bincount(LABELS, has_patch).max()
    has_patch[decoys(has_patch, LABELS, SIDES, np.random.default_rng(0))] = True
    assert np.bincount(LABELS, has_patch).tolist() == [most] * 3
