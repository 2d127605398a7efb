"""From the file or folder that a user opens to the dataset's root, and to its table."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from bovw_studio.datasets.choices import NONE, Choices
from bovw_studio.datasets.containers.archives import is_archive
from bovw_studio.datasets.containers.packs import PACKS, PARQUET
from bovw_studio.datasets.containers.parquet import parquet_at
from bovw_studio.datasets.containers.tars import cannot_seek, is_compressed_tar
from bovw_studio.datasets.files import open_file
from bovw_studio.datasets.formats import EXTENSIONS, may_be_image
from bovw_studio.datasets.tables.sidecars import YAML
from bovw_studio.datasets.tables.sources import TABLE_SUFFIXES, read_sheets
from bovw_studio.datasets.walking import Listing, printable
from bovw_studio.errors import ChoiceError, DatasetError


def starting_point(given: Path, choices: Choices) -> tuple[Path, Choices]:
    """The dataset's root, and the choices with the table in them if that is what was given."""
    path = _absolute(given)
    shown, name = printable(str(path)), path.name.lower()
    try:
        if not path.is_file():
            os.scandir(path).close()
            path = _snapshot_in(path)
        elif name.endswith((*TABLE_SUFFIXES, *YAML)) and not _has_images(path):
            root = _root_of_table(path, choices.encoding)
            return root, replace(choices, table=_seen_from(root, path))
        elif is_compressed_tar(name):
            raise DatasetError(cannot_seek(path.name))
        elif not (is_archive(name) or name.endswith(PACKS)):
            raise NotADirectoryError
    except FileNotFoundError as error:
        raise DatasetError(f"{shown} does not exist. Check the path.") from error
    except NotADirectoryError as error:
        raise DatasetError(
            f"{shown} is a file, not a folder. Open the folder that holds the categories, a table of "
            "labels, or a .zip, .tar, .parquet, .npz or .h5 file. For any other kind, unpack an "
            "archive first."
        ) from error
    except OSError as error:
        raise DatasetError(f"Cannot read {shown}: {error.strerror}. Check the path.") from error
    return path, choices


def table_in(root: Path, listing: Listing, table: str) -> str:
    """Return a chosen table's path within the dataset or, where it lies elsewhere, its absolute one."""
    if table in ("", NONE, *listing.others) or table.startswith("*."):
        return table
    for file in (Path(table), root / table):
        if file.is_file():
            return _seen_from(root, _absolute(file))
    raise ChoiceError(f"{printable(str(root))} has no table {table}. Choose another (--table).")


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  # Drops "..", yet keeps the names of links.


def _seen_from(root: Path, file: Path) -> str:
    return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()


def _has_images(path: Path) -> bool:
    return path.suffix.lower() == PARQUET and parquet_at(path).has_images


def _snapshot_in(folder: Path) -> Path:
    """A repository in Hugging Face's cache holds each file twice: as a blob, and as a link to that."""
    snapshots, main = folder / "snapshots", folder / "refs" / "main"
    if not (snapshots.is_dir() and (folder / "blobs").is_dir()):
        return folder
    every = {each.name: each for each in snapshots.iterdir()}
    if main.is_file() and (named := every.get(main.read_text("ascii", "replace").strip())):
        return named
    if len(every) != 1:
        raise DatasetError(f"{folder.name} has no snapshot of main. Open one in {snapshots}.")
    return every.popitem()[1]


def _root_of_table(table: Path, encoding: str) -> Path:
    """Return the table's folder or, where that holds no image, the folder that its paths lead to."""
    files = (each for each in table.parent.rglob("*") if each.is_file())
    if any(
        is_archive(f.name) or may_be_image(f.name, partial(open_file, f.parent, f.name))
        for f in files
    ):
        return table.parent
    cells: set[str] = set()
    with suppress(DatasetError):  # Reading it as the dataset's table will say what is wrong.
        sheets = read_sheets(table.parent, table.name, encoding)
        cells = set(chain.from_iterable(row for sheet in sheets for row in sheet.rows.values()))
    named = [cell.replace("\\", "/") for cell in cells if cell.lower().endswith(EXTENSIONS)]
    for base in (table.parent, table.parent.parent):
        found = [_absolute(base / cell).parent for cell in named if os.path.isfile(base / cell)]  # noqa: PTH113
        if len({each.anchor for each in found}) == 1:
            root = Path(os.path.commonpath(found))
            if not Path.home().is_relative_to(root):  # That would list a whole disk.
                return root
    if table.parent.name.lower() in ("annotations", "labels"):  # As COCO keeps its files.
        return table.parent.parent
    raise DatasetError(
        f"There are no images beside {table.name}, and its paths lead to no one folder. Open the "
        "folder of the images, and choose this file as the table (--table)."
    )
