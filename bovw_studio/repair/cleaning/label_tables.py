"""The label tables of a cleaned copy. A row of the user's that needs no change keeps its bytes."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bovw_studio.datasets.choices import NONE, NOTE, ROLES, Choices, Role, note_of
from bovw_studio.datasets.dataset import Dataset, Entry, is_added
from bovw_studio.datasets.files import read_file
from bovw_studio.datasets.tables.file_index import FileIndex
from bovw_studio.datasets.tables.finding import SUPERSEDED
from bovw_studio.datasets.tables.headings import columns_headed
from bovw_studio.datasets.tables.label_table import LabelTable, Row
from bovw_studio.datasets.tables.roles import side_flagged
from bovw_studio.datasets.tables.sources import DELIMITED
from bovw_studio.datasets.tables.text import decoded, delimiter_of, records
from bovw_studio.repair.cleaning.image_changes import ImageChange, has_own_files
from bovw_studio.wording import listed

Changes = dict[int, str] | None
"""A row's new cells, by column. None drops the row."""


def can_rewrite(tables: Sequence[LabelTable], image_changes: Sequence[ImageChange]) -> bool:
    """Whether each change has a cell to go in."""
    kept = [(image.before, image.after) for image in image_changes if image.after]
    moves = any(before.part != after.part for before, after in kept)

    def has_room(table: LabelTable) -> bool:
        frame, roles = table.frame, table.roles
        if frame.joined or not frame.sheet.path.lower().endswith(DELIMITED):
            return False
        if moves and roles.split is not None and side_flagged(frame, roles.split):
            return False
        if roles.is_one_hot and not roles.labels and any(b.category != a.category for b, a in kept):
            return False
        needed = {after.category for _, after in kept if after.path in table.by_image}
        has_columns = roles.is_one_hot and roles.labels
        return not has_columns or needed <= set(map(frame.title, roles.labels))

    listed = {path for table in tables for path in table.by_image}
    changed = (b for b, after in kept if moves or b.is_added or b.category != after.category)
    return all(map(has_room, tables)) and all(entry.path in listed for entry in changed)


class TableWriter:
    """It rewrites a dataset's label tables for the images and paths of its cleaned copy."""

    def __init__(
        self,
        tables: Sequence[LabelTable],
        image_changes: Sequence[ImageChange],
        paths: Mapping[str, str],
    ) -> None:
        """`paths` says where the images that stay lie in the copy."""
        self._tables, self._paths, self._new_index = tables, paths, FileIndex(list(paths.values()))
        self._planned = {image.before.path: image for image in image_changes}
        self._moves = any(
            image.after and image.after.part != image.before.part for image in image_changes
        )
        self._spellings = defaultdict[tuple[str, str], dict[str, None]](dict)
        """By a column's heading and a category or side: the cells that stand for it there."""
        for table in tables:
            self._note_spellings(table)

    def rewritten(self, root: Path, encoding: str) -> dict[str, bytes]:
        """Each table's content, by its path. Raises UnicodeError where a label does not fit."""
        contents = {}
        for table in self._tables:
            path = table.frame.sheet.path
            data = read_file(root, path)
            text, codec = decoded(path, data, encoding)
            mark = data[: max(0, len(data) - len(codec.encode(text)[0]))]
            contents[path] = mark + codec.encode(self._rewritten(table, text))[0]
        return contents

    def _note_spellings(self, table: LabelTable) -> None:
        frame = table.frame
        for at_row, row in enumerate(table.rows):
            if image := self._planned.get(_image_of(row)):
                meanings = dict.fromkeys(_label_columns(table), image.before.category)
                if row.part:
                    meanings[_split_column(table)] = row.part
                for at, meaning in meanings.items():
                    if cell := frame.columns[at][at_row]:
                        self._spellings[frame.title(at), meaning][cell] = None

    def _rewritten(self, table: LabelTable, text: str) -> str:
        frame = table.frame
        lines, delimiter = io.StringIO(text, newline="").readlines(), delimiter_of("", text)
        changes = {row.line: self._changes(table, row) for row in table.rows}
        out = io.StringIO()
        ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
        writer = csv.writer(out, delimiter=delimiter, lineterminator=ending)
        if self._moves and table.roles.split is None:
            changes[frame.header_line] = {_split_column(table): "split"}
            if not frame.header_line:
                names = {frame.file: "file"} | dict.fromkeys(table.roles.labels, "label")
                writer.writerow([*map(names.get, range(len(frame.header))), "split"])
        for numbers, cells in records(table.name, text, delimiter):
            if new := changes.get(numbers.start, {}):
                cells += [""] * (max(new) + 1 - len(cells))
                writer.writerow(new.get(at, cell) for at, cell in enumerate(cells))
            elif new is not None:
                out.writelines(lines[numbers.start - 1 : numbers.stop - 1])
        return out.getvalue()

    def _changes(self, table: LabelTable, row: Row) -> Changes:
        image, frame, changes = _image_of(row), table.frame, {}
        if image and image not in self._paths:
            return None
        if not (planned := self._planned.get(image)) or not planned.after:
            return {}
        if planned.after.category != planned.before.category:
            changes = self._relabelling(table, planned.after.category)
        if self._moves and (part := planned.after.part) and part != row.part:
            at = _split_column(table)
            title = frame.title(at) if table.roles.split is not None else ""
            changes[at] = next(iter(self._spellings[title, part]), part)
        path = self._paths[image]
        if (changes or path != image) and self._new_index.find(row.file, frame.folder) != [path]:
            assert frame.file is not None
            changes[frame.file] = path.removeprefix(f"{frame.folder}/")
        return changes

    def _relabelling(self, table: LabelTable, category: str) -> dict[int, str]:
        frame, labels, changes = table.frame, table.roles.labels, {}
        for at in _label_columns(table):
            cells = [*self._spellings[frame.title(at), category]]
            if table.roles.is_one_hot and at in labels:
                changes[at] = cells[0] if cells else str(int(frame.title(at) == category))
            elif at in labels:
                changes[at] = cells[0] if cells else category
            elif self._restates_label(frame.title(at)):
                changes[at] = cells[0] if cells else ""
        return changes

    def _restates_label(self, heading: str) -> bool:
        """As `class_id` does beside `class`."""
        own = [
            [*cells] for (name, _), cells in self._spellings.items() if name == heading and cells
        ]
        return len({cells[0] for cells in own}) == sum(map(len, own))


def _image_of(row: Row) -> str:
    return row.images[0] if len(row.images) == 1 else ""


def _label_columns(table: LabelTable) -> list[int]:
    header = table.frame.header
    headed = [*columns_headed(header, "label"), *columns_headed(header, "likely label")]
    return [*dict.fromkeys([*table.roles.labels, *headed])]


def _split_column(table: LabelTable) -> int:
    return len(table.frame.header) if table.roles.split is None else table.roles.split


@dataclass(frozen=True)
class CopyTables:
    """One set of label tables that a cleaned copy could be given."""

    contents: dict[str, bytes]
    """By path."""
    warnings: tuple[str, ...] = ()


def tables_in_copy(
    source: Dataset,
    tables: Sequence[LabelTable],
    image_changes: Sequence[ImageChange],
    paths: Mapping[str, str],
    name: str,
) -> Iterator[CopyTables]:
    """The ways to hold the labels, sides and groups, the closest to the original first.

    `paths` says where each file lies in the copy, and `name` is free for a new table.
    """
    is_packed, choices = not has_own_files(source), source.choices
    inside = [path for path in source.tables if not (is_packed or is_added(path))]
    own = {path: read_file(source.root, path) for path in inside}
    masks = Choices(skip_masks_and_blanks=choices.skip_masks_and_blanks, subtypes=choices.subtypes)
    noted = masks if is_packed else choices
    note = {} if noted == Choices() else {NOTE: note_of(noted)}
    kept = [image.after for image in image_changes if image.after]
    is_same = all(
        image.after
        and paths[image.after.path] == image.before.path
        and (image.after.category, image.after.part) == (image.before.category, image.before.part)
        for image in image_changes
    )
    is_annotated = any(table.frame.sheet.files for table in tables)
    # A cell may hold other labels beside the target, which a new label must not replace.
    keeps_labels = not choices.has_target or all(
        image.after.category == image.before.category for image in image_changes if image.after
    )
    if is_added(choices.table):
        pass  # The copy must stand without a table that lies elsewhere.
    elif is_same or is_annotated or not (tables or source.other_columns):
        yield CopyTables(own | note)
    elif tables and keeps_labels and can_rewrite(tables, image_changes):
        with suppress(UnicodeError):
            rewritten = TableWriter(tables, image_changes, paths).rewritten(
                source.root, choices.encoding
            )
            yield CopyTables(own | note | rewritten)

    headings = _headings(choices)
    contents = {f"{SUPERSEDED}/{path}": data for path, data in own.items()}
    contents[name] = _whole_table(source, kept, paths, headings)
    superseded = f" The folder “{SUPERSEDED}” keeps {listed([*own])}." if own else ""
    warnings = () if is_packed else (f"Its labels are in {name}.{superseded}",)
    if choices == Choices():
        yield CopyTables(contents, warnings)
    exact = replace(
        masks,
        table=name,
        file_column=headings["file"],
        label_column=headings["label"],
        split_column=headings["split"] if any(entry.part for entry in kept) else NONE,
        group_column=headings["group"] if any(entry.group for entry in kept) else NONE,
        verbatim=True,
    )
    yield CopyTables(contents | {NOTE: note_of(exact)}, warnings)


def _headings(choices: Choices) -> dict[Role, str]:
    """Any that the user chose stay, so that the same options open the copy."""
    chosen = {
        role: name
        for role, name in choices.columns.items()
        if name != NONE and not name.isdecimal()
    }
    return {role: chosen.get(role, role) for role in ROLES}


def _whole_table(
    source: Dataset, entries: Sequence[Entry], paths: Mapping[str, str], headings: dict[Role, str]
) -> bytes:
    own: dict[str, list[str]] = {
        headings["file"]: [paths[entry.path] for entry in entries],
        headings["label"]: [entry.category for entry in entries],
        headings["split"]: [entry.part or "" for entry in entries],
        headings["group"]: [entry.group or "" for entry in entries],
    }
    columns: dict[str, list[str]] = {
        heading: [*cells] for heading, cells in own.items() if any(cells)
    }
    for at, heading in enumerate(source.other_columns):
        is_taken = heading.casefold() in (*ROLES, *map(str.casefold, own))
        columns[f"former {heading}" if is_taken else heading] = [e.cells[at] for e in entries]
    out = io.StringIO()
    csv.writer(out).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return out.getvalue().encode("utf-8-sig")
