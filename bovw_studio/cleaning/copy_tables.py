"""The tables of a cleaned copy: the user's own where they can hold the changes, or else a new one."""

import csv
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bovw_studio.cleaning.fates import Fate
from bovw_studio.cleaning.label_tables import TableWriter, can_rewrite
from bovw_studio.datasets.dataset import SUBFOLDERS, Dataset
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
    if is_same or not (tables or has_more):
        return CopyTables(own)
    if tables and groups != PATIENTS and can_rewrite(tables, fates):
        with suppress(UnicodeError):
            writer = TableWriter(tables, fates, paths)
            return CopyTables(own | writer.rewritten(source.root, source.choices.encoding))
    name = names.give("labels", ".csv")
    contents = {f"{SUPERSEDED}/{path}": data for path, data in own.items()}
    warning = f"Its labels are in {name}. The folder “{SUPERSEDED}” keeps {listed([*own])}."
    return CopyTables(contents | {name: _whole_table(source, fates, paths)}, (warning,) * bool(own))


def _whole_table(source: Dataset, fates: Sequence[Fate], paths: Mapping[str, str]) -> bytes:
    entries = [fate.after for fate in fates if fate.after]
    own: dict[str, list[str]] = {
        "file": [paths[entry.path] for entry in entries],
        "label": [entry.category for entry in entries],
        "split": [entry.part or "" for entry in entries],
        "group": [entry.group or "" for entry in entries],
    }
    columns = {heading: cells for heading, cells in own.items() if any(cells)}
    for at, heading in enumerate(source.other_columns):
        is_taken = heading.casefold() in own
        columns[f"former {heading}" if is_taken else heading] = [e.cells[at] for e in entries]
    out = io.StringIO()
    csv.writer(out).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return out.getvalue().encode("utf-8-sig")
