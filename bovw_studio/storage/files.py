"""Writing files so that a failure, or another writer, never damages what was there."""

import hashlib
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bovw_studio.errors import OutputError
from bovw_studio.storage.real_paths import real_path

_SECONDS_TO_WAIT = 120
_SECONDS_UNTIL_ABANDONED = 3_600
_REMAINS = re.compile(r"\.[0-9a-f]{16}\.(partial|lock)")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Word a failure to write as a message about this path."""
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is whole and on the disk.

    Writers of one path take turns, so the block may read the earlier file and build on it.
    That file's permissions carry over, and a link to it stays a link.
    """
    with writing_to(path):
        check_replaceable(path)
        target = real_path(path)
        with drafting(target, target.parent, _SECONDS_TO_WAIT) as draft:
            with draft.open("xb") as file:
                copy_permissions(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)


@contextmanager
def replacing_hastily(path: Path) -> Iterator[BinaryIO]:
    """As `replacing`, for a file that can be made again: it waits for no writer and no disk."""
    draft = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def drafting(target: Path, folder: Path, seconds_to_wait: float) -> Iterator[Path]:
    """A vacant, hidden path in `folder`, held for the one writer of `target` and cleared after.

    The path is always the same, so each writer removes what a killed one left.
    """
    from filelock import FileLock, Timeout  # It loads slowly, and the window must not wait.

    name = hashlib.blake2b(os.fsencode(target.name.casefold()), digest_size=8).hexdigest()
    draft, lock = folder / f".{name}.partial", folder / f".{name}.lock"
    try:
        held = FileLock(lock).acquire(seconds_to_wait)
    except Timeout as error:
        raise OutputError(
            f"Another program is writing {target}. Wait for it, or choose another place."
        ) from error
    with held:
        try:
            _remove(draft)
            yield draft
        finally:
            _remove(draft)
            _remove(lock)  # Safe while it is held: filelock never settles for an unlinked file.


def check_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but a plain file."""
    if path.is_dir():
        raise OutputError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not path.is_file():
        raise OutputError(f"{path} is a device or a pipe. Give the name of a plain file.")


def copy_permissions(earlier: Path, draft: Path) -> None:
    """Give a draft the mode, group and owner of the file that it will replace, as far as allowed."""
    with suppress(OSError):
        status = earlier.stat()
        shutil.copymode(earlier, draft)
        if hasattr(os, "chown"):
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)


def is_remains(path: Path) -> bool:
    """Return whether the path is a draft or a lock, which a killed writer leaves behind."""
    return bool(_REMAINS.fullmatch(path.name))


def remove_remains(folder: Path) -> None:
    """Remove the files that killed writers left long ago, for paths that nobody wrote again."""
    for draft in filter(is_remains, folder.glob(".*.partial")):
        with suppress(OSError):
            if draft.is_file() and draft.stat().st_mtime < time.time() - _SECONDS_UNTIL_ABANDONED:
                draft.unlink()
                draft.with_suffix(".lock").unlink()


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def try_writing_in(folder: Path) -> None:
    """Raise OSError if a folder is read-only. `tempfile` would keep trying names on Windows."""
    probe = folder / f".bovw-{secrets.token_hex(16)}"
    probe.open("xb").close()
    probe.unlink()
