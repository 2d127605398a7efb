"""Reading one CSV of file, label, split and group, as spreadsheets and people write it."""

import csv
import io
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bovw_studio.datasets.dataset import Part
from bovw_studio.datasets.file_index import FileIndex
from bovw_studio.datasets.names import part_named, tidy
from bovw_studio.errors import DatasetError
from bovw_studio.wording import listed

_HEADINGS = {  # For each role, the likeliest first.
    "file": ("path|filepath", "file", "image|img|photo|picture", "id|name|fname"),
    "label": ("label", "category", "class|classification", "target|species|breed|diagnosis"),
    "split": ("split", "set|subset|partition"),
    "group": ("group", "patient|subject|video|burst"),
}
_BEFORE_HEADING = "(image|img|relative|rel|class|data)?"
_AFTER_HEADING = ("(names?|paths?|file|filename)", "s?", "id")
_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}
_DELIMITERS = "\t;,|"
_ROWS_TO_LOOK_AT = 100
_REMEDY = "Give it a header row with the columns file and label, and optionally split and group."


class UnrelatedTableError(DatasetError):
    """The table labels none of the images, so it was probably never meant to."""


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    file: str
    label: str | None
    part: Part | None
    group: str | None
    others: dict[str, str]
    """The values in the columns that have no role, by heading."""


@dataclass(frozen=True)
class LabelTable:
    path: str
    rows: list[Row]
    label_heading: str | None
    """None where the label's column was only guessed, as the one that remained."""
    header: list[str]
    header_line: int
    """0 where it has none."""
    columns: dict[str, int]
    """By role: file, label, and perhaps split and group."""


def read_table(root: Path, path: str, index: FileIndex, *, may_guess: bool) -> LabelTable:
    """Read the table at `path`, or raise DatasetError with what is wrong with it.

    With `may_guess`, the one column beside the file's is the label, whatever its heading.
    """
    lines = read_cells(root, path)
    start = max(
        list(lines)[:_ROWS_TO_LOOK_AT], key=lambda line: _count_roles(lines[line]), default=0
    )
    header = lines[start] if start and _count_roles(lines[start]) else []
    is_named = bool(columns_headed(header, "label"))
    if not (is_named or may_guess):
        raise UnrelatedTableError(f"{path} has no column of labels. {_REMEDY}")
    body = {
        line: cells
        for line, cells in lines.items()
        if (line > start or not header) and cells != header
    }
    folder = posixpath.dirname(path)
    columns = _find_columns(path, header, body, lambda cell: bool(index.find(cell, folder)))

    others = _other_columns(header, columns)
    rows = []
    for line, cells in body.items():
        if (
            header
            and len(cells) > len(header)
            and index.find(_cell(cells, columns["file"]), folder)
        ):
            raise DatasetError(
                f"Line {line} of {path} has more cells than the header. "
                "Name every column, and put quotes around a value that holds the separator."
            )
        roles = {role: _cell(cells, at) for role, at in columns.items()}
        values = {
            name: value for name, at in others.items() if (value := value_of(_cell(cells, at)))
        }
        rows.append(_parse_row(path, line, roles, values))
    return LabelTable(
        path,
        rows,
        header[columns["label"]] if is_named else None,
        header,
        start if header else 0,
        columns,
    )


def read_cells(root: Path, path: str) -> dict[int, list[str]]:
    """The rows that hold anything, by line number, without padding or trailing empty cells."""
    try:
        text = (root / path).read_text(encoding="utf-8-sig")
        return _split(text, delimiter_of(text))
    except UnicodeDecodeError as error:
        raise DatasetError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except OSError as error:
        raise DatasetError(f"Cannot read {path}: {error.strerror}.") from error
    except csv.Error as error:
        raise DatasetError(f"{path} is not valid CSV: {error}. Look for an open quote.") from error


def delimiter_of(text: str) -> str:
    def fit(delimiter: str) -> tuple[int, int]:
        rows = _split(text, delimiter, _ROWS_TO_LOOK_AT).values()
        return max(map(_count_roles, rows), default=0), sum(len(cells) > 1 for cells in rows)

    return max(_DELIMITERS, key=fit)


def records(text: str, delimiter: str) -> Iterator[tuple[range, list[str]]]:
    """Each row's cells, and the numbers of the lines that it takes, from 1."""
    lines, line = io.StringIO(text, newline=""), 1
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield range(line, reader.line_num + 1), cells
        line = reader.line_num + 1


def _split(text: str, delimiter: str, most: int | None = None) -> dict[int, list[str]]:
    rows = {}
    for lines, row in records(text, delimiter):
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows[lines.start] = cells
        if len(rows) == most:
            break
    return rows


def _count_roles(cells: list[str]) -> int:
    """How much a row looks like the header. A title has only one cell."""
    return sum(bool(columns_headed(cells, role)) for role in _HEADINGS) if cells[1:] else 0


def columns_headed(header: list[str], role: str) -> list[int]:
    """The columns whose headings fit a role, the best first. Names are better than ids."""
    headings = [re.sub(r"\(.*\)|[\W_]", "", cell.casefold()) for cell in header]
    patterns = [
        re.compile(f"{_BEFORE_HEADING}({words}){after}")
        for words in _HEADINGS[role]
        for after in _AFTER_HEADING
    ]
    return [at for wanted in patterns for at, name in enumerate(headings) if wanted.fullmatch(name)]


def _find_columns(
    path: str, header: list[str], body: dict[int, list[str]], is_image: Callable[[str], bool]
) -> dict[str, int]:
    """The column of each role. The file's is the one that really names images."""

    def column(at: int) -> list[str]:
        return [_cell(cells, at) for cells in body.values()]

    everything = range(max(map(len, body.values()), default=0))
    columns: dict[str, int] = {}
    for role in ("label", "split", "group"):
        for at in columns_headed(header, role):
            first = columns.setdefault(role, at)
            if header[at].casefold() == header[first].casefold() and column(at) != column(first):
                raise DatasetError(f'{path} has two columns called "{header[at]}". Remove one.')
    free = [at for at in everything if at not in columns.values()]
    for at in columns_headed(header, "file") + free:
        if any(map(is_image, filter(None, column(at)))):
            columns["file"] = at
            break
    else:
        fault = DatasetError if "label" in columns else UnrelatedTableError
        raise fault(f"{path} names none of the images in its folder or below. {_REMEDY}")
    if "label" not in columns:
        others = [at for at in free if at != columns["file"]]
        if len(others) != 1:
            found = f" Its columns are {listed(list(filter(None, header)))}." if header else ""
            raise DatasetError(f"{path} has no column that is clearly the label.{found} {_REMEDY}")
        columns["label"] = others[0]
    return columns


def _other_columns(header: list[str], columns: dict[str, int]) -> dict[str, int]:
    """By heading. A repeated heading is told apart by the number of its column."""
    others: dict[str, int] = {}
    for at, heading in enumerate(map(tidy, header)):
        if heading and at not in columns.values():
            others[f"{heading} ({at + 1})" if heading in others else heading] = at
    return others


def _parse_row(path: str, line: int, cells: dict[str, str], others: dict[str, str]) -> Row:
    if any("\n" in cell for cell in cells.values()):
        raise DatasetError(f"A value on line {line} of {path} runs on. Look for an open quote.")
    label, group = (value_of(cells.get(role, "")) for role in ("label", "group"))
    return Row(
        line, cells["file"], label, part_in(path, line, cells.get("split", "")), group, others
    )


def part_in(path: str, line: int, cell: str) -> Part | None:
    split = value_of(cell)
    part = part_named(split) if split else None
    if split and not part:
        raise DatasetError(
            f'Line {line} of {path} gives the split "{split}". '
            "Use train, validation or test, or rename the column if it is not a split."
        )
    return part


def _cell(cells: list[str], at: int) -> str:
    return cells[at] if at < len(cells) else ""


def value_of(cell: str) -> str | None:
    return None if cell.casefold() in _NO_VALUE else tidy(cell)
