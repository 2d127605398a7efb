"""The project file behind a command: opening it, keeping results in it, and warning about it."""

import itertools
from contextlib import suppress
from pathlib import Path

from bovw_studio import api
from bovw_studio.api.keywords import Resources
from bovw_studio.api.project import Project, current
from bovw_studio.cli.console import remark
from bovw_studio.datasets.checking import Changes
from bovw_studio.errors import DatasetError, OutputError, ProjectError
from bovw_studio.project.file import check_destination
from bovw_studio.project.freshness import describe_changes
from bovw_studio.storage.files import replacing


def opened(path: Path, study: int | None) -> Project:
    project = api.load(path)
    return project if study is None else project.select(study)


def project_of(root: Path, path: Path) -> Project | None:
    """The project at `path`, if it is one of this dataset."""
    with suppress(ProjectError):
        project = api.load(path)
        if current(project).study.dataset.root.resolve() == root.resolve():
            return project
    return None


def back_up(path: Path) -> None:
    """Copy a file that is about to be replaced, under a name that no earlier copy has."""
    if path.is_file() and path.stat().st_size:
        names = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
        backup = next(name for name in names if not name.exists())
        with replacing(backup) as file:
            file.write(path.read_bytes())
        remark(f"{path} was not a project of this dataset. It is kept as {backup}.")


def keep(project: Project, path: Path, study: int | None = None) -> None:
    """Save a result that can also be done without. `--study` does not change the current study."""
    try:
        if study is not None:
            project.select(current(api.load(path)).number)
        project.save(path)
    except OutputError as error:
        remark(f"The result is not kept in the project. {error}")


def check_output(project: Project, path: Path) -> None:
    check_destination(path, current(project).study.dataset.root)


def chosen_classifier(project: Project, asked: str | None, default: str) -> str:
    name = current(project).study.choose_classifier(asked, default)
    if name != (asked or default):
        remark(f"Using {name}, since this study did not train {default}.")
    return name


def warn_of_changes(project: Project, resources: Resources) -> bool:
    """Returns whether the dataset is there and differs from the one that was studied."""
    try:
        found = project.changes(cache_dir=resources.get("cache_dir"), jobs=resources.get("jobs"))
    except DatasetError as error:
        remark(f"Warning: {error}")
        return False
    if changes := Changes(**{what: tuple(paths) for what, paths in found.items()}):
        remark(f"Warning: {describe_changes(changes)}")
    return bool(changes)
