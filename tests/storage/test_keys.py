import copy
from dataclasses import dataclass, is_dataclass
from pathlib import PurePosixPath

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bovw_studio.storage.keys import content_key


@dataclass
class One:
    value: object


@dataclass
class Other:
    value: object


LONG = np.zeros(2_000, np.int32)
LONG_WITH_A_SPECK = (np.arange(2_000) == 1_000).astype(np.int32)
"""Its repr is that of LONG."""
ZEROS = np.zeros(4, np.int32)
LEAVES = [None, 0, 1, True, 1.0, "", "1", "1,", "[1:", b"1", PurePosixPath("1"), np.float32(1)]
LEAVES += [ZEROS, ZEROS.reshape(2, 2), ZEROS.view(np.float32), LONG, LONG_WITH_A_SPECK]

values = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["1", 1]), inner, max_size=2)
        | st.builds(One, inner)
        | st.builds(Other, inner)
    ),
    max_leaves=3,
)


def spelled_out(value):
    """Equal for two values only if they are the same work."""
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, value.tobytes()
    if isinstance(value, list):
        return list, *map(spelled_out, value)
    if isinstance(value, dict) or is_dataclass(value):
        pairs = (vars(value) if is_dataclass(value) else value).items()
        return type(value), *(spelled_out(list(pair)) for pair in pairs)
    return type(value), value


@settings(max_examples=100)
@given(st.lists(values, min_size=20, max_size=40))
@example([One(1), Other(1), [1], {"a": LONG}, {"a": LONG_WITH_A_SPECK}, [[1], 2], [[1, 2]]])
def test_two_values_share_a_key_only_if_they_are_the_same(some):
    pairs = {(content_key(value), spelled_out(value)) for value in some}
    assert len(pairs) == len({key for key, _ in pairs}) == len({same for _, same in pairs})


@given(values)
def test_a_copy_has_the_same_key(value):
    assert content_key(copy.deepcopy(value)) == content_key(value)


def test_an_array_is_keyed_by_its_values_and_not_by_their_layout():
    array = np.arange(12).reshape(3, 4)
    assert content_key(array.T[::2]) == content_key(array.T[::2].copy())


@pytest.mark.parametrize("value", [object(), {1}, len, One, np.array([object()])], ids=type)
def test_a_value_that_cannot_be_seen_whole_is_refused(value):
    with pytest.raises(TypeError, match="cannot be part of a key"):
        content_key([value])
