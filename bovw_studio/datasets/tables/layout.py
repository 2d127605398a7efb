"""The dataset that tables describe together. Each may hold only some images, or only some facts."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from bovw_studio.datasets.dataset import FOLDERS, SUBFOLDERS, Dataset, Entry, Part, Skipped
from bovw_studio.datasets.names import categories_of, part_in_path, part_named, tidy
from bovw_studio.datasets.tables.frame import TRAIN_AND_VALIDATION
from bovw_studio.datasets.tables.headings import value_of
from bovw_studio.datasets.tables.label_source import LabelSource
from bovw_studio.datasets.tables.label_table import LabelTable, Row
from bovw_studio.wording import counted, listed

T = TypeVar("T")
_Rows = list[tuple[LabelTable, Row]]
"""The rows about one image."""

_HELD_OUT_FIRST = ("test", "validation", "train")
"""An image that two lists hold is kept out of training."""


class _UnsettledError(Exception):
    """The rows give an image no one label, side or group."""

    def __init__(self, reason: str, kind: str) -> None:
        self.reason, self.kind = reason, kind


def from_tables(by_folders: Dataset, source: LabelSource, images: Iterable[str]) -> Dataset:
    """Label the images. One that no row settles, and a row that names none, are skipped."""
    tables, kept = source.tables, source.from_folders
    rows, reasons = _rows_by_image(tables)
    labelling = [table for table in tables if table.roles.labels]
    of_folders = {entry.path: entry for entry in by_folders.entries if entry.path in kept}
    labels = [label for table in labelling for row in table.rows for label in row.labels]
    spelling = categories_of(labels, {entry.category for entry in of_folders.values()})
    if by_folders.choices.verbatim:
        spelling = {label: label for label in labels}
    lists, warnings = _lists_of_sides(tables)
    names, strays = listed([table.name for table in labelling]), len(reasons)
    folder_reasons = {item.path: item.reason for item in by_folders.skipped}
    others, entries, unsettled = _other_columns(tables), [], Counter[str]()
    for path in images:
        try:
            if path in of_folders or any(table.roles.labels for table, _ in rows[path]):
                category, part, group = _settle(rows[path], spelling, lists, of_folders.get(path))
                cells = tuple([values.get(path, "") for values in others.values()])
                entries.append(Entry(path, category, part, group, cells=cells))
                reasons.pop(path, None)
            else:
                reasons[path] = f"not listed in {names}" if names else folder_reasons[path]
                unsettled["no row"] += bool(names)
        except _UnsettledError as error:
            reasons[path] = error.reason
            unsettled[error.kind] += 1

    origins = _origins(tables)
    entries, split = _with_split(entries, origins.get("split"), lists, is_mixed=bool(of_folders))
    if by_folders.choices.groups_from_subfolders and not any(entry.group for entry in entries):
        entries = _grouped_by_folder(entries)
    if any(entry.group for entry in entries):
        origins.setdefault("groups", SUBFOLDERS)
    layout = f"Images labelled by {origins['labels']}." if labelling else ""
    if of_folders:
        origins["labels"] = listed([FOLDERS, *filter(None, [origins.get("labels")])])
        layout = f"{by_folders.layout} {layout}".strip()
    twice = sum({"train"} < _sides_named(rows[e.path], lists) for e in entries if e.part != "train")
    if twice:
        warnings.append(
            f"The training list also holds {counted(twice, 'held-out image')}, which will not train."
        )
    paths = (path for table in tables for path in (table.frame.sheet.path, *table.frame.joined))
    return replace(
        by_folders,
        entries=tuple(entries),
        skipped=tuple(Skipped(path, reason) for path, reason in reasons.items()),
        layout=layout,
        other_columns=tuple(others),
        listed_twice=twice,
        tables=tuple(dict.fromkeys(paths)),
        origins={role: text for role, text in (origins | {"split": split}).items() if text},
    ).warning(
        *(warning for table in tables for warning in table.roles.warnings),
        *warnings,
        *_left_out(+unsettled, strays),
    )


def _rows_by_image(tables: Sequence[LabelTable]) -> tuple[defaultdict[str, _Rows], dict[str, str]]:
    """Return the rows about each image, and why each other row of labels is about none."""
    rows, reasons = defaultdict[str, _Rows](list), {}
    for table in tables:
        for row in table.rows:
            if len(row.images) == 1:
                rows[row.images[0]].append((table, row))
            elif table.roles.labels:
                where = table.frame.sheet.place(row.line)
                reasons[row.file or where] = (
                    f"{where} could mean {listed(row.images, 3)}; give the whole path"
                    if row.images
                    else f"named on {where}, but there is no such image"
                )
    return rows, reasons


def _lists_of_sides(tables: Sequence[LabelTable]) -> tuple[set[LabelTable], list[str]]:
    """Return the tables whose names give a side, or a warning if they overlap as folds do."""
    named = [table for table in tables if table.frame.side]
    if any(table.frame.side == "validation" for table in named):
        named = [table for table in named if not TRAIN_AND_VALIDATION.search(table.name)]
    sides = {(path, table.frame.side) for table in named for path in table.by_image}
    is_one_each = len({table.frame.side for table in named}) == len(named)
    if is_one_each or 2 * (len(sides) - len({path for path, _ in sides})) <= len(sides) // 10:
        return set(named), []
    names = listed([table.name for table in named])
    return set(), [f"{names} put the same images on two sides, and give no split."]


def _settle(
    rows: _Rows, spelling: Mapping[str, str], lists: set[LabelTable], base: Entry | None
) -> tuple[str, Part | None, str | None]:
    """Return the category, side and group of an image. `base` is what its folders say of it."""
    category = base.category if base else None
    if not base:
        for table, row in rows:
            if len({spelling[label] for label in row.labels}) > 1:
                where = table.frame.sheet.place(row.line)
                reason = f"{where} gives it several labels: {listed(row.labels)}"
                raise _UnsettledError(reason, "several labels")
        labels = [spelling[row.labels[0]] if row.labels else None for _, row in rows]
        category = _agreed(rows, labels, "several labels")
    if not category:
        table, row = next(each for each in rows if each[0].roles.labels)
        raise _UnsettledError(f"{table.frame.sheet.place(row.line)} gives it no label", "no label")
    part = _agreed(rows, [row.part for _, row in rows], "two sides")
    # A list may draw validation images from a training folder, but empties no test folder.
    if not part and not (base and base.part not in (None, "train")):
        part = min(_sides_named(rows, lists), key=_HELD_OUT_FIRST.index, default=None)
    group = _agreed(rows, [row.group for _, row in rows], "two groups")
    return (category, part or base.part, group or base.group) if base else (category, part, group)


def _sides_named(rows: _Rows, lists: set[LabelTable]) -> set[Part]:
    return {table.frame.side for table, _ in rows if table in lists and table.frame.side}


def _agreed(rows: _Rows, values: Sequence[T | None], kind: str) -> T | None:
    """Return the one value that the rows give, if any. Raises _UnsettledError if they differ."""
    claims: dict[T, tuple[LabelTable, Row]] = {}
    for value, source in zip(values, rows, strict=True):
        if value:
            claims.setdefault(value, source)
    if len(claims) < 2:
        return next(iter(claims), None)
    # A group's name may be a patient's, and this reason goes into reports.
    versions = [
        f"{'a group' if kind == 'two groups' else value} on {table.frame.sheet.place(row.line)}"
        for value, (table, row) in claims.items()
    ]
    raise _UnsettledError(f"listed as {listed(versions, 3)}; keep one", kind)


def _origins(tables: Sequence[LabelTable]) -> dict[str, str]:
    """Describe, for each role, the columns that fill it."""
    names = defaultdict[str, defaultdict[str, list[str]]](lambda: defaultdict(list))
    for table in tables:
        roles = table.roles
        columns = {"files": [table.frame.file], "labels": roles.labels}
        for role, own in (columns | {"split": [roles.split], "groups": [roles.group]}).items():
            if used := [at for at in own if at is not None]:
                names[role][table.describe(used)].append(table.name)
    return {
        role: listed([f"{column} of {listed(files, 3)}" for column, files in own.items()], 3)
        for role, own in names.items()
    }


def _with_split(
    entries: list[Entry], column: str | None, lists: set[LabelTable], *, is_mixed: bool
) -> tuple[list[Entry], str]:
    """Return the entries and their split's origin. Folders give the split where nothing else does."""
    folders: list[Part | None] = [part_in_path(posixpath.dirname(entry.path)) for entry in entries]
    parts = [entry.part for entry in entries]
    if is_mixed and any(parts) and None not in folders:
        parts = [part or folder for part, folder in zip(parts, folders, strict=True)]
    origin = column or f"the names of {listed(sorted(table.name for table in lists), 3)}"
    if len(set(parts)) < 2 and not (column and any(parts)):
        is_split = None not in folders and len(set(folders)) > 1
        parts, column = (folders if is_split else [None] * len(entries)), None
    if not column and (parts == folders or not lists):
        origin = FOLDERS
    entries = [
        entry if entry.part == part else replace(entry, part=part)
        for entry, part in zip(entries, parts, strict=True)
    ]
    return entries, origin if any(parts) else ""


def _grouped_by_folder(entries: list[Entry]) -> list[Entry]:
    """Make a group of each folder, unless it holds a whole category, split or dataset."""
    names = [tidy(posixpath.basename(posixpath.dirname(entry.path))) for entry in entries]
    if len(set(names)) == 1:
        return entries
    return [
        entry
        if not name or part_named(name) or name.casefold() == entry.category.casefold()
        else replace(entry, group=name)
        for entry, name in zip(entries, names, strict=True)
    ]


def _other_columns(tables: Sequence[LabelTable]) -> dict[str, dict[str, str]]:
    """Return each image's value, by heading and path. Where two rows disagree there is none."""
    cells = defaultdict[str, dict[str, str]](dict)
    for table in tables:
        for heading, column in table.others.items():
            for row, value in zip(table.rows, map(value_of, column), strict=True):
                if value and len(row.images) == 1:
                    own, path = cells[heading], row.images[0]
                    own[path] = value if own.get(path, value) == value else ""
    return cells


def _left_out(unsettled: Counter[str], strays: int) -> list[str]:
    parts = [f"{counted(count, 'image')} with {kind}" for kind, count in unsettled.items()]
    if strays:
        parts.append(f"{counted(strays, 'row')} with no image")
    return [f"Left out: {listed(parts, 6)}. Each is listed among the skipped."] if parts else []
