"""The user's label tables in a cleaned copy. A row that needs no change keeps its very bytes."""

import codecs
import csv
import io
import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence

from bovw_studio.cleaning.fates import Fate
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.file_index import FileIndex
from bovw_studio.datasets.label_table import (
    LabelTable,
    Row,
    columns_headed,
    delimiter_of,
    read_cells,
    read_table,
    records,
)
from bovw_studio.datasets.table_layout import images_named

Changes = dict[int, str] | None
"""A row's new cells, by column. None drops the row."""


class TableWriter:
    def __init__(
        self,
        source: Dataset,
        images: Sequence[str],
        fates: Sequence[Fate],
        paths: Mapping[str, str],
    ) -> None:
        """`images` are all in the dataset, and `paths` says where those that stay lie in the copy."""
        self._root, self._paths = source.root, paths
        self._index, self._new_index = FileIndex(images), FileIndex(list(paths.values()))
        self._fates = {fate.before.path: fate for fate in fates}
        self._tables = [
            read_table(source.root, p, self._index, may_guess=True) for p in source.tables
        ]
        self._moves = any(fate.after and fate.after.part != fate.before.part for fate in fates)
        self._spellings = defaultdict[tuple[str, str], dict[str, None]](dict)
        """By a column's heading and a category or side: the cells that stand for it there."""
        for table in self._tables:
            self._note_spellings(table)

    def rewritten(self) -> dict[str, bytes]:
        """Each table's content, by its path."""
        return {table.path: self._content(table) for table in self._tables}

    def _note_spellings(self, table: LabelTable) -> None:
        cells = read_cells(self._root, table.path)
        for row in table.rows:
            if fate := self._fates.get(self._image_of(table, row)):
                meanings = dict.fromkeys(_label_columns(table), fate.before.category)
                if row.part:
                    meanings[table.columns["split"]] = row.part
                for at, meaning in meanings.items():
                    for cell in filter(None, cells[row.line][at : at + 1]):
                        self._spellings[_heading(table, at), meaning][cell] = None

    def _image_of(self, table: LabelTable, row: Row) -> str:
        found = images_named(table, row, self._index)
        return found[0] if len(found) == 1 else ""

    def _content(self, table: LabelTable) -> bytes:
        data = (self._root / table.path).read_bytes()
        text = data.decode("utf-8-sig")
        lines, delimiter = io.StringIO(text, newline="").readlines(), delimiter_of(text)
        changes = {row.line: self._changes(table, row) for row in table.rows}
        out = io.StringIO()
        ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
        writer = csv.writer(out, delimiter=delimiter, lineterminator=ending)
        if self._moves and "split" not in table.columns:
            changes[table.header_line] = {_split_column(table): "split"}
            if not table.header:
                writer.writerow([*sorted(table.columns, key=table.columns.__getitem__), "split"])
        for numbers, cells in records(text, delimiter):
            if new := changes.get(numbers.start, {}):
                cells += [""] * (max(new) + 1 - len(cells))
                writer.writerow(new.get(at, cell) for at, cell in enumerate(cells))
            elif new is not None:
                out.writelines(lines[numbers.start - 1 : numbers.stop - 1])
        return out.getvalue().encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")

    def _changes(self, table: LabelTable, row: Row) -> Changes:
        image, changes = self._image_of(table, row), {}
        if image and image not in self._paths:
            return None
        if not (fate := self._fates.get(image)) or not fate.after:
            return {}
        if (category := fate.after.category) != fate.before.category:
            for at in _label_columns(table):
                cells = [*self._spellings[_heading(table, at), category]]
                if at == table.columns["label"]:
                    changes[at] = cells[0] if cells else category
                elif self._restates_label(_heading(table, at)):
                    changes[at] = cells[0] if cells else ""
        if self._moves and (part := fate.after.part) and part != row.part:
            at = _split_column(table)
            changes[at] = next(iter(self._spellings[_heading(table, at), part]), part)
        folder, path = posixpath.dirname(table.path), self._paths[image]
        if (changes or path != image) and self._new_index.find(row.file, folder) != [path]:
            changes[table.columns["file"]] = path.removeprefix(f"{folder}/")
        return changes

    def _restates_label(self, heading: str) -> bool:
        """As `class_id` does beside `class`."""
        own = [
            [*cells] for (name, _), cells in self._spellings.items() if name == heading and cells
        ]
        return len({cells[0] for cells in own}) == sum(map(len, own))


def _label_columns(table: LabelTable) -> list[int]:
    return [*dict.fromkeys([table.columns["label"], *columns_headed(table.header, "label")])]


def _split_column(table: LabelTable) -> int:
    return table.columns.get("split", len(table.header) or len(table.columns))


def _heading(table: LabelTable, at: int) -> str:
    return table.header[at] if at < len(table.header) else str(at)
