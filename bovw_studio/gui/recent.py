"""The projects that were opened or saved last."""

from pathlib import Path
from typing import cast

from PySide6.QtCore import QSettings

_KEY = "recent projects"
_MOST = 8


def recent_projects() -> list[Path]:
    """Return the paths of the latest projects, the newest first."""
    return [Path(name) for name in cast(list[str], QSettings().value(_KEY, [], list))]


def remember_project(path: Path) -> None:
    """Put a project at the head of the list of recent ones."""
    paths = dict.fromkeys([path.absolute(), *recent_projects()])
    QSettings().setValue(_KEY, [str(path) for path in paths][:_MOST])
