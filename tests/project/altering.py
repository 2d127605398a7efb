"""Altering a sample project's JSON and arrays, and then using all that it holds."""

import contextlib
import io
import json
import zipfile
from functools import cache

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.datasets.retouches import retouched
from bovw_studio.errors import BovwError, ProjectError
from bovw_studio.report.figures.audit_figures import item_montage
from bovw_studio.report.report_items import report_items
from bovw_studio.report.sentences import details
from bovw_studio.report.summary import summarise
from bovw_studio.study.classify import working_image
from bovw_studio.study.novelty import nearest_images
from bovw_studio.work.workers import Work
from tests.small_projects import current, predictions, stripes

REMOVED = "(removed)"
VALUES = [None, True, -1, 0, 1, 3, 10**9, 10**30, 0.5, -2.5, 1e-300, 1e20, 1e308, np.nan, np.inf]
VALUES += ["", "x", "frame", "pixels", "\0", [], [0], {}, "arrays/0.npy", "arrays/5.npy", REMOVED]


def _with_one(value):
    def change(array):
        changed = array.ravel().copy()
        changed[changed.size // 2 :][:1] = np.array(value).astype(array.dtype)
        return changed.reshape(array.shape)

    return change


ARRAY_CHANGES = {
    "shorter": lambda array: array[1:],
    "narrower": lambda array: array[..., 1:],
    "longer": lambda array: np.concatenate([array, array]),
    "empty": lambda array: array[:0],
    "single": lambda array: np.zeros((), array.dtype),
    "flat": np.ravel,
    "deeper": lambda array: array[None],
    "transposed": np.transpose,
    "reversed": np.flip,
    "zero": np.zeros_like,
    "negative": lambda array: np.full(array.shape, -3).astype(array.dtype),
    "huge": lambda array: np.full(array.shape, 2**31 - 1).astype(array.dtype),
    "one negative": _with_one(-7),
    "one huge": _with_one(2**31 - 1),
    "not a number": lambda array: (array * np.nan).astype(array.dtype),
    "truth values": lambda array: array != 0,
    "halves": lambda array: array.astype(np.float16),
    "swapped bytes": lambda array: array.astype(array.dtype.newbyteorder()),
}


@cache
def members_of(sample):
    with zipfile.ZipFile(sample) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@cache
def places_of(sample):
    """One place of each kind in the JSON, so that a long list weighs no more than one field."""
    places = {}

    def visit(value, place, kind):
        places.setdefault(kind, (place, value))
        if isinstance(value, dict):
            for key, item in value.items():
                visit(item, (*place, key), (*kind, str(value.get("type")), key))
        elif isinstance(value, list):
            for at, item in enumerate(value):
                visit(item, (*place, at), (*kind, "item"))

    visit(json.loads(members_of(sample)["contents.json"]), (), ())
    return list(places.values())[1:]


def json_places(sample):
    return [place for place, _ in places_of(sample)]


def array_names(sample):
    return [value for _, value in places_of(sample) if str(value).startswith("arrays/")]


def with_value(sample, place, value):
    parent = contents = json.loads(members_of(sample)["contents.json"])
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    if value is REMOVED:
        del parent[place[-1]]
    return {"contents.json": json.dumps(contents)}


def with_array(sample, name, change):
    buffer = io.BytesIO()
    with np.errstate(all="ignore"):
        np.save(buffer, ARRAY_CHANGES[change](np.load(io.BytesIO(members_of(sample)[name]))))
    return {name: buffer.getvalue()}


def write(sample, path, changes):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members_of(sample) | changes).items():
            archive.writestr(name, data)
    return path


def assert_refused_or_working(path):
    """Whatever opens may still refuse a request, but only with an error meant for the user."""
    try:
        project = bovw.load(path)
    except ProjectError:
        return
    for number in project.studies():
        for use in (_read, _classify, _draw, _repair):
            with contextlib.suppress(BovwError):
                use(project.select(number))
    with contextlib.suppress(BovwError):
        project.save(path.with_name("again.bovw"))


def _probe():
    return stripes(0, np.random.default_rng(0))


def _read(project):
    audit = current(project).audit
    found = [
        project.results(),
        project.tables(),
        audit and project.audit(classifier=audit.classifier),
    ]
    json.dumps(found, allow_nan=False)


def _classify(project):
    study = current(project).study
    image = working_image(study, _probe())
    for name in study.trained:
        (prediction,) = predictions(study, name, [_probe()])
        assert len(nearest_images(study, prediction.vector, study.design.evenly_shuffled)[0])
        assert sum(prediction.probabilities.values()) == pytest.approx(1)
        assert np.isfinite(project.explain(image, study.categories[1], classifier=name)).all()


def _draw(project):
    for item in report_items(project._contents, Work(jobs=1)):
        with contextlib.suppress(BovwError):
            assert not item.in_report or item.make().title


def _repair(project):
    study, audit = current(project).study, current(project).audit
    steps = [entry.retouches for entry in study.dataset.entries if entry.retouches][::7]
    for case in audit.cases if audit else ():
        finding, row = case.finding, int(case.finding.images[0])
        assert details(finding, case.evidence) or not finding.is_associated
        assert [f for each in audit.checks.results for f in each.describe(study.design, row)]
        if finding.marks:
            assert audit.checks.regions.region(finding.marks, row).mask(9, 9).shape == (9, 9)
        elif isinstance(finding.intervention, EqualiseTrait):
            steps.append((finding.intervention.retouch,))
    for item in summarise(project._contents).items if audit else ():
        assert item_montage(project._contents, item.subject).columns
    for retouches in steps:
        assert retouched(_probe(), retouches, 80).size
