"""Writing a folder that appears whole or not at all."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bovw_studio.errors import OutputError
from bovw_studio.storage.files import writing_to

_PARTIAL = ".partial"


def check_vacant(folder: Path) -> None:
    """Refuse a folder that holds anything, or that cannot be made, and leave nothing behind."""
    with writing_to(folder):
        if folder.is_file() or (folder.is_dir() and not all(map(_is_remains, folder.iterdir()))):
            raise OutputError(f"{folder} is already in use. Choose a new or empty folder.")
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        tempfile.TemporaryFile(dir=nearest).close()


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A folder to fill, whose contents then appear in `folder`."""
    check_vacant(folder)
    # An existing folder is filled and not replaced: it may be a mount point, or a shell's own.
    exists = folder.exists()
    partial = (folder if exists else folder.parent) / f".{secrets.token_hex(8)}{_PARTIAL}"
    with writing_to(folder):
        partial.mkdir(parents=True)
        try:
            yield partial
            if exists:
                for path in list(partial.iterdir()):
                    path.rename(folder / path.name)
            else:
                partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _is_remains(path: Path) -> bool:
    """Of a process that was killed while it wrote."""
    return path.name.startswith(".") and path.suffix == _PARTIAL
