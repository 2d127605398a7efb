"""The sheets in a file of any kind."""

from pathlib import Path

from bovw_studio.datasets.containers.npz import npz_rows
from bovw_studio.datasets.containers.packs import NPZ, PARQUET
from bovw_studio.datasets.containers.parquet import parquet_at
from bovw_studio.datasets.files import find_file, open_file
from bovw_studio.datasets.tables.json_forms import json_sheet
from bovw_studio.datasets.tables.sheet import (
    MAX_BYTES,
    Sheet,
    UnreadableTableError,
    check_bytes,
)
from bovw_studio.datasets.tables.text import decoded, delimited_sheet, listed_sheet
from bovw_studio.datasets.tables.workbooks import worksheets
from bovw_studio.errors import DatasetError

DELIMITED, XML = (".csv", ".tsv"), ".xml"
_TEXTS = dict.fromkeys(DELIMITED, delimited_sheet) | {".txt": listed_sheet}
_TEXTS |= dict.fromkeys((".json", ".jsonl", ".ndjson"), json_sheet)
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (*_TEXTS, *_WORKBOOKS, PARQUET, XML)


def read_sheets(root: Path, path: str, encoding: str) -> list[Sheet]:
    """Raises UnreadableTableError."""
    suffix = "." + path.rpartition(".")[2].lower()
    try:
        if suffix == PARQUET:
            header, *rows = parquet_at(_on_disk(root, path)).rows()
            return [Sheet.of_records(path, header, rows)]
        with open_file(root, path) as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableTableError(f"Cannot read {path}: {error.strerror}.") from error
    except DatasetError as error:
        raise UnreadableTableError(str(error)) from error
    check_bytes(path, len(data))
    if suffix == XML:
        raise UnreadableTableError(
            f"{path} is XML, which is not read. Export its labels as CSV, with the columns file and label.",
            data.decode(errors="replace"),
        )
    if suffix in _WORKBOOKS:
        return worksheets(path, data)
    return [_TEXTS.get(suffix, delimited_sheet)(path, decoded(path, data, encoding)[0])]


def pack_sheet(root: Path, path: str) -> Sheet | None:
    """What a pack says of its images, whose paths are the first column. None if it has none."""
    file = _on_disk(root, path)
    try:
        if path.lower().endswith(NPZ):
            header, *rows = npz_rows(file)
        elif parquet_at(file).has_images:
            header, *rows = parquet_at(file).rows()
        else:
            return None
    except OSError as error:
        raise DatasetError(f"Cannot read {path}: {error.strerror}.") from error
    return Sheet.of_records(path, ["", *header], ([f"{path}#{n}", *r] for n, r in enumerate(rows)))


def _on_disk(root: Path, path: str) -> Path:
    file, member = find_file(root, path)
    if member:
        raise DatasetError(f"{member} lies inside {file.name}. Unpack that first.")
    return file
