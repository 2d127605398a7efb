"""Reading the sheets in a file of any kind: text, XML, a workbook, Parquet or arrays."""

from pathlib import Path

from bovw_studio.datasets.containers.array_files import array_rows
from bovw_studio.datasets.containers.packs import ARRAY_FILES, PARQUET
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
from bovw_studio.datasets.tables.workbooks import WORKBOOKS, worksheets
from bovw_studio.datasets.tables.xml_forms import cvat_sheet
from bovw_studio.errors import DatasetError

DELIMITED, XML = (".csv", ".tsv"), ".xml"
_TEXTS = dict.fromkeys(DELIMITED, delimited_sheet) | {".txt": listed_sheet}
_TEXTS |= dict.fromkeys((".json", ".jsonl", ".ndjson"), json_sheet)
TABLE_SUFFIXES = (*_TEXTS, *WORKBOOKS, PARQUET, XML)


def read_sheets(root: Path, path: str, encoding: str) -> list[Sheet]:
    """Return a file's sheets, of which only a workbook has several. Raises UnreadableTableError."""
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
        return [cvat_sheet(path, data, encoding)]
    if suffix in WORKBOOKS:
        return worksheets(path, data)
    return [_TEXTS.get(suffix, delimited_sheet)(path, decoded(path, data, encoding)[0])]


def pack_sheet(root: Path, path: str) -> Sheet | None:
    """Return a pack's own table, with its images' paths first, or None if it holds no images."""
    file = _on_disk(root, path)
    try:
        if path.lower().endswith(ARRAY_FILES):
            header, *rows = array_rows(file)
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
