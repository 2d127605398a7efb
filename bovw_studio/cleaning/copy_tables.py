"""The tables of a cleaned copy: the user's own where they can hold the changes, or else a new one."""

import csv
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bovw_studio.cleaning.fates import Fate
from bovw_studio.cleaning.label_tables import TableWriter, can_rewrite
from bovw_studio.datasets.choices import NONE, NOTE, ROLES, Choices, Role, note_of
from bovw_studio.datasets.dataset import SUBFOLDERS, Dataset, Entry
from bovw_studio.datasets.files import read_file
from bovw_studio.datasets.patients import PATIENTS
from bovw_studio.datasets.reading import is_file
from bovw_studio.datasets.tables.finding import SUPERSEDED
from bovw_studio.datasets.tables.label_table import LabelTable
from bovw_studio.storage.names import FileNames
from bovw_studio.wording import listed


@dataclass(frozen=True)
class CopyTables:
    contents: dict[str, bytes]
    """By path."""
    warnings: tuple[str, ...] = ()


def tables_in_copy(
    source: Dataset,
    tables: Sequence[LabelTable],
    fates: Sequence[Fate],
    paths: Mapping[str, str],
    names: FileNames,
) -> CopyTables:
    """`paths` says where each image lies in the copy, and `names` knows what its top folder holds."""
    is_packed = not all(map(is_file, source.entries))
    own = {} if is_packed else {path: read_file(source.root, path) for path in source.tables}
    is_same = all(
        fate.after
        and paths[fate.after.path] == fate.before.path
        and (fate.after.category, fate.after.part) == (fate.before.category, fate.before.part)
        for fate in fates
    )
    # Folders cannot hold these, and a repaired DICOM file no longer names its patient.
    groups = source.origins.get("groups", SUBFOLDERS)
    has_more = source.other_columns or groups != SUBFOLDERS
    kept = [fate.after for fate in fates if fate.after]
    is_renamed = is_packed and any(paths[e.path].split("/")[-2] != e.category for e in kept)
    is_flat = not is_packed and not any("/" in path for path in source.positions)
    choices = replace(source.choices, skip_masks_and_blanks=False)
    if not is_packed and choices != Choices():
        own[NOTE] = note_of(choices)
    if is_same or not (tables or has_more or is_renamed or is_flat):
        return CopyTables(own)
    hides_split = choices.split_column == NONE and any(entry.part for entry in kept)
    if tables and groups != PATIENTS and not hides_split and can_rewrite(tables, fates):
        with suppress(UnicodeError):
            writer = TableWriter(tables, fates, paths)
            return CopyTables(own | writer.rewritten(source.root, source.choices.encoding))
    own.pop(NOTE, None)
    name, headings = names.give("labels", ".csv"), _headings(choices)
    contents = {f"{SUPERSEDED}/{path}": data for path, data in own.items()}
    warning = f"Its labels are in {name}. The folder “{SUPERSEDED}” keeps {listed([*own])}."
    contents[name] = _whole_table(source, kept, paths, headings)
    if choices != Choices():
        group = headings["group"] if any(entry.group for entry in kept) else NONE
        contents[NOTE] = note_of(
            Choices(table=name, label_column=headings["label"], group_column=group)
        )
    return CopyTables(contents, (warning,) * bool(own))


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
