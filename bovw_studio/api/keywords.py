"""The keywords that several calls of the API share, and the checking of every call's arguments."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar

import pydantic
from typing_extensions import TypedDict  # pydantic cannot read that of Python 3.11.

from bovw_studio.checks.annotations import Described
from bovw_studio.errors import SettingsError
from bovw_studio.wording import close_match
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, working

P = ParamSpec("P")
T = TypeVar("T")

_CONFIG = pydantic.ConfigDict(arbitrary_types_allowed=True, extra="forbid", defer_build=True)


def _as_list(value: object) -> list[object]:
    """A single value stands for a list of one. Text is never taken for a list of letters."""
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


def _as_posix(path: str | PathLike[str]) -> str:
    return path if isinstance(path, str) else Path(path).as_posix()


AnyPath = str | PathLike[str]
Several = Annotated[Iterable[T], pydantic.BeforeValidator(_as_list), pydantic.AfterValidator(list)]


@pydantic.with_config(_CONFIG)
class Resources(TypedDict, total=False):
    """The keywords that every long call takes. None of them changes a result."""

    progress: Progress | None
    jobs: int | None
    cache_dir: AnyPath | None
    scheduler: str | None


class Reading(TypedDict, total=False):
    """How to read a dataset. Each is worked out unless it is given, and "none" uses none."""

    table: Annotated[AnyPath, pydantic.AfterValidator(_as_posix)] | None
    file_column: str | None
    label_column: str | None
    split_column: str | None
    group_column: str | None
    encoding: str | None
    labels_from_names: bool | None
    label_depth: int | None
    target: str | None
    crop_boxes: bool | None
    groups_from_subfolders: bool | None
    skip_masks_and_blanks: bool | None
    subtypes: bool | None


class PresetChanges(TypedDict, total=False):
    """The settings in which a study is to differ from its preset."""

    classifiers: Several[str] | None
    words: int | None
    step: int | None
    sizes: Several[float] | None
    colour: str | None
    max_side: int | None
    pixel_side: int | None
    smoothing: float | None
    train_share: float | None
    train_per_class: int | None
    background: str | None
    seed: int | None
    final_fit: bool | None


@pydantic.with_config(_CONFIG)
class ScanOptions(Resources, Reading, total=False):
    """The keywords of `scan`."""


@pydantic.with_config(_CONFIG)
class StudyOptions(ScanOptions, PresetChanges, total=False):
    """The keywords of `run` and `audit`."""

    weights: AnyPath | None
    """A folder that `download` has put a network's weights in. They are copied, for good."""
    labels_describe: Described | None
    """Whether a label is about an "object" in the picture, or about the whole "scene"."""


class ModelOptions(TypedDict, total=False):
    """How the user's model is fed and read, as in `Project.add_model`."""

    keep_order: bool | None
    scale: str | None
    channels: str | None
    fit: str | None
    side: int | None
    mean: Several[float] | None
    std: Several[float] | None
    output: str | None


@pydantic.with_config(_CONFIG)
class AuditOptions(StudyOptions, ModelOptions, total=False):
    """The further keywords of `audit`."""


def validated(function: Callable[P, T]) -> Callable[P, T]:
    """Hold a call's arguments to its annotations, and make plain Python values of NumPy's."""
    checked = pydantic.validate_call(config=_CONFIG)(function)

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return checked(*arguments, **keywords)
        except pydantic.ValidationError as error:
            fault, names = error.errors()[0], [*inspect.signature(function).parameters]
            name = place if isinstance(place := fault["loc"][0], str) else names[place]
            known = [*names, *AuditOptions.__annotations__]
            why = close_match(name, known) if name not in known else f"{fault['msg']}."
            message = f"{function.__name__} cannot take the argument “{name}”. {why}".strip()
            raise SettingsError(message) from error

    return call


def chosen(options: Mapping[str, object], keywords: type) -> dict[str, Any]:
    """Return the options that are given and belong to one of the groups of keywords above."""
    return {k: v for k, v in options.items() if k in keywords.__annotations__ and v is not None}


def using(options: Resources, root: Path | None = None) -> AbstractContextManager[Work]:
    """Open the cache and the workers that the options name, for work on the dataset at `root`."""
    return working(root, **chosen(options, Resources))
