"""Writing a folder that appears whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bovw_studio.errors import OutputError
from bovw_studio.storage.files import writing_to


def check_vacant(folder: Path) -> None:
    with writing_to(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise OutputError(f"{folder} is already in use. Choose a new or empty folder.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A folder to fill, which then takes the place of `folder`."""
    check_vacant(folder)
    folder = folder.resolve()
    partial = folder.with_name(f".{secrets.token_hex(8)}.partial")
    with writing_to(folder):
        partial.mkdir(parents=True)
        try:
            yield partial
            if folder.exists():
                folder.rmdir()
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
