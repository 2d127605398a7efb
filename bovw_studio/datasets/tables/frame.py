"""A sheet by columns, under its header, and the column that names the images."""

import posixpath
import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, zip_longest

from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import Part, is_added
from bovw_studio.datasets.formats import EXTENSIONS
from bovw_studio.datasets.names import part_in_path, part_named, tidy
from bovw_studio.datasets.tables.annotated import AnnotationSheet
from bovw_studio.datasets.tables.file_index import FileIndex, is_number
from bovw_studio.datasets.tables.headings import columns_headed, count_roles
from bovw_studio.datasets.tables.sheet import Sheet, UnreadableTableError, check_size
from bovw_studio.datasets.tables.text import ROWS_TO_LOOK_AT, runs_on
from bovw_studio.errors import ChoiceError
from bovw_studio.wording import capitalised, listed

TRAIN_AND_VALIDATION = re.compile(r"train[\W_]?val(id)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Frame:
    """A sheet's cells by column, with its header set apart and title rows dropped."""

    sheet: Sheet
    header: list[str]
    """One for each column. Empty where it has no heading."""
    header_line: int
    """0 where the header is no row of the sheet."""
    lines: list[int]
    columns: list[list[str]]
    file: int | None = None
    """The column that names images."""
    joined: tuple[str, ...] = ()
    """The paths of the tables whose columns were added to it."""

    @property
    def folder(self) -> str:
        """Within the dataset. A table that lies elsewhere counts as lying at the top."""
        return "" if is_added(self.sheet.path) else posixpath.dirname(self.sheet.path)

    @property
    def annotations(self) -> AnnotationSheet | None:
        return self.sheet if isinstance(self.sheet, AnnotationSheet) else None

    @cached_property
    def side(self) -> Part | None:
        """Return the side of the split that its name gives, as "train.csv" and "val/labels.csv" do."""
        if self.sheet.files:  # Its path is that of a list of names.
            return None
        for name in (self.sheet.tab, posixpath.splitext(posixpath.basename(self.sheet.path))[0]):
            words = re.split(r"[\W_]+", TRAIN_AND_VALIDATION.sub("train", name))
            sides = set(filter(None, map(part_named, words)))
            if sides:
                return sides.pop() if len(sides) == 1 else None
        return part_in_path(self.folder)

    def title(self, at: int) -> str:
        """Return what the user calls a column: its heading, or its number."""
        return tidy(self.header[at]) or str(at + 1)

    @property
    def titles(self) -> list[str]:
        return [self.title(at) for at in range(len(self.header))]

    def column_called(self, name: str) -> int | None:
        titles, wanted = self.titles, tidy(name)
        exact = [at for at, title in enumerate(titles) if title == wanted]
        alike = [at for at, title in enumerate(titles) if title.casefold() == wanted.casefold()]
        numbered = [at for at in range(len(titles)) if wanted == str(at + 1)]
        return next(iter(exact or alike or numbered), None)


def headed(sheet: Sheet, index: FileIndex) -> Frame:
    """Find a sheet's header, and arrange the rows below it in columns of equal length."""
    start = 0 if sheet.header else _header_line(sheet, index)
    header = sheet.header or sheet.rows.get(start, [])
    body = {n: cells for n, cells in sheet.rows.items() if n > start and cells != header}
    width = max([len(header), *map(len, body.values())])
    check_size(sheet.path, width * len(body))
    columns = [list(column) for column in zip_longest(*body.values(), fillvalue="")]
    columns += [[""] * len(body) for _ in range(width - len(columns))]
    return Frame(sheet, header + [""] * (width - len(header)), start, list(body), columns)


def frame_of(sheet: Sheet, index: FileIndex, choices: Choices) -> Frame:
    """Frame a sheet and find its file column. Raises ChoiceError if that or its rows are in doubt."""
    frame = headed(sheet, index)
    if frame.annotations:
        return replace(frame, file=0)
    _check_quotes(sheet, index)
    chosen = frame.column_called(choices.file_column) if choices.file_column else None
    file = _file_column(frame, index) if chosen is None else chosen
    if file is not None and frame.header_line:
        _check_widths(frame, frame.columns[file], index)
    return replace(frame, file=file)


def _header_line(sheet: Sheet, index: FileIndex) -> int:
    """Return the line most like a header above the first image, or 0. Titles may lie above it."""
    above: list[int] = []
    for line, cells in islice(sheet.rows.items(), ROWS_TO_LOOK_AT):
        is_data = any(index.has_name(cell) and not is_number(cell) for cell in cells)
        if is_data and count_roles(cells) < 2:
            break
        above.append(line)
    best = max(above, key=lambda line: count_roles(sheet.rows[line]), default=0)
    if best and count_roles(sheet.rows[best]):
        return best
    # Unknown headings: the first row of full width, if it holds only words.
    width = max(map(len, islice(sheet.rows.values(), ROWS_TO_LOOK_AT)), default=0)
    first = next((line for line in above if len(sheet.rows[line]) == width), 0)
    cells = sheet.rows.get(first, [])
    is_data = any(is_number(c) or c.lower().endswith(EXTENSIONS) or "/" in c for c in cells[:2])
    return 0 if is_data else first


def _check_widths(frame: Frame, files: list[str], index: FileIndex) -> None:
    sheet = frame.sheet
    for line, file in zip(frame.lines, files, strict=True) if sheet.unit == "line" else ():
        if len(sheet.rows[line]) > len(sheet.rows[frame.header_line]) and index.has_name(file):
            raise UnreadableTableError(
                f"{capitalised(sheet.place(line))} has more cells than the header. "
                "Name every column, and put quotes around a value that holds the separator.",
                sheet.text,
            )


def _check_quotes(sheet: Sheet, index: FileIndex) -> None:
    """A note may have several lines, but none that begins another image's row."""
    for line, cells in sheet.rows.items() if sheet.unit == "line" else ():
        for cell in cells:
            if "\n" in cell or "\r" in cell:
                later = (re.split(r"[\t;,|]", each) for each in cell.splitlines()[1:])
                rows = (row for row in later if len(row) >= max(2, len(cells)))
                if any(index.has_name(each.strip(' "')) for row in rows for each in row):
                    raise UnreadableTableError(runs_on(sheet.place(line)), sheet.text)


def _file_column(frame: Frame, index: FileIndex) -> int | None:
    """Return the column that names most images. Names beat numbers, which may match by chance."""
    labels, files = (columns_headed(frame.header, role) for role in ("label", "file"))
    found = {
        at: {cell for cell in set(column) if cell and index.has_name(cell)}
        for at, column in enumerate(frame.columns)
        if at not in labels
    }
    most = max(map(len, found.values()), default=0)

    def score(at: int) -> tuple[bool, int, int]:
        rank = files.index(at) if at in files else len(files)
        return not all(map(is_number, found[at])), -rank, len(found[at])

    ranked = sorted((at for at in found if 2 * len(found[at]) >= most > 0), key=score, reverse=True)
    rivals = [at for at in ranked if score(at) == score(ranked[0])]
    samples = [frame.columns[at][:ROWS_TO_LOOK_AT] for at in rivals]
    named = [[index.find_moved(cell, frame.folder) for cell in cells] for cells in samples]
    if any(images != named[0] for images in named):
        raise ChoiceError(
            f"In {frame.sheet.name}, the columns {listed([*map(frame.title, rivals)])} name "
            "different images. Choose the file column (--file-column)."
        )
    return ranked[0] if ranked else None
