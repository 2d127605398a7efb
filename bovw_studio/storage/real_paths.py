"""Resolving the symbolic links in a path."""

from pathlib import Path

from bovw_studio.errors import BovwError


def real_path(path: Path) -> Path:
    """Return the absolute path with all links followed. Raises BovwError if they loop."""
    try:
        return path.resolve()
    except RuntimeError as error:  # Before Python 3.13.
        raise BovwError(f"{path} leads through a link that loops. Check the path.") from error
