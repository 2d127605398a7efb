"""Archives of either kind, which read as the folder that they would unpack to."""

from pathlib import Path

from bovw_studio.datasets.containers.tars import Tar, tar_at
from bovw_studio.datasets.containers.zips import Zip, zip_at

SUFFIXES = (".zip", ".tar")


def archive_at(path: Path) -> Zip | Tar:
    """Return the archive's reader, which all callers share until the file changes."""
    return tar_at(path) if path.suffix.lower() == ".tar" else zip_at(path)


def is_archive(name: str) -> bool:
    """Return whether a file's name ends in .zip or .tar, in any case."""
    return name.lower().endswith(SUFFIXES)
