"""The arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, BadParameter, Context, Option

from bovw_studio.typed_lists import comma_list

T = TypeVar("T")
_READING = "Reading the dataset"

DatasetArgument = Annotated[
    Path,
    Argument(
        metavar="DATASET",
        help="A folder of labelled images, a table of labels, or a .zip, .parquet or .npz.",
    ),
]
ProjectArgument = Annotated[Path, Argument(metavar="PROJECT", help="A .bovw file.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
StudyNumber = Annotated[
    int | None, Option("--study", metavar="N", help="Which study. Default: the current one.")
]


def _reading(name: str, text: str, metavar: str | None = "COLUMN") -> Any:
    return Option(name, metavar=metavar, help=text, rich_help_panel=_READING)


TableName = Annotated[str | None, _reading("--table", "The one table to use, or none.", "PATH")]
FileColumn = Annotated[str | None, _reading("--file-column", "Its heading, or its number from 1.")]
LabelColumn = Annotated[
    str | None, _reading("--label-column", "Several, as A,B,C, are one-hot. none: the folders.")
]
SplitColumn = Annotated[str | None, _reading("--split-column", "Or none.")]
GroupColumn = Annotated[
    str | None, _reading("--group-column", "Images that stay on one side of the split, or none.")
]
Encoding = Annotated[str | None, _reading("--encoding", "Of tables. Default: utf-8.", "NAME")]
Groups = Annotated[
    bool | None,
    _reading(
        "--groups-from-subfolders/--no-groups-from-subfolders",
        "Each subfolder of a category is a group.",
        None,
    ),
]
SkipMasks = Annotated[
    bool | None,
    _reading("--skip-masks-and-blanks/--keep-masks-and-blanks", "Default: skip masks only.", None),
]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads. Default: one per core.")]
CacheDir = Annotated[Path | None, Option(metavar="DIR", help="Where finished stages are kept.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers see the dataset.")
]
Dpi = Annotated[int, Option(help="The resolution of PNG figures.")]


def reading_in(context: Context) -> dict[str, Any]:
    """The values of a command's options for reading the dataset, by their names in the API."""
    own = (p.name for p in context.command.params if getattr(p, "rich_help_panel", "") == _READING)
    return {name: context.params[name] for name in own if name}


def comma_separated(text: str | None, convert: Callable[[str], T]) -> list[T] | None:
    if text is None:
        return None
    if not text.replace(",", "").strip():
        raise BadParameter(f"“{text}” is an empty list. Name at least one item.")
    try:
        return [convert(item.strip()) for item in text.split(",") if item.strip()]
    except ValueError as error:
        raise BadParameter(f"“{text}” is not a list of numbers, such as 2,4,6.") from error


def finding_names(options: list[str] | None) -> list[str] | None:
    if options is None:
        return None
    if names := comma_list(options):
        return names
    raise BadParameter(f"“{options[0]}” is an empty list. Name at least one item.")
