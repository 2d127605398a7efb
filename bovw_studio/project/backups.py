"""Making room for a project where some other file lies."""

import itertools
import logging
from contextlib import suppress
from pathlib import Path

from bovw_studio.checks.annotations import Annotations
from bovw_studio.errors import NewerProjectError, ProjectError
from bovw_studio.project.file import Saved, open_project
from bovw_studio.storage.files import writing_to
from bovw_studio.storage.real_paths import real_path

log = logging.getLogger(__name__)


def project_at(path: Path) -> Saved | None:
    """None for any other file. A project of a later release raises NewerProjectError."""
    try:
        return open_project(path)
    except NewerProjectError:
        raise
    except ProjectError:
        return None


def is_of(saved: Saved | None, root: Path) -> bool:
    source = saved and saved.contents.source
    return bool(source and real_path(source.root) == real_path(root))


def can_be_made_again(path: Path, root: Path) -> bool:
    """Whether it is a project of this dataset that holds none of the user's decisions."""
    with suppress(ProjectError):
        saved = open_project(path)
        decided = saved.contents.decisions or saved.contents.annotations != Annotations()
        return is_of(saved, root) and not decided
    return False


def back_up(path: Path) -> None:
    """Move any file aside, to a name that no earlier one has."""
    if path.is_file() and path.stat().st_size:
        names = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
        backup = next(name for name in names if not name.exists())
        with writing_to(backup):
            real_path(path).rename(backup)
        log.warning("%s held other work, which is kept as %s.", path, backup)
