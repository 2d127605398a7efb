"""The tables of a dataset that are about its images, and why each of the others is not used."""

import posixpath
import re
from dataclasses import dataclass, field

from bovw_studio.datasets.choices import NONE
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.tables.file_index import FileIndex, is_number
from bovw_studio.datasets.tables.frame import Frame, frame_of
from bovw_studio.datasets.tables.headings import columns_headed
from bovw_studio.datasets.tables.joining import joined
from bovw_studio.datasets.tables.sheet import UnreadableTableError
from bovw_studio.datasets.tables.sources import TABLE_SUFFIXES, XML, read_sheets
from bovw_studio.datasets.walking import Listing
from bovw_studio.errors import ChoiceError
from bovw_studio.work.progress import Progress

CHANGES = "changes"
SUPERSEDED = "superseded tables"
"""A cleaned copy keeps in this folder the tables that its labels.csv replaces."""
MOST_TABLES = 500
WITHOUT_TABLES = "To use only the folders, choose none as the table (--table)."

_NO_LABELS = re.compile(
    rf"{CHANGES}(-\d+)?\.csv|{SUPERSEDED}/.*|(.*/)?[^/]*(submission|prediction|boxes\.txt|licen[cs]e|readme|credits)[^/]*",
    re.IGNORECASE,
)
"""Predictions, a competition's sample submission, boxes and credits are no labels."""
_ENOUGH_MENTIONS = 10


@dataclass
class FoundTables:
    """The tables that name a dataset's images, and what is wrong with the others."""

    frames: list[Frame] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)
    """By path, the reason."""
    faults: dict[str, str] = field(default_factory=dict)
    """By path, what is wrong with a table that may have been meant to label the images."""
    strangers: dict[str, str] = field(default_factory=dict)
    """Likewise for one that has labels, but names none of the images."""
    untried: int = 0


def candidate_tables(listing: Listing) -> list[str]:
    """List the files that may be label tables, topmost first, without those named after an image."""
    stems = {posixpath.splitext(posixpath.basename(path))[0] for path in listing.images}
    names = [
        path
        for path in listing.others
        if path.lower().endswith(TABLE_SUFFIXES) and not _NO_LABELS.fullmatch(path)
    ]
    stems |= set(map(posixpath.basename, listing.images))
    sidecars = {path for path in names if posixpath.splitext(posixpath.basename(path))[0] in stems}
    names = [path for path in names if len(sidecars) < 3 or path not in sidecars]
    return sorted(names, key=lambda path: path.count("/"))


def find_tables(
    by_folders: Dataset, listing: Listing, index: FileIndex, progress: Progress
) -> FoundTables:
    """Read the tables. Raises ChoiceError for one that names the images and is not understood."""
    root, choices = by_folders.root, by_folders.choices
    paths = candidate_tables(listing)
    chosen = [] if choices.table == NONE else [choices.table] if choices.table else paths
    found = FoundTables(untried=len(chosen[MOST_TABLES:]))
    every = [path for path in listing.others if path.lower().endswith(TABLE_SUFFIXES)]
    found.unused = dict.fromkeys(every, "a table that was not chosen")
    frames = []
    for path in chosen[:MOST_TABLES]:
        progress.check()
        found.unused[path] = "a table that labels none of the images"
        try:
            sheets = read_sheets(root, path, choices.encoding)
            frames += [frame_of(sheet, index, choices) for sheet in sheets]
        except UnreadableTableError as error:
            if choices.table or _mentions_images(error, index):
                raise ChoiceError(f"{error} {WITHOUT_TABLES}") from error
            found.unused[path] = str(error).rstrip(".")
            if not error.text or not path.lower().endswith((".txt", ".json", XML)):
                found.faults[path] = str(error)
    for frame in joined(frames):
        if _is_about_images(frame, index):
            found.frames.append(frame)
        elif _labels_folders(frame, index, by_folders):
            raise ChoiceError(
                f"{frame.sheet.path} names folders and not images. If it holds the labels, give it "
                f"a row for each image. {WITHOUT_TABLES}"
            )
        elif choices.table or (len(frame.header) > 1 and columns_headed(frame.header, "label")):
            found.strangers[frame.sheet.path] = (
                f"{frame.sheet.path} names none of the images in its folder or below. Give it a "
                "header row with the columns file and label, and optionally split and group."
            )
    return found


def _labels_folders(frame: Frame, index: FileIndex, by_folders: Dataset) -> bool:
    """Return whether a table labels folders, such as patients'. Renaming categories does not count."""
    labels = [frame.columns[at] for at in columns_headed(frame.header, "label")[:1]]
    return bool(frame.lines and frame.columns[1:]) and any(
        all(map(index.has_folder, cells))
        or (
            by_folders.counts.keys() >= set(cells)
            and any(len(set(own)) < len(set(cells)) for own in labels)
        )
        for cells in frame.columns
    )


def _mentions_images(error: UnreadableTableError, index: FileIndex) -> bool:
    mentions = sum(index.has_name(word) for word in error.words if word and not is_number(word))
    return mentions >= max(1, min(_ENOUGH_MENTIONS, len(index.images) // 2))


def _is_about_images(frame: Frame, index: FileIndex) -> bool:
    """Prose may mention an image or two, and any column of numbers may match a few by chance."""
    if frame.file is None:
        return False
    cells = frame.columns[frame.file]
    named = [cell for cell in cells if cell and index.has_name(cell)]
    if all(map(is_number, named)):
        images = {path for cell in set(named) for path in index.find(cell, frame.folder)[:1]}
        is_headed = frame.file in columns_headed(frame.header, "file")
        lists_classes = len(frame.columns) == 2 and len(set(frame.columns[1])) == len(cells)
        return bool(named) and (
            is_headed or (not lists_classes and 2 * len(images) > len(set(cells)) > 2)
        )
    return (
        not frame.sheet.path.lower().endswith(".txt")
        or 2 * len(named) > len(cells)
        or len(named) >= _ENOUGH_MENTIONS
    )
