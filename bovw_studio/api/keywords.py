"""The keywords that the API takes, checked before any work starts."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

from bovw_studio.datasets.choices import Choices
from bovw_studio.errors import SettingsError
from bovw_studio.study.settings import Settings
from bovw_studio.wording import close_match, listed
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, working

AnyPath = str | PathLike[str]

_SETTINGS: dict[str, type] = {
    "classifiers": str,
    "words": int,
    "step": int,
    "sizes": float,
    "colour": str,
    "max_side": int,
    "pixel_side": int,
    "smoothing": float,
    "train_share": float,
    "train_per_class": int,
    "background": str,
    "seed": int,
    "final_fit": bool,
}
_LISTS = ("classifiers", "sizes")
_ACCEPTED: dict[type, tuple[type, str]] = {
    str: (str, "text"),
    int: (Integral, "a whole number"),
    bool: (bool, "True or False"),
    float: (Real, "a number"),
}


class Resources(TypedDict, total=False):
    """Keywords that every long call takes. None of them changes a result."""

    progress: Progress | None
    jobs: int | None
    cache_dir: AnyPath | None
    scheduler: str | None


def using(resources: Resources, root: Path | None = None) -> AbstractContextManager[Work]:
    _check_known(resources, Resources.__annotations__)
    return working(root, **resources)  # type: ignore[arg-type]


def settings_and_resources(preset: str, options: dict[str, Any]) -> tuple[Settings, Resources]:
    _check_known(options, [*_SETTINGS, *Resources.__annotations__])
    changes = {
        name: (several if name in _LISTS else one)(name, value, _SETTINGS[name])
        for name, value in options.items()
        if name in _SETTINGS and value is not None
    }
    resources: Any = {name: value for name, value in options.items() if name not in _SETTINGS}
    return Settings.from_preset(preset, **changes), resources


def one(keyword: str, value: Any, kind: type) -> Any:
    """The value as a plain Python one: a project file cannot hold numpy's scalars."""
    accepted, description = _ACCEPTED[kind]
    if not isinstance(value, accepted):
        raise SettingsError(f"{keyword} takes {description}, and {value!r} is not that.")
    return kind(value)


def several(keyword: str, values: Any, kind: type) -> list[Any]:
    """A single value stands for a list of one. Text is never taken for a list of letters."""
    is_single = isinstance(values, str) or not isinstance(values, Iterable)
    return [one(keyword, value, kind) for value in ([values] if is_single else values)]


def _check_known(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            hint = close_match(name, known) or f"Those known here include {listed([*known], 99)}."
            raise SettingsError(f"There is no keyword “{name}”. {hint}".strip())


class Reading(TypedDict, total=False):
    """How to read a dataset. Each is worked out unless it is given, and "none" uses none."""

    table: str | None
    file_column: str | None
    label_column: str | None
    split_column: str | None
    group_column: str | None
    encoding: str | None
    groups_from_subfolders: bool | None
    skip_masks_and_blanks: bool | None


def take_choices(options: dict[str, Any], saved: Choices) -> Choices:
    """Remove the keywords of `Reading` from the options. They overrule a project's `saved` ones."""
    given = {name: options.pop(name, None) for name in Reading.__annotations__}
    changes: dict[str, Any] = {
        name: one(name, value, str) if isinstance(getattr(Choices(), name), str) else bool(value)
        for name, value in given.items()
        if value is not None
    }
    return replace(saved, **changes)
