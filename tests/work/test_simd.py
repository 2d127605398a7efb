import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from bovw_studio.work.simd import (
    WIDTH,
    absolute,
    add_products,
    load,
    maximum,
    minimum,
    splat,
    store,
    total,
)

floats = arrays(np.float32, WIDTH, elements=st.integers(-(2**16), 2**16).map(lambda n: n / 64))


# Never cached, since numba's cache does not notice an edit to an intrinsic.
@numba.njit
def arithmetic(left, right, out):
    a, b = load(left, 0), load(right, 0)
    for row, lanes in enumerate((a + b, a - b, a * b, minimum(a, b), maximum(a, b), absolute(a))):
        store(out, row * WIDTH, lanes)
    return total(a)


@numba.njit
def copy(source, start, target, place):
    store(target, place, load(source, start))


@numba.njit
def fill(target, number):
    store(target, 0, splat(number))


@numba.njit
def accumulate(sums, left, right):
    store(sums, 0, add_products(load(sums, 0), load(left, 0), load(right, 0)))


@given(floats, floats)
def test_each_operation_agrees_with_numpy(a, b):
    out = np.empty((6, WIDTH), np.float32)
    summed = arithmetic(a, b, out)
    assert_array_equal(out, [a + b, a - b, a * b, np.minimum(a, b), np.maximum(a, b), np.abs(a)])
    assert_allclose(summed, a.sum(dtype=np.float64))


@given(st.integers(0, 12), st.integers(0, 12), st.sampled_from([np.float32, np.uint8]))
def test_eight_values_move_between_any_offsets_and_bytes_round_down(start, place, dtype):
    source, target = np.linspace(0.9, 255.9, 20, dtype=np.float32), np.zeros(20, dtype)
    expected = target.copy()
    expected[place : place + WIDTH] = source[start : start + WIDTH]
    copy(source, start, target, place)
    assert_array_equal(target, expected)


def test_a_splat_keeps_an_int32_whole_and_makes_any_other_number_a_float():
    whole, real = np.zeros(WIDTH, np.int32), np.zeros(WIDTH, np.float32)
    fill(whole, np.int32(2**30 + 1))
    fill(real, 3)
    assert (whole.tolist(), real.tolist()) == ([2**30 + 1] * WIDTH, [3.0] * WIDTH)


@given(arrays(np.int16, (2, 2 * WIDTH)), arrays(np.int32, WIDTH))
def test_products_of_pairs_of_int16_are_added_as_numpy_adds_them(halves, sums):
    products = halves[0].astype(np.int64) * halves[1]
    expected = (sums + products[::2] + products[1::2]).astype(np.int32)
    accumulate(sums, *halves.view(np.int32))
    assert_array_equal(sums, expected)
