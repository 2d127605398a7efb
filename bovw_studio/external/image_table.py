"""A table about a study's images, which may have been written on another machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bovw_studio.datasets.dataset import Dataset, Part
from bovw_studio.datasets.names import part_named
from bovw_studio.datasets.tables.file_index import FileIndex
from bovw_studio.datasets.tables.headings import columns_headed
from bovw_studio.datasets.tables.label_table import narrowed, part_in
from bovw_studio.datasets.tables.sources import read_sheets
from bovw_studio.errors import ModelError
from bovw_studio.wording import listed


@dataclass(frozen=True)
class Line:
    """One row of a table that names one of the dataset's images."""

    number: int
    path: str
    """The path of its image within the dataset."""
    cells: list[str]
    part: Part | None


@dataclass(frozen=True)
class ImageTable:
    """A table whose rows have been matched to a dataset's images."""

    name: str
    header: list[str]
    """Empty headings, where the table has none."""
    free: list[int]
    """The columns that are not the file's or the split's."""
    lines: list[Line]
    unmatched: list[str]
    """Cells that name none of the dataset's images."""


def read_image_table(path: Path, dataset: Dataset, encoding: str) -> ImageTable:
    """Read a file's longest sheet, find its column of files, and match each row to an image."""
    index = FileIndex(list(dataset.positions))
    sheet = max(read_sheets(path.parent, path.name, encoding), key=lambda each: len(each.rows))
    rows = ({0: sheet.header} if sheet.header else {}) | sheet.rows
    width = max(map(len, rows.values()), default=0)
    rows = {number: cells + [""] * (width - len(cells)) for number, cells in rows.items()}
    files = _file_column(path.name, list(rows.values()), index)
    header, body = _header_and_body(rows, files, index)
    splits, truths = (columns_headed(header, role)[:1] for role in ("split", "label"))
    lines, unmatched = [], []
    for number, cells in body.items():
        part = part_in(sheet.place(number), cells[splits[0]]) if splits else None
        folders = [cells[at] for at in truths]
        found = narrowed(index.find_moved(cells[files]), folders, part or part_named(path.stem))
        if len(found) > 1:
            raise ModelError(
                f"Line {number} of {path.name} could mean {listed(found, 3)}. Give whole paths."
            )
        if found:
            lines.append(Line(number, found[0], cells, part))
        else:
            unmatched.append(cells[files] or f"line {number}")
    free = [at for at in range(width) if at not in (files, *splits)]
    return ImageTable(path.name, header, free, lines, unmatched)


def _file_column(name: str, rows: Sequence[list[str]], index: FileIndex) -> int:
    """Numbers may happen to be the names of files, so a column of anything else comes first."""

    def fit(at: int) -> tuple[bool, int]:
        cells = {cells[at] for cells in rows if cells[at] and index.find_moved(cells[at])}
        return not all(cell.isdigit() for cell in cells), len(cells)

    headed = columns_headed(rows[0], "file") if rows else []
    best = max([*headed, *range(len(rows[0]) if rows else 0)], key=fit, default=None)
    if best is None or not fit(best)[1]:
        raise ModelError(f"{name} names none of this study's images. Give it a column of files.")
    return best


def _header_and_body(
    rows: dict[int, list[str]], files: int, index: FileIndex
) -> tuple[list[str], dict[int, list[str]]]:
    """The header is the last row before the first image that does not look like a file's."""
    first = next(number for number, cells in rows.items() if index.find_moved(cells[files]))
    above = [number for number in rows if number < first and "." not in rows[number][files]]
    headed = [number for number in above if columns_headed(rows[number], "file")]
    start = (headed or above or [0])[-1]
    header = rows.get(start, [""] * len(rows[first]))
    return header, {n: cells for n, cells in rows.items() if n > start and cells != header}
