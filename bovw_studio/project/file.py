"""Saving and opening .bovw files."""

import json
import os
import zipfile
from pathlib import Path

from bovw_studio.arrays import require
from bovw_studio.errors import ProjectError
from bovw_studio.project.contents import Contents
from bovw_studio.project.soundness import check_numbers
from bovw_studio.storage.archive import read_archive, write_archive
from bovw_studio.storage.files import check_outside, check_writable, replacing
from bovw_studio.version import __version__

FORMAT = 1
SUFFIX = ".bovw"
MANIFEST = "manifest.json"

_MAX_MANIFEST_BYTES = 2**16


def check_destination(path: Path, dataset_root: Path) -> None:
    check_outside(path, dataset_root)
    check_writable(path)


def save_project(contents: Contents, path: Path) -> None:
    """The file is replaced in one step, so that a failure leaves the earlier one whole."""
    assert contents.current
    root = contents.current.study.dataset.root
    check_destination(path, root)
    path = path.resolve()
    manifest = {
        "format": FORMAT,
        "written_by": __version__,
        "dataset": _relative(root, path.parent),
    }
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, True, 1) as archive,
    ):
        archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
        write_archive(archive, contents, Contents)


def open_project(path: Path) -> Contents:
    """The dataset is looked for relative to the project first, and then where it was."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(MANIFEST) as member:
            manifest = json.loads(member.read(_MAX_MANIFEST_BYTES))
            if manifest["format"] > FORMAT:
                raise ProjectError(
                    f"{path} comes from a newer version of BoVW Studio (project format "
                    f"{manifest['format']}, and this one reads up to {FORMAT}). Upgrade to open it."
                )
            contents = read_archive(archive, Contents)
        require(contents.current, "list of studies")
        check_numbers(contents)
        beside = Path(os.path.normpath(path.resolve().parent / manifest["dataset"]))
        return contents.moved_to(beside) if _is_better_place(beside, contents) else contents
    except ProjectError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ProjectError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    except Exception as error:  # Damage can surface as nearly anything, from zlib to a shape check.
        raise ProjectError(
            f"{path} is damaged, or is not a BoVW Studio project ({str(error)[:200]}). "
            "Restore it from a backup, or run the study again."
        ) from error


def _relative(root: Path, folder: Path) -> str:
    root = root.resolve()
    same_drive = root.anchor == folder.anchor
    return (Path(os.path.relpath(root, folder)) if same_drive else root).as_posix()


def _is_better_place(beside: Path, contents: Contents) -> bool:
    assert contents.current
    return beside.is_dir() and beside != contents.current.study.dataset.root.resolve()
