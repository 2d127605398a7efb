"""What one table says of each image."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from bovw_studio.datasets.boxes import Box
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import Part
from bovw_studio.datasets.names import in_mask_folder, part_in_path, part_named, tidy
from bovw_studio.datasets.tables.file_index import FileIndex, is_number
from bovw_studio.datasets.tables.frame import Frame
from bovw_studio.datasets.tables.headings import value_of
from bovw_studio.datasets.tables.label_cells import Labels, flags_in, labels_in, one_hot_labels
from bovw_studio.datasets.tables.roles import NUMBERED_SIDES, Roles, is_numbered_split, side_flagged
from bovw_studio.datasets.tables.text import runs_on
from bovw_studio.errors import ChoiceError, DatasetError
from bovw_studio.wording import capitalised, listed

_FEW_NAMESAKES = 8


@dataclass(frozen=True, slots=True)
class Row:
    """What one row of a table says, and the images that it may be about."""

    line: int
    file: str
    images: Sequence[str]
    """Every one that it may mean."""
    labels: Labels
    part: Part | None
    group: str | None
    boxes: Sequence[Box] = ()
    is_complete: bool = False
    """Whether it is known to lack the target, unless that is among its labels."""


@dataclass(frozen=True, eq=False)
class LabelTable:
    """A table whose columns have their roles, and whose rows have been matched to images."""

    frame: Frame
    roles: Roles
    rows: list[Row]

    @property
    def name(self) -> str:
        return self.frame.sheet.name

    @cached_property
    def by_image(self) -> dict[str, Row]:
        """The rows that mean exactly one image."""
        return {row.images[0]: row for row in self.rows if len(row.images) == 1}

    @cached_property
    def others(self) -> dict[str, list[str]]:
        """The columns with no role. A repeated heading is told apart by its column's number."""
        frame, roles, others = self.frame, self.roles, {}
        for at, heading in enumerate(map(tidy, frame.header)):
            is_annotation = frame.annotations and at == 1
            if (
                heading
                and not is_annotation
                and at not in (frame.file, *roles.labels, roles.split, roles.group)
            ):
                name = f"{heading} ({at + 1})" if heading in others else heading
                others[name] = frame.columns[at]
        return others

    def describe(self, columns: Sequence[int]) -> str:
        """Name columns for the user, as in: the column "dx"."""
        titles = [self.frame.title(at) for at in columns]
        if (sheet := self.frame.annotations) and columns[0] < 2:
            return "the images" if not columns[0] else "the tags" if sheet.has_tags else "the boxes"
        if len(titles) > 1:
            return f"the one-hot columns {listed(titles, 3)}"
        has_heading = self.frame.header[columns[0]]
        return f'the column "{titles[0]}"' if has_heading else f"column {titles[0]}"


def label_table(frame: Frame, roles: Roles, index: FileIndex, choices: Choices) -> LabelTable:
    """Read each row's labels, side and group, and find the images that it may mean."""
    assert frame.file is not None
    _check_one_line(frame, [frame.file, *roles.labels, roles.split, roles.group])
    files, nothing = frame.columns[frame.file], [None] * len(frame.lines)
    parts = nothing if roles.split is None else _parts(frame, roles.split)
    group_in = tidy if choices.verbatim else _group_in
    groups = nothing if roles.group is None else [*map(group_in, frame.columns[roles.group])]
    # One row that names a missing file must not borrow another. A table from elsewhere may.
    has_moved = not any(index.find(file, frame.folder) for file in files if file)
    every = _labels(frame, roles, choices)
    complete = _are_complete(frame, roles, every, choices)
    cells = zip(frame.lines, files, every, parts, groups, complete, strict=True)
    rows, own_folder = [], frame.folder
    for line, file, labels, part, group, is_complete in cells:
        is_foreign = has_moved or file.startswith(("/", "\\")) or ":" in file
        find = index.find_moved if is_foreign else index.find
        images, folders = find(file, own_folder) if file else [], (*labels[:1], group)
        if len(images) > 1:
            # A look-up first, since thousands of folders may each hold a file of this name.
            nearby = (index.find_within(name, file) for name in (*folders, own_folder) if name)
            images = narrowed(next(filter(None, nearby), images), folders, part or frame.side)
        if 1 < len(images) <= _FEW_NAMESAKES:
            images = _one_version(images)
        boxes = frame.annotations.images[line - 1].boxes if frame.annotations else ()
        rows.append(Row(line, file, images, labels, part, group, boxes, is_complete))
    return LabelTable(frame, roles, rows)


def part_in(place: str, cell: str) -> Part | None:
    """Return the side of the split in a cell. Raises ChoiceError, naming `place`, if it is unknown."""
    split = value_of(cell)
    part = part_named(split) if split else None
    if split and not part:
        raise ChoiceError(
            f'{capitalised(place)} gives the split "{split}". Use train, validation or test. If the '
            "column is no split, rename it, or choose none as the split column (--split-column)."
        )
    return part


def narrowed(paths: list[str], folders: Sequence[str | None], part: Part | None) -> list[str]:
    """Narrow images of one name to those in the folders of a row's split, label and group."""
    if len(paths) > 1 and part:
        paths = [path for path in paths if part_in_path(posixpath.dirname(path)) == part] or paths
    for name in folders:
        if len(paths) > 1 and name:
            paths = [path for path in paths if f"/{name}/".lower() in f"/{path}".lower()] or paths
    return paths


def _one_version(paths: list[str]) -> list[str]:
    """A dataset may hold an image again as a mask, as DICOM, or in a folder spelled in another case."""
    paths = [path for path in paths if not in_mask_folder(path)] or paths
    paths = [path for path in paths if not path.lower().endswith(".dcm")] or paths
    is_doubled = len({*map(str.casefold, paths)}) == 1 < len({*map(posixpath.dirname, paths)})
    return paths[:1] if is_doubled else paths


def _group_in(cell: str) -> str | None:
    """pandas may have written the same patient as 3 in one table, and as 3.0 in another."""
    return value_of(cell.removesuffix(".0") if is_number(cell) else cell)


def _labels(frame: Frame, roles: Roles, choices: Choices) -> list[Labels]:
    if roles.is_one_hot or not roles.labels:
        return one_hot_labels(frame, roles.labels)
    (at,) = roles.labels
    if choices.verbatim:
        return [(cell,) if cell else () for cell in frame.columns[at]]
    if frame.annotations and at == 1:
        return [*map(frame.annotations.labels, frame.lines)]
    return labels_in(frame.columns[at], choices)


def _are_complete(frame: Frame, roles: Roles, labels: list[Labels], choices: Choices) -> list[bool]:
    """An empty cell may be a label that nobody has given yet, so it is not taken for a no."""
    if not (choices.has_target and roles.labels):
        return [False] * len(labels)
    if frame.annotations and roles.labels == (1,):
        return [not frame.annotations.images[line - 1].faults for line in frame.lines]
    if not roles.is_one_hot:
        cells = frame.columns[roles.labels[0]]
        return [bool(own) or cell == "[]" for own, cell in zip(labels, cells, strict=True)]
    wanted = tidy(choices.target).casefold()
    at = next((at for at in roles.labels if frame.title(at).casefold() == wanted), roles.labels[0])
    cells, flags = frame.columns[at], flags_in(frame.columns[at]) or []
    has_only_ticks = all(flag or not value_of(c) for c, flag in zip(cells, flags, strict=True))
    return [has_only_ticks or bool(value_of(cell)) for cell in cells]


def _parts(frame: Frame, at: int) -> list[Part | None]:
    if side_flagged(frame, at):
        return _flagged_parts(frame, at)
    names = NUMBERED_SIDES if is_numbered_split(frame, at) else {}
    cells = zip(frame.lines, frame.columns[at], strict=True)
    return [part_in(frame.sheet.place(line), names.get(cell, cell)) for line, cell in cells]


def _flagged_parts(frame: Frame, first: int) -> list[Part | None]:
    """Read sides from flags such as `is_val` and `is_test`. A row with no yes is on the other side."""
    flags = {
        side: flags_in(column) or []
        for at, column in enumerate(frame.columns)
        if (side := part_named(side_flagged(frame, at)))
    }
    rest: Part = "train" if "train" not in flags else "validation" if "test" in flags else "test"
    parts: list[Part | None] = [rest if value_of(cell) else None for cell in frame.columns[first]]
    for side in get_args(Part):  # Test comes last, and so wins in a row with several flags.
        for row in np.flatnonzero(flags.get(side, [])):
            parts[row] = side
    return parts


def _check_one_line(frame: Frame, columns: Sequence[int | None]) -> None:
    used = [frame.columns[at] for at in columns if at is not None and frame.sheet.unit == "line"]
    for column in used:
        for line, cell in zip(frame.lines, column, strict=True):
            if "\n" in cell:
                raise DatasetError(runs_on(frame.sheet.place(line)))
