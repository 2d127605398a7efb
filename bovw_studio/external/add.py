"""Adding a user's model to a study, whether it is an ONNX file, a table or a function."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import cast
from uuid import uuid4

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.names import part_in_path
from bovw_studio.datasets.tables.sources import TABLE_SUFFIXES
from bovw_studio.errors import ModelError, SettingsError
from bovw_studio.external.callables import LiveModel
from bovw_studio.external.fitting import Fitted, common_size
from bovw_studio.external.from_onnx import CHANNEL_ORDERS, FITS, fit_onnx
from bovw_studio.external.from_table import Predictions, fit_table, read_predictions
from bovw_studio.external.image_table import read_image_table
from bovw_studio.external.labels import GIVEN, name_outputs
from bovw_studio.external.search import Preprocessing, search, training_sample
from bovw_studio.external.splitting import among, tested_on, unseen_by
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.external_models import Function, LiveFunction
from bovw_studio.predictors.onnx_files.input_spec import MAX_SIDE, SCALES
from bovw_studio.study.freshness import require_images
from bovw_studio.study.outside import check_id, score_images, with_predictor
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed
from bovw_studio.work.workers import Work

Source = Path | LiveModel | Predictions

MAX_NAME = 40

_COLOURS = ("#EE3377", "#33BBEE", "#EE7733", "#009988")


def needs_images(source: Source) -> bool:
    """Tell whether the source is a model that must be run, and not a table of predictions."""
    is_table = isinstance(source, Path) and source.suffix.lower() in TABLE_SUFFIXES
    return not (is_table or isinstance(source, Predictions))


def _check_request(study: Study, source: Source, name: str, given: Overrules) -> None:
    """Refuse what can be refused before anything runs."""
    if not (0 < len(name) <= MAX_NAME and name == name.strip() and name.isprintable()):
        raise SettingsError(f"Give the model a name of 1 to {MAX_NAME} characters, such as resnet.")
    check_id(study, name)
    for option, known in {"scale": tuple(SCALES), "channels": CHANNEL_ORDERS, "fit": FITS}.items():
        if (value := getattr(given, option)) not in (None, *known):
            raise SettingsError(f"There is no {option} “{value}”. There are {listed(known)}.")
    if given.side is not None and not 0 < given.side <= MAX_SIDE:
        raise SettingsError(f"The side runs from 1 to {MAX_SIDE:,} pixels.")
    is_onnx = isinstance(source, Path) and source.suffix.lower() == ".onnx"
    if isinstance(source, Path) and needs_images(source) and not is_onnx:
        raise ModelError(
            f"{source.name} is neither an .onnx file nor a table of predictions. Export the model to "
            "ONNX, or save its predictions as CSV."
        )
    if isinstance(source, Path) and not source.is_file():
        raise ModelError(f"There is no file {source}.")
    if not is_onnx and (given.scale or given.channels or given.fit or given.mean):
        raise SettingsError(
            "The scale, mean, std, channels and fit are those of an ONNX file's input."
        )
    if given.output and not isinstance(source, Path):
        raise SettingsError("The output is that of an ONNX file, or a column of a table.")
    _check_normal(given)


def _check_normal(given: Overrules) -> None:
    if bool(given.mean) != bool(given.std) or (given.mean and given.scale):
        raise SettingsError("Give the mean and the std together, and no scale beside them.")
    for name, values, least in (("mean", given.mean, 0), ("std", given.std, 1e-6)):
        if len(values) not in (0, 1, 3) or not all(least <= value <= 1 for value in values):
            raise SettingsError(
                f"The {name} is one number, or three for red, green and blue, on the scale of 0 to 1. "
                "Divide any on the scale of bytes by 255."
            )


def add_model(
    study: Study, source: Source, name: str, given: Overrules, split: Path | None, work: Work
) -> Study:
    """Return the study with the model added, in place of any earlier one of that name.

    Where the model was trained on some of the test images, or a table lacks some, this is a new
    study with other test images, so that all models are still measured on the same.
    """
    _check_request(study, source, name, given)
    work.progress.plan({})
    info = _info(study, name)
    own_split = read_image_table(split, study.source, given.encoding) if split else None
    unseen = unseen_by(study, own_split) if own_split else np.ones(len(study.dataset.entries), bool)
    all_are_tests = not own_split and _is_all_held_out(study.source)
    found = source if isinstance(source, Predictions) else None
    if isinstance(source, Path) and not needs_images(source):
        table = read_image_table(source, study.source, given.encoding)
        found = read_predictions(source.absolute(), table, study, given)
        if not own_split and any(line.part for line in table.lines):
            split, unseen = source, unseen_by(study, table)
    if found:
        all_are_tests |= not found.source
        unseen &= among(study, found.paths)
    else:
        require_images(study, work)
    paths = list(compress(study.dataset.positions, unseen))
    study = tested_on(study, unseen, name, work)
    if found:
        fitted = fit_table(study, found, info, given, work)
    elif isinstance(source, LiveModel):
        fitted = _fit_function(study, source, info, given, work)
    else:
        fitted = fit_onnx(study, cast(Path, source).absolute(), info, given, work)
    set_up = replace(fitted.set_up(study, given, split), all_are_tests=all_are_tests and not split)
    if own_split and own_split.unmatched:
        rows = counted(len(own_split.unmatched), "row")
        warning = (
            f"In {own_split.name}, no image here matches {rows}, such as {own_split.unmatched[0]}. If "
            "they are this dataset's under other names, the model may have seen test images."
        )
        set_up = replace(set_up, warnings=(*set_up.warnings, warning))
    held_out = among(study, paths) if set_up.is_held_out else None
    return with_predictor(study, fitted.predictor, fitted.scores, work, set_up, held_out)


def _is_all_held_out(dataset: Dataset) -> bool:
    """A lone folder named "test" makes no split, but it does say what its images are for."""
    parts = {
        entry.part or part_in_path(f"{dataset.root.name}/{posixpath.dirname(entry.path)}")
        for entry in dataset.entries
    }
    return parts in ({"test"}, {"validation"})


def _info(study: Study, name: str) -> ClassifierInfo:
    if name in study.set_ups:
        return study.classifier(name)
    colour = _COLOURS[len(study.set_ups) % len(_COLOURS)]
    description = "A model that you added."
    return ClassifierInfo(id=name, name=name, description=description, colour=colour, marker="*")


def _fit_function(
    study: Study, live: LiveModel, info: ClassifierInfo, given: Overrules, work: Work
) -> Fitted:
    size = None if live.takes_list else common_size(study)
    function = Function(live.name, live.call, (given.side, given.side) if given.side else size)

    def run(rows: Sequence[int]) -> Doubles:
        return function.outputs([study.read_at(row, None) for row in rows])

    plain = Preprocessing({}, run, gives_logits=live.gives_logits)
    width = run(study.design.evenly_shuffled[:2].tolist()).shape[1]
    found = {GIVEN: given.labels, "the model": live.labels}
    naming = name_outputs(function.name, width, found, study.categories)
    sample = training_sample(study, naming)
    trial = search(study, [plain], naming, sample, work.progress, keep_order=given.keep_order)
    readout = trial.chosen.readout
    model = LiveFunction(info, readout, uuid4().hex, function)
    scores, choices = score_images(study, model, work), {"heat_maps": "hiding regions"}
    return Fitted("function", function.name, model, scores, naming, readout, trial, choices)
