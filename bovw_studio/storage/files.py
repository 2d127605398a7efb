"""Writing files so that a failure never damages what was there."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from bovw_studio.errors import OutputError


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
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is whole.

    A durable file reaches the disk first, so that it also survives a power cut.
    """
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    with writing_to(path):
        try:
            with partial.open("xb") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def check_outside(path: Path, dataset_root: Path) -> None:
    """Refuse a path inside the dataset, which is never written to."""
    if path.resolve().is_relative_to(dataset_root.resolve()):
        raise OutputError(
            f"{path} lies inside the dataset, which is never written to. "
            f"Choose a place outside {dataset_root}."
        )


def check_writable(path: Path) -> None:
    """Make the file's folder and try it, so that a failure comes before the work and not after."""
    with writing_to(path):
        if path.is_dir():
            raise OutputError(f"{path} is a folder. Give the name of a file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
