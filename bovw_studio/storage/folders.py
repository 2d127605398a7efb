"""Writing a folder that appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bovw_studio.errors import OutputError
from bovw_studio.storage.files import drafting, is_remains, try_writing_in, writing_to
from bovw_studio.storage.real_paths import real_path


def check_vacant(folder: Path) -> None:
    """Refuse a folder that holds anything, or that cannot be made, and leave nothing behind."""
    with writing_to(folder):
        if folder.is_file() or (folder.is_dir() and not all(map(is_remains, folder.iterdir()))):
            raise OutputError(f"{folder} is already in use. Choose a new or empty folder.")
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        try_writing_in(nearest)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a draft folder to fill, whose contents then appear in `folder`."""
    check_vacant(folder)
    # An existing folder is filled and not replaced: it may be a mount point, or a shell's own.
    exists = folder.exists()
    place = real_path(folder)
    with writing_to(folder), drafting(place, place if exists else place.parent, 0) as draft:
        draft.mkdir()
        yield draft
        if exists:
            for path in list(draft.iterdir()):
                path.rename(place / path.name)
        else:
            draft.rename(place)
