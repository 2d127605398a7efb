"""Tables as CSV files that a spreadsheet opens as they were meant."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bovw_studio.storage.files import replacing
from bovw_studio.table import Cell

_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, rows: Iterable[Sequence[Cell]]) -> None:
    """Write rows as CSV, with an apostrophe before text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in rows)
    with replacing(path) as file:
        file.write(text.getvalue().encode("utf-8-sig", errors="backslashreplace"))


def _as_text(cell: Cell) -> Cell:
    is_formula = isinstance(cell, str) and cell.startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula and not _NEGATIVE_NUMBER.fullmatch(str(cell)) else cell
