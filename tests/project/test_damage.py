import io
import json
import struct
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bovw_studio.errors import ProjectError
from bovw_studio.project.file import open_project
from bovw_studio.project.format import FORMAT
from tests.project import altering
from tests.project.altering import ARRAY_CHANGES, VALUES, assert_refused_or_working
from tests.project.formats.remembered import FOLDER, SAMPLE_FILES

SAMPLE = FOLDER / "format-1.bovw"
WHOLE = SAMPLE.read_bytes()
RECORDS = json.loads(altering.members_of(SAMPLE)["contents.json"])["records"]
write, with_array = partial(altering.write, SAMPLE), partial(altering.with_array, SAMPLE)

# Absurd numbers may overflow, and that alone harms nothing.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "damaged.bovw"


@given(length=st.integers(0, len(WHOLE) - 1))
def test_a_truncated_project_is_refused(path, length):
    path.write_bytes(WHOLE[:length])
    with pytest.raises(ProjectError, match=r"damaged.*Restore it"):
        open_project(path)


@settings(max_examples=20)
@given(at=st.integers(0, len(WHOLE) - 1), bits=st.integers(1, 255))
def test_a_flipped_byte_is_refused_or_harmless(path, at, bits):
    path.write_bytes(WHOLE[:at] + bytes([WHOLE[at] ^ bits]) + WHOLE[at + 1 :])
    assert_refused_or_working(path)


@settings(max_examples=150)
@given(sample=st.sampled_from(SAMPLE_FILES), data=st.data())
def test_altered_json_and_arrays_are_refused_or_harmless(path, sample, data):
    def one_of(options):
        return data.draw(st.sampled_from(list(options)))

    what, changes = one_of(["json", "array", "both"]), {}
    if what != "array":
        changes |= altering.with_value(sample, one_of(altering.json_places(sample)), one_of(VALUES))
    if what != "json":
        name = one_of(altering.array_names(sample))
        changes |= altering.with_array(sample, name, one_of(ARRAY_CHANGES))
    assert_refused_or_working(altering.write(sample, path, changes))


def test_a_project_from_a_newer_version_says_to_upgrade(path):
    write(path, {"manifest.json": json.dumps({"format": FORMAT + 1}), "contents.json": "new"})
    with pytest.raises(ProjectError, match=r"newer version.*Upgrade"):
        open_project(path)


def test_arrays_that_do_not_fit_together_are_refused(path):
    write(path, with_array(RECORDS[0]["study"]["counts"], "shorter"))
    with pytest.raises(ProjectError, match="inconsistent counts"):
        open_project(path)


def test_a_model_of_numbers_that_are_not_numbers_is_refused(path):
    weights = RECORDS[0]["study"]["results"]["pyramid"]["trained"]["model"]["joint"]["weights"]
    write(path, with_array(weights, "not a number"))
    with pytest.raises(ProjectError, match="inconsistent numbers in weights"):
        open_project(path)


def test_an_array_that_claims_a_petabyte_is_not_allocated(path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (2**47,)}
    np.lib.format.write_array_header_1_0(header, claim)
    with pytest.raises(ProjectError, match="inconsistent array size"):
        open_project(write(path, {"arrays/0.npy": header.getvalue()}))


def test_a_project_that_would_unpack_to_gigabytes_is_not_unpacked(path):
    data = bytearray(write(path, dict.fromkeys("abc", b"")).read_bytes())
    entry = len(data)
    for _ in "abc":
        entry = data.rindex(b"PK\x01\x02", 0, entry)
        struct.pack_into("<I", data, entry + 24, 2**32 - 2)  # Its size when unpacked.
    path.write_bytes(data)
    with pytest.raises(ProjectError, match="past the limit"):
        open_project(path)
