"""The arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, BadParameter, Option

from bovw_studio.wording import comma_list

T = TypeVar("T")

DatasetArgument = Annotated[
    Path, Argument(metavar="DATASET", help="A folder of labelled images, or a CSV of labels.")
]
ProjectArgument = Annotated[Path, Argument(metavar="PROJECT", help="A .bovw file.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
StudyNumber = Annotated[
    int | None, Option("--study", metavar="N", help="Which study. Default: the current one.")
]
Groups = Annotated[
    bool,
    Option(
        "--groups-from-subfolders",
        help="Keep each subfolder of a category, such as a patient, on one side of the split.",
    ),
]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads. Default: one per core.")]
CacheDir = Annotated[Path | None, Option(metavar="DIR", help="Where finished stages are kept.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers see the dataset.")
]
Dpi = Annotated[int, Option(help="The resolution of PNG figures.")]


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
