"""Making room for a project where some other file lies."""

import itertools
import logging
from contextlib import suppress
from pathlib import Path

from bovw_studio.errors import ProjectError
from bovw_studio.project.file import Saved, open_project
from bovw_studio.storage.files import writing_to
from bovw_studio.storage.real_paths import real_path

log = logging.getLogger(__name__)


def project_of(root: Path, path: Path) -> Saved | None:
    """The project at `path`, if it is one of the dataset at `root`."""
    with suppress(ProjectError):
        saved = open_project(path)
        if saved.contents.source and real_path(saved.contents.source.root) == real_path(root):
            return saved
    return None


def back_up(path: Path) -> None:
    """Move any file aside, to a name that no earlier one has."""
    if path.is_file() and path.stat().st_size:
        names = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
        backup = next(name for name in names if not name.exists())
        with writing_to(backup):
            real_path(path).rename(backup)
        log.warning("%s was not a project of this dataset. It is kept as %s.", path, backup)
