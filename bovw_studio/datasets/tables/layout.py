"""The dataset that tables describe together. Each may hold only some images, or only some facts."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import TypeVar

from bovw_studio.datasets.boxes import Box
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import FOLDERS, SUBFOLDERS, Dataset, Entry, Part, Skipped
from bovw_studio.datasets.describing import describe_bad_annotations
from bovw_studio.datasets.names import categories_of, part_in_path, part_named, tidy
from bovw_studio.datasets.oddities import stem_if_mask
from bovw_studio.datasets.several_labels import against_the_rest, cropped
from bovw_studio.datasets.tables.frame import TRAIN_AND_VALIDATION
from bovw_studio.datasets.tables.headings import value_of
from bovw_studio.datasets.tables.label_cells import Labels
from bovw_studio.datasets.tables.label_source import LabelSource
from bovw_studio.datasets.tables.label_table import LabelTable, Row
from bovw_studio.wording import counted, listed

T = TypeVar("T")
_Rows = list[tuple[LabelTable, Row]]
"""The rows about one image."""

_HELD_OUT_FIRST = ("test", "validation", "train")
"""An image that two lists hold is kept out of training."""
_SEVERAL = "several labels"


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
    choices, every = by_folders.choices, dict[str, Labels]()
    for path in images:
        try:
            if (base := of_folders.get(path)) or any(table.roles.labels for table, _ in rows[path]):
                own = (base.category,) if base else _labels(rows[path], spelling, choices)
                part, group = _side_and_group(rows[path], lists, base)
                cells = tuple([values.get(path, "") for values in others.values()])
                boxes = _boxes(rows[path], spelling)
                entries.append(Entry(path, "".join(own[:1]), part, group, cells=cells, boxes=boxes))
                every[path] = own
                reasons.pop(path, None)
            else:
                reasons[path] = f"not listed in {names}" if names else folder_reasons[path]
                unsettled["no row"] += bool(names and not stem_if_mask(path))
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
        origins["labels"] = listed(
            [by_folders.origins["labels"], *filter(None, [origins.get("labels")])]
        )
        layout = f"{by_folders.layout} {layout}".strip()
    twice = sum({"train"} < _sides_named(rows[e.path], lists) for e in entries if e.part != "train")
    if twice:
        warnings.append(
            f"The training list also holds {counted(twice, 'held-out image')}, which will not train."
        )
    sheets = [sheet for table in tables if (sheet := table.frame.annotations)]
    faults = [fault for sheet in sheets for fault in sheet.faults]
    if any(image.boxes for sheet in sheets for image in sheet.images):
        origins["boxes"] = listed([sheet.name for sheet in sheets], 3)
    if assumed := [each.file for sheet in sheets for each in sheet.images if each.is_assumed]:
        warnings.append(
            f"There is no file of boxes for {counted(len(assumed), 'image')}, such as {assumed[0]}. "
            "As in YOLO, that means that it shows none of the labels."
        )
    frames = (table.frame for table in tables if not table.frame.sheet.files)
    dataset = replace(
        by_folders,
        entries=tuple(entries),
        skipped=(*starmap(Skipped, reasons.items()), *faults),
        layout=layout,
        other_columns=tuple(others),
        listed_twice=twice,
        tables=tuple(dict.fromkeys(p for each in frames for p in (each.sheet.path, *each.joined))),
        origins={role: text for role, text in (origins | {"split": split}).items() if text},
        with_several_labels=unsettled[_SEVERAL],
    ).warning(
        *(warning for table in tables for warning in table.roles.warnings),
        *warnings,
        *_left_out(+unsettled, strays),
        *describe_bad_annotations(faults),
    )
    if choices.crop_boxes:
        return cropped(dataset, by_boxes=any(table.frame.annotations for table in labelling))
    if choices.has_target:
        return against_the_rest(dataset, every) if entries else dataset
    offered = Counter(spelling[label] for label in labels).most_common()
    may_need_target = unsettled[_SEVERAL] or sheets
    return replace(dataset, labels_on_offer=tuple(n for n, _ in offered if may_need_target))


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


def _labels(rows: _Rows, spelling: Mapping[str, str], choices: Choices) -> Labels:
    """Return an image's labels. Without a target or crops, raises _UnsettledError unless it has one."""
    labels = tuple(dict.fromkeys(spelling[label] for _, row in rows for label in row.labels))
    table, first = next(each for each in rows if each[0].roles.labels)
    if choices.crop_boxes:
        return labels
    if choices.has_target:
        has_it = tidy(choices.target).casefold() in map(str.casefold, labels)
        if has_it or any(row.is_complete for _, row in rows):
            return labels
    elif len(labels) == 1:
        return labels
    elif labels:
        for table, row in rows:
            if len({spelling[label] for label in row.labels}) > 1:
                where = table.frame.sheet.place(row.line)
                raise _UnsettledError(
                    f"{where} gives it several labels: {listed(row.labels)}", _SEVERAL
                )
        _agreed(
            rows, [spelling[row.labels[0]] if row.labels else None for _, row in rows], _SEVERAL
        )
    raise _UnsettledError(f"{table.frame.sheet.place(first.line)} gives it no label", "no label")


def _boxes(rows: _Rows, spelling: Mapping[str, str]) -> tuple[Box, ...]:
    """Those of one file only, since COCO repeats its people in the file of keypoints."""
    boxes = next((row.boxes for _, row in rows if row.boxes), ())
    return tuple(replace(box, label=spelling.get(box.label, box.label)) for box in boxes)


def _side_and_group(
    rows: _Rows, lists: set[LabelTable], base: Entry | None
) -> tuple[Part | None, str | None]:
    """`base` is what the image's folders say of it."""
    part = _agreed(rows, [row.part for _, row in rows], "two sides")
    # A list may draw validation images from a training folder, but empties no test folder.
    if not part and not (base and base.part not in (None, "train")):
        part = min(_sides_named(rows, lists), key=_HELD_OUT_FIRST.index, default=None)
    group = _agreed(rows, [row.group for _, row in rows], "two groups")
    return (part or base.part, group or base.group) if base else (part, group)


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
    remedy = (
        " To keep all, study one label against the rest (--target)." if unsettled[_SEVERAL] else ""
    )
    return (
        [f"Left out: {listed(parts, 6)}. Each is listed among the skipped.{remedy}"]
        if parts
        else []
    )
