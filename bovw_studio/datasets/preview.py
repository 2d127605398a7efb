"""What a set of choices makes of a dataset, for a user who is still choosing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from bovw_studio.datasets.choices import NONE, Choices
from bovw_studio.datasets.containers.packs import ARRAY_FILES, PACKS
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.describing import reading_of
from bovw_studio.datasets.discovery import read_dataset
from bovw_studio.datasets.starting_point import starting_point
from bovw_studio.datasets.tables.file_index import FileIndex
from bovw_studio.datasets.tables.finding import MOST_TABLES, candidate_tables
from bovw_studio.datasets.tables.frame import Frame, headed
from bovw_studio.datasets.tables.label_cells import flag_columns
from bovw_studio.datasets.tables.sidecars import YAML
from bovw_studio.datasets.tables.sources import pack_sheet, read_sheets
from bovw_studio.datasets.walking import list_files
from bovw_studio.errors import DatasetError
from bovw_studio.table import Table
from bovw_studio.wording import counted, listed
from bovw_studio.work.progress import Progress

_ROWS = 50
_TABLES = 12


@dataclass(frozen=True)
class ReadingPreview:
    """What the window shows while the user chooses a dataset's table and columns."""

    root: Path
    choices: Choices
    tables: list[str]
    """Those that could be chosen."""
    columns: list[str]
    rows: Table
    """The first of one table, or else some images with their labels."""
    reading: dict[str, str]
    """Empty where the choices give no dataset."""
    remarks: tuple[str, ...]
    """Warnings, or what must be settled first."""
    is_usable: bool
    targets: list[str]
    """The labels that could be studied against the rest."""
    levels: list[str]
    """A few of the folders' names at each level, from the top."""


def preview_reading(place: Path, choices: Choices, progress: Progress) -> ReadingPreview:
    """Try to list a dataset under these choices, and return the outcome and a table's first rows."""
    root, choices = starting_point(place, choices)
    listing, dataset = list_files(root, progress, choices.encoding), None
    tables = candidate_tables(listing)
    tables += [path for path in listing.others if path.lower().endswith((*ARRAY_FILES, *YAML))]
    try:
        dataset, question = read_dataset(root, progress, choices)
    except DatasetError as error:
        question = str(error)
    used = [path for path in dataset.tables if path in tables] if dataset else []

    shown = used or tables if choices.table in ("", NONE) else [choices.table]
    index, frames = FileIndex(listing.images), list[Frame]()
    for path in shown[:_TABLES]:
        progress.check()
        with suppress(DatasetError):  # The remarks say why.
            packed = pack_sheet(root, path) if path.lower().endswith(PACKS) else None
            sheets = [packed] if packed else read_sheets(root, path, choices.encoding)
            frames += [headed(sheet, index) for sheet in sheets if sheet.rows]
    if dataset and dataset.entries and not (used or choices.columns):
        frames = []  # No table is used, so it shows what each image gets.
    flags = [f.title(at) for f in frames for at in flag_columns(f, range(len(f.header)))]
    targets = [*(dataset.labels_on_offer or dataset.categories if dataset else ()), *flags]
    return ReadingPreview(
        root,
        choices,
        tables=[*dict.fromkeys([*shown, *tables[:MOST_TABLES]])],
        columns=[*dict.fromkeys(title for frame in frames for title in frame.titles)],
        rows=_first_rows(frames[0]) if frames else _examples(dataset),
        reading=_reading(dataset) if dataset and dataset.entries else {},
        remarks=(question,) if question or not dataset else dataset.warnings,
        is_usable=not question,
        targets=[*dict.fromkeys(targets)],
        levels=_levels(listing.images),
    )


def _reading(dataset: Dataset) -> dict[str, str]:
    sizes = [f"{name} ({count:,})" for name, count in dataset.counts.items()]
    images = {"images": f"{len(dataset.entries):,} in {listed(sizes, 8)}"}
    return images | reading_of(dataset) | {"skipped": counted(len(dataset.skipped), "file")}


def _examples(dataset: Dataset | None) -> Table:
    entries = dataset.entries[:: 1 + len(dataset.entries) // _ROWS] if dataset else ()
    rows = [(entry.path, entry.category) for entry in entries]
    return Table(
        "Some images and their labels" if rows else "No table to show", ["Image", "Label"], rows
    )


def _levels(images: Sequence[str]) -> list[str]:
    folders = [each.split("/") for each in {path.rpartition("/")[0] for path in images} if each]
    return [listed(sorted(set(filter(None, names))), 3) for names in zip_longest(*folders)]


def _first_rows(frame: Frame) -> Table:
    rows = zip(*(column[:_ROWS] for column in frame.columns), strict=True)
    return Table(frame.sheet.name, frame.titles, list(rows))
