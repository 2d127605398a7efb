"""From what a user opens to a dataset, without decoding any image."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bovw_studio.datasets.choices import NONE, Choices, with_those_noted
from bovw_studio.datasets.containers.archives import is_archive
from bovw_studio.datasets.containers.idx import from_idx, is_idx
from bovw_studio.datasets.containers.packs import NPZ, PARQUET
from bovw_studio.datasets.containers.parquet import parquet_at
from bovw_studio.datasets.dataset import FOLDERS, Dataset
from bovw_studio.datasets.formats import FORMAT_NAMES
from bovw_studio.datasets.layouts import from_folders, without_labels
from bovw_studio.datasets.names import are_batches
from bovw_studio.datasets.tables.file_index import FileIndex
from bovw_studio.datasets.tables.finding import MOST_TABLES, WITHOUT_TABLES, find_tables
from bovw_studio.datasets.tables.label_source import choose_label_source, names_categories
from bovw_studio.datasets.tables.label_table import LabelTable
from bovw_studio.datasets.tables.layout import from_tables
from bovw_studio.datasets.tables.packed import from_packs
from bovw_studio.datasets.tables.sources import TABLE_SUFFIXES
from bovw_studio.datasets.walking import Listing, list_files, printable
from bovw_studio.errors import ChoiceError, DatasetError
from bovw_studio.wording import counted, listed
from bovw_studio.work.progress import Progress


def list_dataset(place: Path, progress: Progress, choices: Choices | None = None) -> Dataset:
    """The entries of a folder, an archive or a pack, or of a table and the images in its folder.

    Raises ChoiceError where `choices` must say more, and DatasetError where nothing would help.
    """
    progress.begin("Listing images")
    root, choices = starting_point(place, choices or Choices())
    listing, choices = list_files(root, progress), with_those_noted(root, choices)
    if choices.table not in ("", NONE, *listing.others):
        raise ChoiceError(
            f"{printable(str(root))} has no table {choices.table}. Choose another (--table)."
        )
    with _collector_paused():
        dataset = _recognise(root, listing, choices, progress)
    if not dataset.entries:
        example = dataset.skipped[0]
        raise ChoiceError(
            f"No image has a category ({example.path}: {example.reason}). "
            "Use one folder per category, or a table with the columns file and label, or choose "
            "the table (--table) and its label column (--label-column)."
        )
    reasons = dict.fromkeys(listing.others, f"not a {FORMAT_NAMES} image")
    reasons |= {item.path: item.reason for item in (*listing.skipped, *dataset.skipped)}
    used = {*dataset.tables, *dataset.positions}
    return replace(dataset, choices=choices, skipped=()).skipping(
        {path: reason for path, reason in reasons.items() if path not in used}
    )


def tables_of(dataset: Dataset, listing: Listing, progress: Progress) -> Sequence[LabelTable]:
    """The tables as `list_dataset` read them, for a dataset of image files."""
    by_folders = from_folders(dataset.root, listing.images, dataset.choices)
    index = FileIndex(listing.images)
    frames = find_tables(by_folders, listing, index, progress).frames if dataset.tables else []
    return choose_label_source(by_folders, frames, index).tables if frames else ()


def starting_point(given: Path, choices: Choices) -> tuple[Path, Choices]:
    """The dataset's root, and the choices with the table in them if that is what was given."""
    path = Path(os.path.abspath(given))  # noqa: PTH100  # Drops "..", yet keeps the names of links.
    shown, name = printable(str(path)), path.name.lower()
    try:
        if not path.is_file():
            os.scandir(path).close()
        elif name.endswith(TABLE_SUFFIXES) and not _has_images(path):
            return path.parent, replace(choices, table=path.name)
        elif not (is_archive(name) or name.endswith((NPZ, PARQUET))):
            raise NotADirectoryError
    except FileNotFoundError as error:
        raise DatasetError(f"{shown} does not exist. Check the path.") from error
    except NotADirectoryError as error:
        raise DatasetError(
            f"{shown} is a file, not a folder. Open the folder that holds the categories, a table "
            "of labels, or a .zip, .parquet or .npz file. For any other kind, unpack an archive first."
        ) from error
    except OSError as error:
        raise DatasetError(f"Cannot read {shown}: {error.strerror}. Check the path.") from error
    return path, choices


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


def _has_images(path: Path) -> bool:
    return path.suffix.lower() == PARQUET and parquet_at(path).has_images


def _recognise(root: Path, listing: Listing, choices: Choices, progress: Progress) -> Dataset:
    """The dataset in whichever layout fits."""
    by_folders = from_folders(root, listing.images, choices)
    files = list(filter(is_idx, listing.others))
    if files and len(by_folders.categories) < 2 and not choices.table:
        unused = dict.fromkeys(listing.images, "the IDX files are used instead")
        return from_idx(root, files, progress).skipping(unused)
    if by_packs := from_packs(by_folders, listing, progress):
        return by_packs
    if not listing.images:
        if inner := next(filter(is_archive, listing.others), None):
            raise DatasetError(f"{inner} is an archive within an archive. Unpack the outer one.")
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
    else:
        dataset = by_folders if by_folders.entries else without_labels(by_folders, listing.images)
    unused = {path: why for path, why in found.unused.items() if path not in dataset.tables}
    for frame in found.frames:
        if frame.sheet.path in unused:
            unused[frame.sheet.path] = "a table whose labels are not used"
    warnings = list(found.faults.values())
    if (
        dataset.origins.get("labels") == FOLDERS
        and dataset.categories[1:]
        and are_batches(dataset.categories)
    ):
        warnings.append(
            f"The categories are the folders {listed(dataset.categories, 3)}, which look like batches "
            "of files. If they are, add a table of labels."
        )
    if found.untried:
        warnings.append(
            f"Past the first {MOST_TABLES}, {counted(found.untried, 'table')} went unread."
        )
    return dataset.skipping(unused).warning(*warnings)
