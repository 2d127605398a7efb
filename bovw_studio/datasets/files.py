"""Opening a dataset's files. An archive reads as the folder that it would unpack to."""

import errno
import io
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from bovw_studio.datasets.containers.archives import SUFFIXES, archive_at, is_archive
from bovw_studio.errors import DatasetError


def open_file(root: Path, path: str) -> BinaryIO:
    """Open a file under `root`, which is a folder, an archive or a pack. Raises OSError."""
    with suppress(FileNotFoundError, NotADirectoryError):  # The usual case, with one system call.
        return open(os.path.join(root, path), "rb")  # noqa: PTH118, PTH123
    file, member = find_file(root, path)
    if not member:
        return file.open("rb")
    try:
        return io.BytesIO(archive_at(file).read(member))
    except DatasetError as error:  # It has changed since it was listed.
        raise OSError(errno.EIO, f"{file.name} is damaged") from error


def read_file(root: Path, path: str) -> bytes:
    """Return the content of a file that `open_file` can open."""
    with open_file(root, path) as file:
        return file.read()


def find_file(root: Path, path: str) -> tuple[Path, str]:
    """Return the file on disk that holds a path and, if that is an archive, the member's name."""
    if (own := root / path).exists():
        return own, ""
    if root.is_file():
        return root, path if is_archive(root.name) else ""
    names = path.split("/")
    for depth in range(1, len(names)):
        for suffix in (*SUFFIXES, *map(str.upper, SUFFIXES)):
            if (archive := root / ("/".join(names[:depth]) + suffix)).is_file():
                return archive, "/".join(names[depth:])
    return own, ""
