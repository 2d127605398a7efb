import io
import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bovw_studio.errors import ProjectError
from bovw_studio.figures import tables
from bovw_studio.figures.headline import headline
from bovw_studio.project.file import FORMAT, open_project
from bovw_studio.project.summary import audit_summary, study_summary
from bovw_studio.study.classify import Labeller, working_image
from tests.small_projects import stripes

WHOLE = (Path(__file__).with_name("formats") / "format-1.bovw").read_bytes()
with zipfile.ZipFile(io.BytesIO(WHOLE)) as whole:
    MEMBERS = {name: whole.read(name) for name in whole.namelist()}


def places_in(value, place=()):
    yield place
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(1, len(value))):
            yield from places_in(value[key], (*place, key))


RECORDS = json.loads(MEMBERS["contents.json"])["records"]
PLACES = [place for at, r in enumerate(RECORDS) for place in places_in(r, ("records", at))]
PLACES += [("current_number",), ("edits",), ("records",)]
ARRAYS = sorted(name for name in MEMBERS if name.endswith(".npy"))
VALUES = [None, True, -1, 0, 3, 10**9, 10**30, 0.5, 1e308, np.nan, np.inf, "", "x", [], {}]
VALUES += ["arrays/0.npy"]
ARRAY_CHANGES = {
    "shorter": lambda array: array[1:],
    "empty": lambda array: array[:0],
    "flat": np.ravel,
    "deeper": lambda array: array[None],
    "transposed": np.transpose,
    "reversed": np.flip,
    "zero": np.zeros_like,
    "negative": lambda array: np.full(array.shape, -3).astype(array.dtype),
    "huge": lambda array: np.full(array.shape, 2**31 - 1).astype(array.dtype),
    "not a number": lambda array: array * np.nan,
    "other type": lambda array: array != 0,
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "damaged.bovw"


def write(path, changes):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (MEMBERS | changes).items():
            archive.writestr(name, data)
    return path


def with_value(place, value):
    parent = contents = json.loads(MEMBERS["contents.json"])
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    return {"contents.json": json.dumps(contents)}


def with_array(name, change):
    buffer = io.BytesIO()
    np.save(buffer, change(np.load(io.BytesIO(MEMBERS[name]))))
    return {name: buffer.getvalue()}


def assert_refused_or_working(path):
    try:
        contents = open_project(path)
    except ProjectError:
        return
    for record in contents.records:
        study = record.study
        json.dumps(study_summary(study), allow_nan=False)
        assert headline(study)
        assert tables.classifier_table(study).rows
        assert tables.category_table(study).rows
        if record.audit:
            json.dumps(audit_summary(study, record.audit), allow_nan=False)
        image = study.features.encode(working_image(study, stripes(0, np.random.default_rng(0))))
        for name in study.results:
            (prediction,) = Labeller(study, name).label(["probe"], [image])
            assert sum(prediction.probabilities.values()) == pytest.approx(1)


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


@settings(max_examples=25)
@given(place=st.sampled_from(PLACES), value=st.sampled_from(VALUES))
def test_a_changed_value_is_refused_or_harmless(path, place, value):
    assert_refused_or_working(write(path, with_value(place, value)))


@settings(max_examples=25)
@given(name=st.sampled_from(ARRAYS), change=st.sampled_from(list(ARRAY_CHANGES)))
def test_a_changed_array_is_refused_or_harmless(path, name, change):
    assert_refused_or_working(write(path, with_array(name, ARRAY_CHANGES[change])))


def test_a_project_from_a_newer_version_says_to_upgrade(path):
    write(path, {"manifest.json": json.dumps({"format": FORMAT + 1}), "contents.json": "new"})
    with pytest.raises(ProjectError, match=r"newer version.*Upgrade"):
        open_project(path)


def test_arrays_that_do_not_fit_together_are_refused(path):
    write(path, with_array(RECORDS[0]["study"]["counts"], ARRAY_CHANGES["shorter"]))
    with pytest.raises(ProjectError, match="inconsistent counts"):
        open_project(path)


def test_a_model_of_numbers_that_are_not_numbers_is_refused(path):
    weights = RECORDS[0]["study"]["results"]["pyramid"]["trained"]["model"]["joint"]["weights"]
    write(path, with_array(weights, ARRAY_CHANGES["not a number"]))
    with pytest.raises(ProjectError, match="inconsistent numbers in weights"):
        open_project(path)


def test_an_array_that_claims_a_petabyte_is_not_allocated(path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (2**47,)}
    np.lib.format.write_array_header_1_0(header, claim)
    with pytest.raises(ProjectError, match="inconsistent array size"):
        open_project(write(path, {ARRAYS[0]: header.getvalue()}))


def test_a_project_that_would_unpack_to_gigabytes_is_not_unpacked(path):
    data = bytearray(write(path, dict.fromkeys("abc", b"")).read_bytes())
    entry = len(data)
    for _ in "abc":
        entry = data.rindex(b"PK\x01\x02", 0, entry)
        struct.pack_into("<I", data, entry + 24, 2**32 - 2)  # Its size when unpacked.
    path.write_bytes(data)
    with pytest.raises(ProjectError, match="past the limit"):
        open_project(path)
