"""One way in for every kind of model."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bovw_studio.datasets.tables.sources import TABLE_SUFFIXES
from bovw_studio.errors import ModelError, SettingsError
from bovw_studio.external.from_function import fit_function
from bovw_studio.external.from_onnx import check_overrules, fit_onnx
from bovw_studio.external.from_table import fit_table
from bovw_studio.external.image_table import read_image_table
from bovw_studio.external.predictions import read_predictions
from bovw_studio.external.splitting import among, tested_on, unseen_by
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.onnx_files.input_spec import MAX_SIDE
from bovw_studio.study.freshness import require_images
from bovw_studio.study.outside import check_id, with_predictor
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.study import Study
from bovw_studio.wording import counted
from bovw_studio.work.workers import Work

Source = Path | Callable[[Any], Any]

MAX_NAME = 40

_COLOURS = ("#EE3377", "#33BBEE", "#EE7733", "#009988")


def needs_images(source: Source) -> bool:
    return not (isinstance(source, Path) and source.suffix.lower() in TABLE_SUFFIXES)


def check_request(study: Study, source: Source, name: str, given: Overrules) -> None:
    """Refuse what can be refused before anything runs."""
    if not (0 < len(name) <= MAX_NAME and name == name.strip() and name.isprintable()):
        raise SettingsError(f"Give the model a name of 1 to {MAX_NAME} characters, such as resnet.")
    check_id(study, name)
    check_overrules(given)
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
    if not is_onnx and (given.scale or given.channels or given.fit):
        raise SettingsError(
            "The scale, the channels and the fit are those of an ONNX file's input."
        )


def add_model(
    study: Study,
    source: Source,
    name: str,
    given: Overrules,
    split: Path | None,
    work: Work,
) -> Study:
    """The study with the model, in place of any earlier one of that name.

    Where the model was trained on some of the test images, or a table lacks some, this is a new
    study with other test images, so that all models are still measured on the same.
    """
    check_request(study, source, name, given)
    work.progress.plan({})
    info = _info(study, name)
    own_split = read_image_table(split, study.source, given.encoding) if split else None
    unseen = unseen_by(study, own_split) if own_split else None
    everything = np.ones(len(study.dataset.entries), bool)
    if isinstance(source, Path) and not needs_images(source):
        table = read_image_table(source, study.source, given.encoding)
        found = read_predictions(table, study.categories, given.labels)
        if unseen is None and any(line.part for line in table.lines):
            split, unseen = source, unseen_by(study, table)
        usable = among(study, found.paths) & (everything if unseen is None else unseen)
        study = tested_on(study, usable, name, work)
        fitted = fit_table(study, source.absolute(), table, found, info, given, work)
    else:
        require_images(study, work)
        study = tested_on(study, everything if unseen is None else unseen, name, work)
        if isinstance(source, Path):
            fitted = fit_onnx(study, source.absolute(), info, given, work)
        else:
            fitted = fit_function(study, source, info, given, work)
    set_up = fitted.set_up(study, given, split)
    if own_split and own_split.strangers:
        rows = counted(len(own_split.strangers), "row")
        warning = (
            f"In {own_split.name}, no image here matches {rows}, such as {own_split.strangers[0]}. If "
            "they are this dataset's under other names, the model may have seen test images."
        )
        set_up = replace(set_up, warnings=(*set_up.warnings, warning))
    return with_predictor(study, fitted.predictor, fitted.scores, work, set_up)


def _info(study: Study, name: str) -> ClassifierInfo:
    if name in study.set_ups:
        return study.classifier(name)
    colour = _COLOURS[len(study.set_ups) % len(_COLOURS)]
    return ClassifierInfo(
        id=name, name=name, description="A model that you added.", colour=colour, marker="*"
    )
