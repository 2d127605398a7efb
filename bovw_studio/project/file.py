"""Opening and saving .bovw files, which other programs may be saving too."""

import itertools
import logging
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bovw_studio.checks.annotations import Annotations
from bovw_studio.errors import NewerProjectError, OutputError, ProjectError
from bovw_studio.project.contents import Contents
from bovw_studio.project.format import read_contents, revision_of, write_contents
from bovw_studio.project.merging import merge, share_a_dataset
from bovw_studio.storage.destinations import check_not_input, check_outside, check_writable
from bovw_studio.storage.files import remove_remains, replacing, writing_to
from bovw_studio.storage.real_paths import real_path

SUFFIX = ".bovw"
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Saved:
    """A project file as this program last saw it."""

    path: Path
    """Absolute, with links resolved."""
    contents: Contents
    revision: str | None
    """None where there was no project yet."""


def check_destination(path: Path, dataset_root: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a file that lies in the dataset, is one of the inputs, or cannot be written."""
    check_outside(path, dataset_root)
    check_not_input(path, inputs)
    check_writable(path)


def open_project(path: Path) -> Saved:
    """Read a project of any format up to ours. Raises ProjectError, which names the cause."""
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):  # A pipe would never answer.
            raise ProjectError(f"{path} is a device or a pipe, not a project. Check the path.")
        with zipfile.ZipFile(path) as archive:
            return Saved(real_path(path), read_contents(archive, path), revision_of(archive))
    except ProjectError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ProjectError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    except Exception as error:  # Damage can surface as nearly anything, from zlib to a shape check.
        raise ProjectError(
            f"{path} is damaged, or is not a BoVW Studio project ({str(error)[:200]}). "
            "Restore it from a backup, or run the study again."
        ) from error


def save_project(contents: Contents, path: Path, since: Saved | None = None) -> Saved:
    """Replace the file in one step, so that a failure leaves the earlier one whole.

    Where the contents grew out of this same file, as `since` tells, whatever another program has
    saved there meanwhile is kept too. The result holds what was written.
    """
    assert contents.source
    check_destination(path, contents.source.root)
    with replacing(path) as file:
        written = contents
        if since and since.path == real_path(path) and _has_changed(path, since):
            theirs = _theirs(path, since, contents)
            chose_another = contents.current_number != since.contents.current_number
            written = contents = merge(since.contents, contents, theirs)
            # A slow audit must not take the file back to its study, though we ourselves stay there.
            if not chose_another and contents.numbered(theirs.current_number):
                written = replace(contents, current_number=theirs.current_number)
        revision = write_contents(written, file, path)
    remove_remains(real_path(path).parent)
    return Saved(real_path(path), contents, revision)


def _has_changed(path: Path, since: Saved) -> bool:
    with suppress(zipfile.BadZipFile, FileNotFoundError), zipfile.ZipFile(path) as archive:
        return revision_of(archive) != since.revision
    return path.exists() and path.stat().st_size > 0


def _theirs(path: Path, since: Saved, ours: Contents) -> Contents:
    remedy = "It is left as it is. Save under another name."
    try:
        theirs = open_project(path).contents
    except ProjectError as error:
        raise OutputError(
            f"{path} has meanwhile become a file that this version cannot read. {remedy}"
        ) from error
    if not (share_a_dataset(ours, theirs) or share_a_dataset(since.contents, theirs)):
        raise OutputError(f"{path} has meanwhile become a project of another dataset. {remedy}")
    return theirs


def project_at(path: Path) -> Saved | None:
    """Open a project, or return None for any other file. A newer one raises NewerProjectError."""
    try:
        return open_project(path)
    except NewerProjectError:
        raise
    except ProjectError:
        return None


def is_of(saved: Saved | None, root: Path) -> bool:
    """Say whether a saved project is about the dataset in this folder."""
    source = saved and saved.contents.source
    return bool(source and real_path(source.root) == real_path(root))


def can_be_made_again(path: Path, root: Path) -> bool:
    """Whether it is a project of this dataset that holds none of the user's decisions."""
    with suppress(ProjectError):
        saved = open_project(path)
        decided = saved.contents.decisions or saved.contents.annotations != Annotations()
        return is_of(saved, root) and not decided
    return False


def back_up(path: Path) -> None:
    """Move any file aside, to a name that no earlier one has."""
    if path.is_file() and path.stat().st_size:
        names = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
        backup = next(name for name in names if not name.exists())
        with writing_to(backup):
            real_path(path).rename(backup)
        log.warning("%s held other work, which is kept as %s.", path, backup)
