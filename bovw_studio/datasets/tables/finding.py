"""The tables of a dataset that are about its images, and why each of the others is not used."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field

from bovw_studio.datasets.choices import NONE
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.tables.class_lists import as_class_lists
from bovw_studio.datasets.tables.file_index import FileIndex, is_number
from bovw_studio.datasets.tables.frame import Frame, frame_of
from bovw_studio.datasets.tables.headings import columns_headed
from bovw_studio.datasets.tables.joining import joined
from bovw_studio.datasets.tables.label_source import names_categories
from bovw_studio.datasets.tables.sheet import UnreadableTableError
from bovw_studio.datasets.tables.sidecars import sidecar_sheets
from bovw_studio.datasets.tables.sources import TABLE_SUFFIXES, XML, read_sheets
from bovw_studio.datasets.walking import Listing
from bovw_studio.errors import ChoiceError
from bovw_studio.work.progress import Progress

CHANGES, CORRECTIONS = "changes", "changes-to-boxes"
SUPERSEDED = "superseded tables"
"""A cleaned copy keeps in this folder the tables that its labels.csv replaces."""
MOST_TABLES = 500
WITHOUT_TABLES = "To use only the folders, choose none as the table (--table)."

_NO_LABELS = re.compile(
    rf"({CHANGES}|{CORRECTIONS})(-\d+)?\.csv|{SUPERSEDED}/.*|"
    r"(.*/)?[^/]*(submission|prediction|boxes\.txt|licen[cs]e|readme|credits)[^/]*",
    re.IGNORECASE,
)
"""Predictions, a competition's sample submission, boxes and credits are no labels."""
_ENOUGH_MENTIONS = 10
_RIVAL = "an annotation of images that another set annotates too"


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
    remarks: list[str] = field(default_factory=list)
    untried: int = 0


def candidate_tables(listing: Listing) -> list[str]:
    """List the files that may be label tables, topmost first, without those named after an image."""
    stems = {posixpath.splitext(posixpath.basename(path))[0] for path in listing.images}
    names = [
        path
        for path in listing.others
        if path.lower().endswith(TABLE_SUFFIXES) and not _NO_LABELS.fullmatch(path)
    ]
    # Pascal VOC splits each task in its own way.
    if any("ImageSets/Main/" in path for path in names):
        names = [path for path in names if "ImageSets/" not in path or "ImageSets/Main/" in path]
    stems |= set(map(posixpath.basename, listing.images))
    sidecars = {path for path in names if posixpath.splitext(posixpath.basename(path))[0] in stems}
    names = [path for path in names if len(sidecars) < 3 or path not in sidecars]
    return sorted(names, key=lambda path: path.count("/"))


def find_tables(
    by_folders: Dataset, listing: Listing, index: FileIndex, progress: Progress
) -> FoundTables:
    """Read the tables. Raises ChoiceError for one that names the images and is not understood."""
    root, choices = by_folders.root, by_folders.choices
    sidecars = [] if choices.table == NONE else [*sidecar_sheets(root, listing, choices, progress)]
    taken = {path for sheet in sidecars for path in (sheet.path, *sheet.files)}
    taken |= {fault.path for sheet in sidecars for fault in sheet.faults}
    paths = [choices.table] if choices.table else candidate_tables(listing)
    chosen = [] if choices.table == NONE else [path for path in paths if path not in taken]
    found = FoundTables(untried=len(chosen[MOST_TABLES:]))
    every = [path for path in listing.others if path.lower().endswith(TABLE_SUFFIXES)]
    found.unused = dict.fromkeys(set(every) - taken, "a table that was not chosen")
    frames = [frame_of(sheet, index, choices) for sheet in sidecars]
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
    _drop_rival_annotations(found, index)
    if not choices.columns.get("label") and (
        choices.has_target or not names_categories(by_folders)
    ):
        found.frames = as_class_lists(found.frames, index)
    return found


def _drop_rival_annotations(found: FoundTables, index: FileIndex) -> None:
    """Images may be annotated twice, as for detection and for segmentation. The fullest set is used."""
    sets, images = defaultdict[str, list[Frame]](list), defaultdict[str, set[str]](set)
    for frame in (each for each in found.frames if each.annotations):
        sets[key := frame.sheet.path if frame.sheet.files else frame.folder].append(frame)
        rows = (each for each in frame.annotations.images if not each.is_assumed)  # type: ignore[union-attr]
        images[key].update(path for row in rows for path in index.find(row.file, frame.folder)[:1])
    covered: set[str] = set()
    for key in sorted(sets, key=lambda key: -len(images[key])):
        if 2 * len(images[key] & covered) <= len(images[key]):
            covered |= images[key]
            continue
        for frame in sets[key]:
            found.frames.remove(frame)
            found.unused |= dict.fromkeys(frame.sheet.files or [frame.sheet.path], _RIVAL)
        found.remarks.append(
            f"The annotations of {sets[key][0].sheet.path} are not used, since others cover as many "
            "of the same images. To use them, choose that as the table (--table)."
        )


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
    if frame.file is None or frame.sheet.files:
        return bool(frame.sheet.files)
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
