"""The worksheets of Excel and OpenDocument files."""

import io
import re
import zipfile
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from bovw_studio.datasets.tables.sheet import (
    Sheet,
    UnreadableTableError,
    check_bytes,
    check_size,
    numbered,
)

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ADDRESS = re.compile(rb'<c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def worksheets(path: str, data: bytes) -> list[Sheet]:
    """Read the sheets that a person sees. A hidden one often holds old labels."""
    try:
        if data.startswith(b"PK"):
            _check_parts(path, data)
        book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
        shown = (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
        tabs = [each.name for each in shown if each.typ == SheetTypeEnum.WorkSheet]
        for tab in tabs:
            sheet = book.get_sheet_by_name(tab, load_merged_cells=not path.lower().endswith(".ods"))
            check_size(path, sheet.height * sheet.width)
            rows = numbered(_cells_of(sheet), first=1 + (sheet.start or (0, 0))[0])
            sheets.append(Sheet(path, rows, tab=tab if len(tabs) > 1 else "", unit="row"))
    except (UnreadableTableError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine's Rust is no Exception.
        raise UnreadableTableError(
            f"{path} is damaged, or has a password. Save it again, without one."
        ) from error
    return sheets


def _cells_of(sheet: CalamineSheet) -> list[list[Any]]:
    """A merged cell holds for each of its rows. What the file keeps beneath it is not shown."""
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for (first_row, first), (last_row, last) in sheet.merged_cell_ranges or ():
        covered, across = rows[max(0, first_row - top) : max(0, last_row - top + 1)], first - left
        if first_row >= top and covered and 0 <= across < sheet.width:
            value, width = covered[0][across], min(last - left + 1, sheet.width) - across
            for row in covered:
                row[across : across + width] = [value, *[""] * (width - 1)]
    return rows


def _check_parts(path: str, data: bytes) -> None:
    """calamine fills the rectangle round all cells, and one stray far away would end the process."""
    with zipfile.ZipFile(io.BytesIO(data)) as parts:
        check_bytes(path, sum(part.file_size for part in parts.infolist()))
        for part in parts.infolist():
            content, rows, letters = parts.read(part), 0, set[bytes]()
            for cell in _ADDRESS.finditer(content):
                rows = max(rows, int(cell[2]))
                letters.add(cell[1])
            check_size(path, rows * max(map(_column_number, letters), default=0))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters)))
