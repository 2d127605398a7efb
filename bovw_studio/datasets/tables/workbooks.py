"""Workbooks of Excel and LibreOffice."""

import io
import re
import zipfile

from python_calamine import CalamineWorkbook, SheetTypeEnum

from bovw_studio.datasets.tables.sheet import (
    Sheet,
    UnreadableTableError,
    check_bytes,
    check_size,
    numbered,
)

_ADDRESS = re.compile(rb'<c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def worksheets(path: str, data: bytes) -> list[Sheet]:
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
        check_bytes(path, sum(part.file_size for part in parts.infolist()))
        for part in parts.infolist():
            content, rows, letters = parts.read(part), 0, set[bytes]()
            for cell in _ADDRESS.finditer(content):
                rows = max(rows, int(cell[2]))
                letters.add(cell[1])
            check_size(path, rows * max(map(_column_number, letters), default=0))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters)))
