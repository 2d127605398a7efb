"""A table's cells as text, whatever file they came from."""

import datetime
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bovw_studio.errors import ChoiceError

MAX_BYTES = 256 * 2**20
MAX_CELLS = 30_000_000
LIST_SEPARATOR = "|"


class UnreadableTableError(ChoiceError):
    """A file that cannot be read as a table."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text
        """As much as could be read, to tell whether it is about the images at all."""

    @property
    def words(self) -> list[str]:
        """Return the cells and the words in the text that could be read."""
        cells = re.split(r"""[\r\n\t,;|"<>]+""", self.text.replace("\0", ""))
        return [*dict.fromkeys(word for cell in cells for word in (cell.strip(), *cell.split()))]


@dataclass(frozen=True)
class Sheet:
    """The rows of one text table or worksheet, before its header is known."""

    path: str
    rows: dict[int, list[str]]
    """Those that hold anything, by number, without padding or trailing empty cells."""
    header: list[str] | None = None
    """Where the format has one of its own."""
    tab: str = ""
    """Its name, in a workbook of several."""
    unit: str = "line"
    files: Sequence[str] = ()
    """Those that it was put together from, where each image has a file of its own."""

    @staticmethod
    def of_records(
        path: str, header: Sequence[object], rows: Iterable[Sequence[object]]
    ) -> "Sheet":
        return Sheet(path, numbered(rows), [*map(as_text, header)], unit="record")

    @property
    def name(self) -> str:
        return f"{self.path} ({self.tab})" if self.tab else self.path

    @property
    def text(self) -> str:
        return "\n".join(map("\t".join, self.rows.values()))

    def place(self, number: int) -> str:
        return f"{self.unit} {number} of {self.name}"


def numbered(rows: Iterable[Sequence[object]], first: int = 1) -> dict[int, list[str]]:
    """Return the rows that hold anything, as text, by their numbers."""
    found = ((number, trimmed(map(as_text, row))) for number, row in enumerate(rows, first))
    return {number: cells for number, cells in found if cells}


def trimmed(row: Iterable[str]) -> list[str]:
    """Strip each cell of a row, and drop the empty cells at its end."""
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def as_text(value: object) -> str:
    """Return a value as a person would have typed it. A workbook holds every number as a float."""
    match value:
        case None | dict() | bytes():
            return ""
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case list():
            return LIST_SEPARATOR.join(filter(None, map(as_text, value)))
        case datetime.date():
            return value.isoformat()
    # JSON may hold half of a surrogate pair, which no file or label could.
    return str(value).encode(errors="replace").decode()


def check_size(path: str, cells: int) -> None:
    """Raise UnreadableTableError for a table with more cells than the limit."""
    if cells > MAX_CELLS:
        raise UnreadableTableError(
            f"{path} is past the limit of {MAX_CELLS:,} cells. Keep only the columns that matter."
        )


def check_bytes(path: str, size: int) -> None:
    """Raise UnreadableTableError for a table with more bytes than the limit."""
    if size > MAX_BYTES:
        raise UnreadableTableError(
            f"{path} is past the limit of {MAX_BYTES >> 20} MB. Keep only the columns that matter."
        )
