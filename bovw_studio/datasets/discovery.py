"""From what a user opens to a dataset, without decoding any image."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bovw_studio.datasets.choices import NONE, Choices, with_those_noted
from bovw_studio.datasets.companions import with_masks
from bovw_studio.datasets.containers.archives import is_archive
from bovw_studio.datasets.containers.idx import from_idx, is_idx
from bovw_studio.datasets.containers.tars import cannot_seek, is_compressed_tar
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.formats import FORMAT_NAMES
from bovw_studio.datasets.layouts import from_folders, without_labels
from bovw_studio.datasets.path_labels import folders_above, from_paths
from bovw_studio.datasets.questions import names_on_offer, questions_about
from bovw_studio.datasets.several_labels import against_the_rest, cropped
from bovw_studio.datasets.starting_point import starting_point, table_in
from bovw_studio.datasets.tables.file_index import FileIndex
from bovw_studio.datasets.tables.finding import MOST_TABLES, WITHOUT_TABLES, find_tables
from bovw_studio.datasets.tables.label_source import choose_label_source, names_categories
from bovw_studio.datasets.tables.label_table import LabelTable
from bovw_studio.datasets.tables.layout import from_tables
from bovw_studio.datasets.tables.packed import from_packs
from bovw_studio.datasets.walking import Listing, list_files, printable
from bovw_studio.errors import ChoiceError, DatasetError
from bovw_studio.wording import counted
from bovw_studio.work.progress import Progress

_READ = "an annotation of one image"
"""Such files are used, and too many to list among the tables."""


def list_dataset(
    place: Path, progress: Progress, choices: Choices | None = None, *, asks: bool = True
) -> Dataset:
    """The entries of a folder, an archive or a pack, or of a table and its images.

    Raises ChoiceError where `choices` must say more, and DatasetError where nothing would help.
    Without `asks`, as for a dataset that a project already has, a doubtful reading stands.
    """
    dataset, question = read_dataset(place, progress, choices or Choices())
    if question and (asks or not dataset.entries):
        raise ChoiceError(question)
    return dataset


def read_dataset(place: Path, progress: Progress, choices: Choices) -> tuple[Dataset, str]:
    """Return the likeliest reading, and what to ask before it is used, if anything."""
    progress.begin("Listing images")
    root, choices = starting_point(place, choices)
    choices = with_those_noted(root, choices)
    listing = list_files(root, progress, choices.encoding)
    choices = replace(choices, table=table_in(root, listing, choices.table))
    with _collector_paused():
        dataset = _recognise(root, listing, choices, progress)
        dataset = replace(
            dataset, choices=replace(choices, target=dataset.choices.target or choices.target)
        )
        if choices.crop_boxes and not any(entry.crop for entry in dataset.entries[:1]):
            dataset = cropped(dataset, by_boxes=False)
        if choices.has_target and dataset.entries and not dataset.labels_on_offer:
            dataset = against_the_rest(dataset, {})
        dataset = with_masks(dataset.with_columns(folders_above(dataset)), listing.images)
    dataset = dataset.warning(*names_on_offer(dataset))
    reasons = dict.fromkeys(listing.others, f"not a {FORMAT_NAMES} image")
    reasons |= {item.path: item.reason for item in (*listing.skipped, *dataset.skipped)}
    used = {*dataset.tables, *dataset.positions}
    return replace(dataset, skipped=()).skipping(
        {path: reason for path, reason in reasons.items() if path not in used and reason != _READ}
    ), next(questions_about(dataset, listing), "")


def tables_of(dataset: Dataset, listing: Listing, progress: Progress) -> Sequence[LabelTable]:
    """The tables as `list_dataset` read them, for a dataset of image files."""
    by_folders, index = _by_paths(dataset.root, listing, dataset.choices), FileIndex(listing.images)
    has_tables = dataset.tables or "boxes" in dataset.origins or dataset.labels_on_offer
    frames = find_tables(by_folders, listing, index, progress).frames if has_tables else []
    return choose_label_source(by_folders, frames, index).tables if frames else ()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows hold no cycles, and scanning them again and again makes a large table slow to read."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _by_paths(root: Path, listing: Listing, choices: Choices) -> Dataset:
    """The dataset that the images' paths alone describe."""
    if choices.has_labels_in_paths:
        return from_paths(root, listing.images, replace(choices, label_column=NONE))
    return from_folders(root, listing.images, choices)


def _recognise(root: Path, listing: Listing, choices: Choices, progress: Progress) -> Dataset:
    """The dataset in whichever layout fits."""
    by_folders = _by_paths(root, listing, choices)
    files = list(filter(is_idx, listing.others))
    if files and len(by_folders.categories) < 2 and not choices.table:
        unused = dict.fromkeys(listing.images, "the IDX files are used instead")
        return from_idx(root, files, progress).skipping(unused)
    if by_packs := from_packs(by_folders, listing, progress):
        return by_packs
    if not listing.images:
        if inner := next(filter(is_archive, listing.others), None):
            raise DatasetError(f"{inner} is an archive within an archive. Unpack the outer one.")
        if packed := next(filter(is_compressed_tar, listing.others), None):
            raise DatasetError(cannot_seek(packed))
        raise DatasetError(
            f"{printable(str(root))} holds no images. Open a folder with one subfolder per "
            f"category, each with {FORMAT_NAMES} files."
        )
    index = FileIndex(listing.images)
    found = find_tables(by_folders, listing, index, progress)
    if found.frames:
        dataset = from_tables(
            by_folders, choose_label_source(by_folders, found.frames, index), listing.images
        )
    elif (faults := found.faults | found.strangers) and (
        choices.table or not names_categories(by_folders)
    ):
        raise ChoiceError(f"{next(iter(faults.values()))} {WITHOUT_TABLES}")
    elif chosen := [role for role, name in choices.columns.items() if name != NONE]:
        raise ChoiceError(
            f"No table names the images, so no {chosen[0]} column (--{chosen[0]}-column) can be chosen."
        )
    elif by_folders.entries or choices.has_labels_in_paths:
        dataset = by_folders
    else:
        dataset = without_labels(by_folders, listing.images)
    unused = {path: why for path, why in found.unused.items() if path not in dataset.tables}
    for sheet in (frame.sheet for frame in found.frames):
        if sheet.path in unused:
            unused[sheet.path] = "a table whose labels are not used"
        unused |= dict.fromkeys(sheet.files, _READ)
    warnings = [*found.faults.values(), *found.remarks]
    if found.untried:
        warnings.append(
            f"Past the first {MOST_TABLES}, {counted(found.untried, 'table')} went unread."
        )
    return dataset.skipping(unused).warning(*warnings)
