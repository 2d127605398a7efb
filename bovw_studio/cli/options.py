"""The arguments and options that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, BadParameter, Context, Option

from bovw_studio.cli.console import progress_bar
from bovw_studio.typed_lists import comma_list

T = TypeVar("T")
_READING, _OWN_MODEL = "Reading the dataset", "Your own model"

DatasetArgument = Annotated[
    Path,
    Argument(
        metavar="DATASET",
        help="A folder of labelled images, a table of labels, or a .zip, .tar, .parquet, .npz or .h5.",
    ),
]
ProjectArgument = Annotated[Path, Argument(metavar="PROJECT", help="A .bovw file.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
StudyNumber = Annotated[
    int | None, Option("--study", metavar="N", help="Which study. Default: the current one.")
]


def _reading(name: str, text: str, metavar: str | None = "COLUMN") -> Any:
    return Option(name, metavar=metavar, help=text, rich_help_panel=_READING)


TableName = Annotated[
    str | None, _reading("--table", "The one table to use, wherever it lies, or none.", "PATH")
]
FileColumn = Annotated[str | None, _reading("--file-column", "Its heading, or its number from 1.")]
LabelColumn = Annotated[
    str | None, _reading("--label-column", "Several, as A,B,C, are one-hot. none: the folders.")
]
SplitColumn = Annotated[str | None, _reading("--split-column", "Or none.")]
GroupColumn = Annotated[
    str | None, _reading("--group-column", "Images that stay on one side of the split, or none.")
]
Encoding = Annotated[
    str | None, _reading("--encoding", "Of tables and zips. Default: utf-8.", "NAME")
]
LabelsFromNames = Annotated[
    bool | None,
    _reading("--labels-from-names/--no-labels-from-names", "As in cat_12.jpg.", None),
]
LabelDepth = Annotated[
    int | None,
    _reading("--label-depth", "The level of folders that holds the labels, from 1.", "N"),
]
Target = Annotated[
    str | None, _reading("--target", "Study this label against the rest, or none.", "LABEL")
]
CropBoxes = Annotated[
    bool | None, _reading("--crop-boxes/--no-crop-boxes", "Make each box an image.", None)
]
Groups = Annotated[
    bool | None,
    _reading(
        "--groups-from-subfolders/--no-groups-from-subfolders",
        "Each subfolder of a category is a group.",
        None,
    ),
]
Subtypes = Annotated[
    bool | None,
    _reading(
        "--subtypes/--no-subtypes", "Hidden groups are subtypes, such as breeds: split them.", None
    ),
]
SkipMasks = Annotated[
    bool | None,
    _reading("--skip-masks-and-blanks/--keep-masks-and-blanks", "Default: skip masks only.", None),
]


def _own_model(name: str, text: str, metavar: str | None = None) -> Any:
    return Option(name, metavar=metavar, help=text, rich_help_panel=_OWN_MODEL)


Labels = Annotated[
    str | None, _own_model("--labels", "Of its outputs, or a file that lists them.", "A,B,...")
]
KeepOrder = Annotated[
    bool, _own_model("--keep-order", "Without labels, take the categories in sorted order.")
]
Scale = Annotated[str | None, _own_model("--scale", "unit, imagenet, signed, bytes or caffe.")]
Channels = Annotated[str | None, _own_model("--channels", "rgb or bgr.")]
Fit = Annotated[str | None, _own_model("--fit", "squeeze or crop.")]
Side = Annotated[int | None, _own_model("--side", "Where the graph leaves it free.", "PX")]
Mean = Annotated[str | None, _own_model("--mean", "Of its normalisation, from 0 to 1.", "R,G,B")]
Std = Annotated[str | None, _own_model("--std", "Likewise.", "R,G,B")]
Head = Annotated[
    str | None,
    _own_model("--output", "The graph's output, or the table's column, to read.", "NAME"),
]
ModelSplit = Annotated[
    Path | None, _own_model("--split", "A table or list of what it was trained on.", "FILE")
]

Jobs = Annotated[int | None, Option(metavar="N", help="Threads. Default: one per core.")]
CacheDir = Annotated[Path | None, Option(metavar="DIR", help="Where finished stages are kept.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers see the dataset.")
]
Dpi = Annotated[int, Option(help="The resolution of PNG figures.")]


def reading_in(context: Context) -> dict[str, Any]:
    """The values of a command's options for reading the dataset, by their names in the API."""
    return _values_in(context, _READING)


def set_up_in(context: Context) -> dict[str, Any]:
    """The values of a command's options for the user's model, by their names in the API."""
    values = _values_in(context, _OWN_MODEL)
    return values | {name: comma_separated(values[name], float) for name in ("mean", "std")}


@contextmanager
def resources_in(context: Context) -> Iterator[dict[str, Any]]:
    """Show a progress bar, and give the keywords that every long call of the API takes."""
    given = {name: context.params.get(name) for name in ("jobs", "cache_dir", "scheduler")}
    with progress_bar() as progress:
        yield given | {"progress": progress}


def _values_in(context: Context, panel: str) -> dict[str, Any]:
    own = (p.name for p in context.command.params if getattr(p, "rich_help_panel", "") == panel)
    return {name: context.params[name] for name in own if name}


def comma_separated(text: str | None, convert: Callable[[str], T]) -> list[T] | None:
    """Convert each item of an option's list. An option that was not given stays None."""
    if text is None:
        return None
    if not text.replace(",", "").strip():
        raise BadParameter(f"“{text}” is an empty list. Name at least one item.")
    try:
        return [convert(item.strip()) for item in text.split(",") if item.strip()]
    except ValueError as error:
        raise BadParameter(f"“{text}” is not a list of numbers, such as 2,4,6.") from error


def finding_names(options: list[str] | None) -> list[str] | None:
    """Split the values of --findings, in which a name with a comma may be quoted."""
    if options is None:
        return None
    if names := comma_list(options):
        return names
    raise BadParameter(f"“{options[0]}” is an empty list. Name at least one item.")
