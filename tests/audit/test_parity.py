import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bovw_studio.audit.parity import WHOLE, decoys, even_softening
from bovw_studio.datasets.retouches import Crop

LABELS, SIDES = np.repeat([0, 1, 2], 10), np.zeros(30, np.int64)
margins = st.floats(0, 0.3)
crops = st.builds(lambda a, b, c, d: Crop(a, 1 - b, c, 1 - d), margins, margins, margins, margins)


@given(st.dictionaries(st.integers(0, 29), crops))
def test_every_category_is_softened_alike_and_each_image_at_least_by_its_own_crop(needed):
    found = even_softening(needed, LABELS, SIDES, 0)
    own = [needed.get(row, WHOLE) for row in range(30)]
    heights = [crop.bottom - crop.top for crop in own]
    for row, step in found.items():
        assert step.height == 1 or step.height < heights[row]
        heights[row] = min(heights[row], step.height)
    ranked = np.sort(np.reshape(heights, (3, 10)))
    np.testing.assert_allclose(ranked, ranked[[0, 0, 0]], atol=1e-9)


@given(st.sets(st.integers(0, 29)))
def test_every_category_gets_as_many_patches_as_the_one_with_most(painted):
    has_patch = np.isin(np.arange(30), [*painted])
    most = np.bincount(LABELS, has_patch).max()
    has_patch[decoys(has_patch, LABELS, SIDES, np.random.default_rng(0))] = True
    assert np.bincount(LABELS, has_patch).tolist() == [most] * 3
