import io
import zipfile
from dataclasses import dataclass

import numpy as np
import pytest

from bovw_studio.arrays import Floats
from bovw_studio.storage import archive
from bovw_studio.storage.archive import read_members, structure, write_archive


@dataclass
class Pair:
    left: Floats
    right: Floats | None


def packed(value, first_array=None):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(), "w") as written, zipfile.ZipFile(file, "w") as copy:
        write_archive(written, value, Pair)
        for name in written.namelist():
            swapped = first_array and name == "arrays/0.npy"
            copy.writestr(name, first_array if swapped else written.read(name))
    return zipfile.ZipFile(file)


def header(dtype, shape):
    file = io.BytesIO()
    fields = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, fields)
    return file.getvalue()


def test_a_shared_array_is_stored_once_and_comes_back_equal():
    array = np.arange(6, dtype=np.float32).reshape(2, 3).T
    pair = structure(read_members(packed(Pair(array, array))), Pair)
    assert pair.left is pair.right
    np.testing.assert_array_equal(pair.left, array, strict=True)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (header("<f4", (10**12,)) + bytes(8), "array size"),
        (header("|O", (1,)) + bytes(8), "number type"),
        (header("<f8", (1,)) + bytes(8), "number type"),
    ],
    ids=["absurd size", "objects", "another dtype"],
)
def test_an_array_that_is_not_what_it_should_be_is_refused(content, reason):
    with pytest.raises(ValueError, match=reason):
        structure(read_members(packed(Pair(np.zeros(2, np.float32), None), content)), Pair)


def test_an_archive_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1_000)
    with pytest.raises(ValueError, match="past the limit"):
        structure(read_members(packed(Pair(np.zeros(1_000, np.float32), None))), Pair)
