"""Following links."""

from pathlib import Path

from bovw_studio.errors import BovwError


def real_path(path: Path) -> Path:
    try:
        return path.resolve()
    except RuntimeError as error:  # Before Python 3.13.
        raise BovwError(f"{path} leads through a link that loops. Check the path.") from error
