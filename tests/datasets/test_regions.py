import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from bovw_studio.datasets.regions import Region


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20)))
def test_a_small_mask_comes_back_unchanged(mask):
    assert np.array_equal(Region.of(mask).mask(*mask.shape), mask)


@pytest.mark.parametrize("shape", [(20, 30), (500, 40), (900, 1300)])
def test_a_thin_frame_survives_any_stretch(shape):
    region = Region.of(np.pad(np.zeros((2000, 3000), bool), 1, constant_values=True))
    mask = region.mask(*shape)
    assert mask.shape == shape
    assert mask[[0, -1]].all()
    assert mask[:, [0, -1]].all()
    assert not mask[5:-5, 5:-5].any()
    assert region.packed.nbytes < 200


def test_a_damaged_region_is_refused():
    packed = Region.of(np.ones((4, 4), bool)).packed
    with pytest.raises(ValueError, match="region"):
        Region(40, 40, packed).mask(10, 10)
