"""Holding a sample project to what the release that wrote it gave."""

import json

import pytest

from tests.project.formats.make import FOLDER, numbers_of, reports_of

SAMPLE_FILES = sorted(FOLDER.glob("format-*.bovw"))
_JUDGEMENTS = ("missing_checks", "summary", "headline", "sentence", "ties_with_most_accurate")
"""They are not stored, and change with each new check or better test."""
_GONE = "control"
"""The changelog says so."""


def check_sample(sample, path, scratch):
    """`path` is the sample, or the sample saved again."""
    remembered = json.loads(sample.with_suffix(".json").read_text())
    numbers = numbers_of(path, scratch)
    assert numbers.keys() == remembered.keys()
    for model, expected in remembered.items():
        assert numbers[model] == pytest.approx(expected, abs=1e-3), model
    _assert_includes(reports_of(path), json.loads(sample.with_suffix(".reports.json").read_text()))


def _assert_includes(found, expected, place=""):
    """A later release may add keys, and nothing else."""
    if isinstance(expected, dict):
        if "held_out_map" in expected and "train_seconds" not in expected:
            # Release 1.1.0 measured this on images that the model may have been trained on.
            expected = expected | {"held_out_map": None}
        for key, value in expected.items():
            if key not in (*_JUDGEMENTS, _GONE):
                _assert_includes(found[key], value, f"{place}/{key}")
    elif isinstance(expected, list):
        for at, pair in enumerate(zip(found, expected, strict=True)):
            _assert_includes(*pair, f"{place}/{at}")
    else:
        # Libraries round pixels a little differently from version to version.
        assert found == pytest.approx(expected, abs=0.5 if "retouched" in place else 1e-9), place
