"""Reading the sheets in a file of any kind: text, a workbook, Parquet or .npz."""

import io
import re
import zipfile
from pathlib import Path

from python_calamine import CalamineWorkbook, SheetTypeEnum

from bovw_studio.datasets.containers.npz import npz_rows
from bovw_studio.datasets.containers.packs import NPZ, PARQUET
from bovw_studio.datasets.containers.parquet import parquet_at
from bovw_studio.datasets.files import find_file, open_file
from bovw_studio.datasets.tables.json_forms import json_sheet
from bovw_studio.datasets.tables.sheet import Sheet, UnreadableTableError, check_size, numbered
from bovw_studio.datasets.tables.text import decoded, delimited_sheet, listed_sheet
from bovw_studio.errors import DatasetError

MAX_BYTES = 256 * 2**20
DELIMITED, XML = (".csv", ".tsv"), ".xml"
_TEXTS = dict.fromkeys(DELIMITED, delimited_sheet) | {".txt": listed_sheet}
_TEXTS |= dict.fromkeys((".json", ".jsonl", ".ndjson"), json_sheet)
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (*_TEXTS, *_WORKBOOKS, PARQUET, XML)
_ADDRESS = re.compile(rb'<c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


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
    _check_bytes(path, len(data))
    if suffix == XML:
        raise UnreadableTableError(
            f"{path} is XML, which is not read. Export its labels as CSV, with the columns file and label.",
            data.decode(errors="replace"),
        )
    if suffix in _WORKBOOKS:
        return _worksheets(path, data)
    return [_TEXTS.get(suffix, delimited_sheet)(path, decoded(path, data, encoding)[0])]


def pack_sheet(root: Path, path: str) -> Sheet | None:
    """Return a pack's own table, with its images' paths first, or None if it holds no images."""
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


def _worksheets(path: str, data: bytes) -> list[Sheet]:
    try:
        if data.startswith(b"PK"):
            _check_parts(path, data)
        book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
        tabs = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        for tab in tabs:
            sheet = book.get_sheet_by_name(tab)
            check_size(path, sheet.height * sheet.width)
            rows = numbered(sheet.to_python(), first=1 + (sheet.start or (0, 0))[0])
            sheets.append(Sheet(path, rows, tab=tab if len(tabs) > 1 else "", unit="row"))
    except (UnreadableTableError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine's Rust is no Exception.
        raise UnreadableTableError(
            f"{path} is damaged, or has a password. Save it again, without one."
        ) from error
    return sheets


def _check_parts(path: str, data: bytes) -> None:
    """calamine fills the rectangle round all cells, and one stray far away would end the process."""
    with zipfile.ZipFile(io.BytesIO(data)) as parts:
        _check_bytes(path, sum(part.file_size for part in parts.infolist()))
        for part in parts.infolist():
            content, rows, letters = parts.read(part), 0, set[bytes]()
            for cell in _ADDRESS.finditer(content):
                rows = max(rows, int(cell[2]))
                letters.add(cell[1])
            check_size(path, rows * max(map(_column_number, letters), default=0))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters)))


def _check_bytes(path: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableTableError(
            f"{path} is past the limit of {MAX_BYTES >> 20} MB. Keep only the columns that matter."
        )
