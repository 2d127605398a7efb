"""The dataset that label tables describe: one labels.csv, or one table for each side of a split."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bovw_studio.datasets.dataset import Dataset, Entry, Part, Skipped
from bovw_studio.datasets.file_index import FileIndex
from bovw_studio.datasets.label_table import LabelTable, Row
from bovw_studio.datasets.names import common_spellings, part_named, tidy
from bovw_studio.wording import listed


def from_tables(
    root: Path, tables: Sequence[LabelTable], index: FileIndex, *, with_groups: bool
) -> Dataset:
    """Label the images. One that no row settles, and a row that names none, are skipped."""
    spelling = _categories([row.label for table in tables for row in table.rows if row.label])
    claims: defaultdict[str, dict[Entry, str]] = defaultdict(dict)
    others: defaultdict[str, dict[str, str]] = defaultdict(dict)
    reasons = {}
    for table in tables:
        named_part = _part_in(posixpath.splitext(table.path)[0])
        for row in table.rows:
            where = f"line {row.line} of {table.path}"
            part = row.part or (named_part if len(tables) > 1 else None)
            found = images_named(table, row, index)
            if not found:
                reasons[row.file or where] = f"named on {where}, but there is no such image"
            elif len(found) > 1:
                reasons[row.file] = f"{where} could mean {listed(found, 3)}; give the whole path"
            elif not row.label:
                reasons[found[0]] = f"{where} gives it no label"
            else:
                entry = Entry(found[0], spelling[row.label], part, row.group)
                claims[entry.path].setdefault(entry, where)
                for heading, value in row.others.items():
                    if others[entry.path].setdefault(heading, value) != value:
                        others[entry.path][heading] = ""  # Two rows disagree.

    names = listed([table.path for table in tables])
    entries: list[Entry] = []
    for path in index.images:
        if len(claims[path]) == 1:
            entries += claims[path]
            reasons.pop(path, None)
        elif claims[path]:
            reasons[path] = _conflict(claims[path])
        else:
            reasons.setdefault(path, f"not listed in {names}")
    if not any(entry.part for entry in entries):
        entries = _split_by_folder(entries)
    if with_groups and not any(entry.group for entry in entries):
        entries = _grouped_by_folder(entries)
    column = f'the column "{tables[0].label_heading}" of ' if tables[0].label_heading else ""
    skipped = tuple(Skipped(path, reason) for path, reason in reasons.items())
    headings = tuple(dict.fromkeys(heading for cells in others.values() for heading in cells))
    entries = [
        replace(entry, cells=tuple(others[entry.path].get(heading, "") for heading in headings))
        for entry in entries
    ]
    layout = f"Images labelled by {column}{names}."
    used = tuple(table.path for table in tables)
    return Dataset(root, tuple(entries), skipped, layout, other_columns=headings, tables=used)


def images_named(table: LabelTable, row: Row, index: FileIndex) -> list[str]:
    """Every image that the row may mean."""
    found = index.find(row.file, posixpath.dirname(table.path))
    if len(found) < 2:
        return found
    part = row.part or _part_in(posixpath.splitext(table.path)[0])
    return narrowed(found, (row.label, row.group), part)


def _categories(labels: list[str]) -> dict[str, str]:
    """For each label, its category. Case has a meaning only in single letters."""
    if all(re.fullmatch(r"-?\d+([.,]0+)?", label) for label in set(labels)):
        # One missing value makes pandas write a column of whole numbers as 1.0, 2.0 and so on.
        return {label: re.split("[.,]", label)[0] for label in set(labels)}
    return common_spellings(labels, are_distinct=lambda spellings: len(spellings[0]) == 1)


def _part_in(path: str) -> Part | None:
    """The side of the split that the last such name in a path gives."""
    return next(filter(None, map(part_named, reversed(path.split("/")))), None)


def narrowed(paths: list[str], folders: Sequence[str | None], part: Part | None) -> list[str]:
    """Narrow images of one name to those in the folders of a row's split, label and group."""
    if len(paths) > 1 and part:
        paths = [path for path in paths if _part_in(posixpath.dirname(path)) == part] or paths
    for name in folders:
        if len(paths) > 1 and name:
            paths = [path for path in paths if f"/{name}/".lower() in f"/{path}".lower()] or paths
    return paths


def _conflict(claims: dict[Entry, str]) -> str:
    versions = [
        f"{', '.join(filter(None, [entry.category, entry.part, entry.group]))} on {where}"
        for entry, where in claims.items()
    ]
    return f"listed as {listed(versions, 3)}; keep one"


def _split_by_folder(entries: list[Entry]) -> list[Entry]:
    """Honour folders such as train and test, if every image lies in one."""
    parts = [_part_in(posixpath.dirname(entry.path)) for entry in entries]
    if None in parts or len(set(parts)) == 1:
        return entries
    return [replace(entry, part=part) for entry, part in zip(entries, parts, strict=True)]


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
