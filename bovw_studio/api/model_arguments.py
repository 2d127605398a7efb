"""The arguments that describe one of the user's own models."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from bovw_studio.api.keywords import AnyPath, one
from bovw_studio.datasets.names import tidy
from bovw_studio.errors import SettingsError
from bovw_studio.external.add import Source
from bovw_studio.external.labels import read_labels
from bovw_studio.study.set_up import Overrules
from bovw_studio.typed_lists import labels_or_file


def source_of(model: AnyPath | Callable[[Any], Any]) -> Source:
    if isinstance(model, str | PathLike):
        return Path(model)
    if not callable(model):
        raise SettingsError("A model is an .onnx file, a table of predictions, or a function.")
    return model


def overrules_of(
    labels: AnyPath | Iterable[object] | None, side: int | None, **others: Any
) -> Overrules:
    given = labels_or_file(labels) if isinstance(labels, str) else labels
    listed = read_labels(Path(given)) if isinstance(given, PathLike) else given
    names = () if listed is None else tuple(tidy(str(label)) for label in listed)
    return Overrules(names, side=None if side is None else one("side", side, int), **others)
