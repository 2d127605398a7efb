"""From the folder that a user opens to a dataset, without decoding any image."""

import os
import re
from dataclasses import replace
from pathlib import Path

from bovw_studio.datasets.dataset import Dataset, Skipped, natural_order
from bovw_studio.datasets.file_index import FileIndex
from bovw_studio.datasets.formats import FORMAT_NAMES
from bovw_studio.datasets.idx import from_idx, is_idx
from bovw_studio.datasets.label_table import UnrelatedTableError, read_table
from bovw_studio.datasets.layouts import from_folders
from bovw_studio.datasets.table_layout import from_tables
from bovw_studio.datasets.walking import Listing, printable, walk
from bovw_studio.errors import DatasetError
from bovw_studio.wording import listed
from bovw_studio.work.progress import Progress

CHANGES = "changes"

_TABLES = (".csv", ".tsv")
_MOST_TABLES = 12


def list_dataset(
    folder: Path, progress: Progress, *, groups_from_subfolders: bool = False
) -> Dataset:
    """The entries of a folder, or of a label table and the images in its folder."""
    progress.begin("Listing images")
    root, table = _starting_point(folder)
    listing = walk(root, progress)
    if table:
        index = FileIndex(listing.images)
        tables = [read_table(root, table, index, may_guess=True)]
        dataset = from_tables(root, tables, index, with_groups=groups_from_subfolders)
        dataset, used = replace(dataset, table=table), [table]
    else:
        dataset, used = _recognise(root, listing, groups_from_subfolders, progress)

    if not dataset.entries:
        example = dataset.skipped[0]
        raise DatasetError(
            f"No image has a category ({example.path}: {example.reason}). "
            "Use one folder per category, or a CSV with the columns file and label."
        )
    reasons = {path: f"not a {FORMAT_NAMES} image" for path in listing.others if path not in used}
    reasons |= {item.path: item.reason for item in (*listing.skipped, *dataset.skipped)}
    skipped = tuple(Skipped(path, reasons[path]) for path in sorted(reasons, key=natural_order))
    return replace(dataset, skipped=skipped, groups_from_subfolders=groups_from_subfolders)


def _starting_point(given: Path) -> tuple[Path, str | None]:
    """The dataset's folder, and the name of the table if that is what was given."""
    path = Path(os.path.abspath(given))  # noqa: PTH100  # Drops "..", yet keeps the names of links.
    shown = printable(str(path))
    try:
        if path.is_file() and path.name.lower().endswith(_TABLES):
            return path.parent, path.name
        os.scandir(path).close()
    except FileNotFoundError as error:
        raise DatasetError(f"{shown} does not exist. Check the path.") from error
    except NotADirectoryError as error:
        raise DatasetError(
            f"{shown} is a file, not a folder. Open the folder that holds the categories "
            "(unpack an archive first), or a CSV of labels."
        ) from error
    except OSError as error:
        raise DatasetError(f"Cannot read {shown}: {error.strerror}. Check the path.") from error
    return path, None


def _recognise(
    root: Path, listing: Listing, with_groups: bool, progress: Progress
) -> tuple[Dataset, list[str]]:
    """The dataset in whichever layout fits, and the files other than images that it used."""
    by_folders = from_folders(root, listing.images, with_groups=with_groups)
    if len(by_folders.categories) < 2 and (files := list(filter(is_idx, listing.others))):
        by_idx = from_idx(root, files, progress)
        unused = [Skipped(path, "the IDX files are used instead") for path in listing.images]
        return replace(by_idx, skipped=(*by_idx.skipped, *unused)), files
    if not listing.images:
        raise DatasetError(
            f"{printable(str(root))} holds no images. Open a folder with one subfolder per "
            f"category, each with {FORMAT_NAMES} files."
        )
    return _prefer_tables(by_folders, listing, with_groups, progress)


def _prefer_tables(
    by_folders: Dataset, listing: Listing, with_groups: bool, progress: Progress
) -> tuple[Dataset, list[str]]:
    """Tables overrule folders that name categories only if they plainly label most images."""
    root, index = by_folders.root, FileIndex(listing.images)
    has_categories = len(by_folders.categories) > 1
    tables, unused, faults = [], {}, {}
    for path in _candidate_tables(listing):
        progress.check()
        try:
            tables.append(read_table(root, path, index, may_guess=not has_categories))
        except UnrelatedTableError:
            unused[path] = "a table that labels none of the images"
        except DatasetError as error:
            faults[path] = str(error)
    if faults and not tables and not has_categories:
        raise DatasetError(next(iter(faults.values())))

    dataset, used = by_folders, []
    tables = [table for table in tables if table.label_heading] or tables
    if tables:
        by_tables = from_tables(root, tables, index, with_groups=with_groups)
        paths = [table.path for table in tables]
        if not has_categories or 2 * len(by_tables.entries) > len(by_folders.entries):
            dataset, used = by_tables, paths
        else:
            unused |= dict.fromkeys(paths, "labels too few of the images; open it to use it")
    skipped = [Skipped(path, reason.rstrip(".")) for path, reason in (unused | faults).items()]
    warning = f" {listed(list(faults))} could not be read: see what was skipped." if faults else ""
    layout = dataset.layout + warning
    return replace(dataset, skipped=(*dataset.skipped, *skipped), layout=layout), used


def _candidate_tables(listing: Listing) -> list[str]:
    """The topmost tables. A competition's sample submission holds only dummy labels, and a
    cleaned copy's list of changes none."""
    names = [path for path in listing.others if path.lower().endswith(_TABLES)]
    names = [path for path in names if "submission" not in path.rpartition("/")[2].lower()]
    names = [path for path in names if not re.fullmatch(rf"{CHANGES}(-\d+)?\.csv", path)]
    return sorted(names, key=lambda path: path.count("/"))[:_MOST_TABLES]
