"""The commands that tell the audit what the user knows. Each is kept in the project."""

from pathlib import Path
from typing import Any

from bovw_studio.cli import projects
from bovw_studio.cli.console import print_json, print_table, progress_bar, say
from bovw_studio.cli.projects import Resources
from bovw_studio.table import Table
from bovw_studio.wording import counted, listed

_ROWS = 15


def mark(
    path: Path, study: int | None, options: dict[str, Any], resources: Resources, as_json: bool
) -> None:
    project = projects.opened(path, study)
    with progress_bar() as resources["progress"]:
        found = project.mark(**options, **resources)
    projects.save(project, path, study)
    if as_json:
        return print_json(found)
    if not found["fixed"]:
        rows = [tuple(match.values()) for match in found["matches"]]
        print_table(Table("The best matches", ["Image", "Label", "Score"], rows), _ROWS)
        if len(rows) > _ROWS:
            print_table(Table("The weakest", ["Image", "Label", "Score"], rows[_ROWS:][-_ROWS:]))
    counts = sorted(found["categories"].items(), key=lambda pair: -pair[1])
    where = listed([f"{count:,} of {name}" for name, count in counts if count]) or "none"
    total = counted(len(found["matches"]), "image")
    return say(f"“{found['name']}” is in {total}: {where}. `bovw audit` now tests it.")


def unmark(path: Path, name: str, as_json: bool) -> None:
    project = projects.opened(path, None)
    project.unmark(name)
    project.save(path)
    print_json({"name": name, "removed": True}) if as_json else say(f"Removed the mark “{name}”.")


def expect(path: Path, study: int | None, subject: str, reason: str | None) -> None:
    project = projects.opened(path, study)
    project.expect(subject, reason)
    projects.save(project, path, study)
    say(f"{subject} is {'no longer ' * (reason is None)}expected.")


def subject(
    path: Path, study: int | None, add: list[int], remove: list[int], as_json: bool
) -> None:
    project = projects.opened(path, study)
    words = project.subject_words(add=add, remove=remove)
    if project.is_modified:
        projects.save(project, path, study)
    if as_json:
        return print_json({"subject_words": words})
    return say(f"The subject has {counted(len(words), 'word')}: {', '.join(map(str, words))}.")
