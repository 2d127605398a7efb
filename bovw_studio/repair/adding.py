"""Taking labelled images from outside the dataset into a project."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bovw_studio.datasets.checking import check_added, with_checked
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.names import tidy
from bovw_studio.datasets.tables.headings import columns_headed, value_of
from bovw_studio.datasets.tables.sources import read_sheets
from bovw_studio.errors import DatasetError
from bovw_studio.repair.cleaning.labels import check_label
from bovw_studio.storage.real_paths import real_path
from bovw_studio.study.added_images import leaks_among
from bovw_studio.study.freshness import require_images
from bovw_studio.study.study import Study
from bovw_studio.wording import listed
from bovw_studio.work.workers import Work


@dataclass(frozen=True)
class Admission:
    """Which of some new images may be added, and why the others may not."""

    entries: tuple[Entry, ...]
    refused: dict[str, str]
    """The reason, by the path."""


def admit(study: Study, edits: Edits, labels: Mapping[Path, str], work: Work) -> Admission:
    """Read the images, and refuse those that cannot be read or that the project already has."""
    for label in sorted(set(labels.values())):
        check_label(label, study.source, edits)
        edits = edits.relabelling([label], label)  # Two new names must not clash either.
    checked = check_added(labels, study.source.root, work)
    refused, kept = {each.path: each.reason for each in checked.skipped}, []
    own = (entry for entry in study.source.entries if not entry.is_added)
    known, root = {entry.digest: entry.path for entry in own}, real_path(study.source.root)
    for entry in checked.entries:
        if entry.digest not in known and real_path(Path(entry.path)).is_relative_to(root):
            refused[entry.path] = "it lies in the dataset's folder, where the next run will find it"
        elif (first := known.setdefault(entry.digest, entry.path)) == entry.path:
            kept.append(entry)
        else:
            refused[entry.path] = f"the project already has it, as {first}"
    return Admission(tuple(kept), refused)


def without_leaks(study: Study, edits: Edits, admission: Admission, work: Work) -> Admission:
    """Refuse those that would give a test image away too. That takes a search of the whole dataset."""
    require_images(study, work)
    source = with_checked(study.source, edits.adding(admission.entries).added, work)
    leaks = leaks_among(study.design, admission.entries, source, work)
    reasons = {
        path: f"it would give away the held-out image {twin}" for path, twin in leaks.items()
    }
    kept = tuple(entry for entry in admission.entries if entry.path not in leaks)
    return Admission(kept, admission.refused | reasons)


def read_new_labels(table: Path, categories: tuple[str, ...], encoding: str) -> dict[Path, str]:
    """Read a table of paths and labels, leaving out its rows that have no label.

    A relative path starts from the table's folder or the working one, whichever has such a file.
    """
    sheet = max(read_sheets(table.parent, table.name, encoding), key=lambda each: len(each.rows))
    rows = dict(sheet.rows)
    header = sheet.header or rows.pop(min(rows, default=0), [])
    columns = [at for role in ("file", "label") for at in columns_headed(header, role)[:1]]
    if len(columns) < 2:
        raise DatasetError(f"{table.name} needs a first row with the headings “path” and “label”.")
    # Our own tables put an apostrophe before what a spreadsheet would take for a formula.
    spelled = {mark + tidy(name): name for name in categories for mark in ("'", "")}
    labels: dict[Path, str] = {}
    for number, cells in rows.items():
        path, cell = ((cells + [""] * len(header))[at] for at in columns)
        if not (label := spelled.get(tidy(cell)) or value_of(cell)):
            continue
        if not path:
            raise DatasetError(f"There is a label and no path on {sheet.place(number)}.")
        file = _file_named(path, table.parent, sheet.place(number))
        if labels.setdefault(file, label) != label:
            raise DatasetError(f"{path} gets a second label on {sheet.place(number)}. Keep one.")
    if not labels:
        raise DatasetError(f"No row of {table.name} has a label. Fill in its column “label”.")
    return labels


def _file_named(cell: str, folder: Path, place: str) -> Path:
    spellings = dict.fromkeys([cell, cell.removeprefix("'")])
    files = (start / each for each in spellings for start in (folder, Path()))
    found = {real_path(file): file for file in files if os.path.isfile(file)}  # noqa: PTH113
    if len(found) > 1:
        raise DatasetError(
            f"The path on {place} could mean {listed([*map(str, found)])}. Give whole paths."
        )
    return next(iter(found.values()), folder / cell)
