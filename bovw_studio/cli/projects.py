"""The project file behind a command: opening it, keeping results in it, and warning about it."""

from __future__ import annotations  # Naming `bovw.Project` would load it, and slow --help.

from pathlib import Path

from typer import Context

import bovw_studio as bovw
from bovw_studio.cli.console import remark
from bovw_studio.errors import DatasetError, OutputError
from bovw_studio.table import Table
from bovw_studio.wording import describe_changes


def opened(path: Path, study: int | None) -> bovw.Project:
    """Load a project, at the study that --study names if it is given."""
    project = bovw.load(path)
    return project if study is None else project.select(study)


def save(project: bovw.Project, path: Path, study: int | None) -> None:
    """Save the project, without letting --study change which study is the current one."""
    if study is not None:
        current = bovw.load(path).results()["study"]
        project.select(current if current in project.studies() else study)
    project.save(path)


def keep(project: bovw.Project, path: Path, study: int | None = None) -> None:
    """Save any new results, or only warn if the file cannot be written."""
    try:
        if project.is_modified:
            save(project, path, study)
    except OutputError as error:
        remark(f"The result is not kept in the project. {error}")


def title(project: bovw.Project) -> str:
    """Return the number and the title of the current study."""
    return project.studies()[project.results()["study"]]


def chosen_classifier(project: bovw.Project, command: str, asked: str | None, usual: str) -> str:
    """Return the model asked for, or the command's default, with a remark on any better one."""
    if asked is not None:
        return asked
    results = project.results()
    name, best = (results["default_classifiers"][each] for each in (command, "audit"))
    held_out = {each: found["held_out_map"] for each, found in results["classifiers"].items()}
    if usual not in held_out:
        remark(f"Using {name}, since this study did not train {usual}.")
    elif held_out[name] is not None and held_out[best] > held_out[name]:
        remark(f"Using {name}. Cross-validation prefers {best}: add --classifier {best} for that.")
    return name


def warn_of_changes(project: bovw.Project, context: Context) -> bool:
    """Warn if the dataset or a model differs. Returns whether the dataset is there and differs."""
    for name, state in project.models().items():
        if state == "changed":
            remark(
                f"Warning: The file of {name} has changed. These results are of the earlier one."
            )
    try:
        given = context.params
        found = project.changes(cache_dir=given.get("cache_dir"), jobs=given.get("jobs"))
    except DatasetError as error:
        remark(f"Warning: {error}")
        return False
    if any(found.values()):
        remark(f"Warning: {describe_changes(found)}")
    return any(found.values())


def tables(project: bovw.Project, *, audit_only: bool = False) -> dict[str, Table]:
    """Return the project's tables for people to read, by name."""
    return {name: Table(**table) for name, table in project.tables(audit_only=audit_only).items()}
