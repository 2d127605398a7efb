"""What a set of choices makes of a dataset, for a user who is still choosing."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bovw_studio.datasets.choices import NONE, Choices
from bovw_studio.datasets.containers.packs import NPZ, PARQUET
from bovw_studio.datasets.describing import reading_of
from bovw_studio.datasets.discovery import list_dataset, starting_point
from bovw_studio.datasets.tables.file_index import FileIndex
from bovw_studio.datasets.tables.finding import MOST_TABLES, candidate_tables
from bovw_studio.datasets.tables.frame import Frame, headed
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
    """The first of one table."""
    reading: dict[str, str]
    """Empty where the choices give no dataset."""
    remarks: tuple[str, ...]
    """Warnings, or why there is no dataset."""


def preview_reading(place: Path, choices: Choices, progress: Progress) -> ReadingPreview:
    """Try to list a dataset under these choices, and return the outcome and a table's first rows."""
    root, choices = starting_point(place, choices)
    listing = list_files(root, progress)
    tables = candidate_tables(listing) + [p for p in listing.others if p.lower().endswith(NPZ)]
    remarks: tuple[str, ...]
    try:
        dataset = list_dataset(root, progress, choices)
    except DatasetError as error:
        used, reading, remarks = list[str](), dict[str, str](), (str(error),)
    else:
        sizes = [f"{name} ({count:,})" for name, count in dataset.counts.items()]
        reading = {"images": f"{len(dataset.entries):,} in {listed(sizes, 8)}"}
        reading |= reading_of(dataset)
        reading["skipped"] = counted(len(dataset.skipped), "file")
        used, remarks = [path for path in dataset.tables if path in tables], dataset.warnings
    shown = used or tables if choices.table in ("", NONE) else [choices.table]
    index, frames = FileIndex(listing.images), list[Frame]()
    for path in shown[:_TABLES]:
        progress.check()
        with suppress(DatasetError):  # The remarks say why.
            packed = pack_sheet(root, path) if path.lower().endswith((NPZ, PARQUET)) else None
            sheets = [packed] if packed else read_sheets(root, path, choices.encoding)
            frames += [headed(sheet, index) for sheet in sheets if sheet.rows]
    columns = [title for frame in frames for title in frame.titles]
    rows = _first_rows(frames[0]) if frames else Table("No table to show", [], [])
    offered = [*dict.fromkeys([*shown, *tables[:MOST_TABLES]])]
    return ReadingPreview(root, choices, offered, [*dict.fromkeys(columns)], rows, reading, remarks)


def _first_rows(frame: Frame) -> Table:
    rows = zip(*(column[:_ROWS] for column in frame.columns), strict=True)
    return Table(frame.sheet.name, frame.titles, list(rows))
