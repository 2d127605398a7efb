"""The commands that tell the audit what the user knows. Each is kept in the project."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from bovw_studio.cli import options, projects
from bovw_studio.cli.console import ROWS, print_json, print_table, say
from bovw_studio.table import Table
from bovw_studio.wording import counted, listed


def mark(
    context: Context,
    path: options.ProjectArgument,
    name: Annotated[str, Option(help="A name that is in use gains an example.")],
    image: Annotated[
        Path | None, Argument(metavar="[IMAGE]", help="A file, or a path in the dataset.")
    ] = None,
    box: Annotated[
        str | None, Option(metavar="X,Y,W,H", help="Round the mark, in the upright file's pixels.")
    ] = None,
    fixed: Annotated[bool, Option("--fixed", help="The same part of every image.")] = False,
    words: Annotated[
        str | None, Option(metavar="W,W", help="Visual words, in place of a box.")
    ] = None,
    reject: Annotated[
        list[Path] | None, Option(metavar="IMAGE", help="A wrong match. May be repeated.")
    ] = None,
    accept: Annotated[
        list[Path] | None, Option(metavar="IMAGE", help="A near miss that has it. May be repeated.")
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Forget the mark.")] = False,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Point at a ruler, a letter or a logo, and find it in every image. The next audit tests it."""
    project = projects.opened(path, study)
    if remove:
        project.unmark(name)
        projects.save(project, path, study)
        done = {"name": name, "removed": True}
        return print_json(done) if as_json else say(f"Removed the mark “{name}”.")
    with options.resources_in(context) as resources:
        found = project.mark(
            image,
            options.comma_separated(box, float),
            name=name,
            fixed=fixed,
            words=options.comma_separated(words, int) or (),
            reject=reject or (),
            accept=accept or (),
            **resources,
        )
    projects.save(project, path, study)
    if as_json:
        return print_json(found)
    if not found["fixed"]:
        rows = [tuple(match.values()) for match in found["matches"]]
        print_table(Table("The best matches", ["Image", "Label", "Score"], rows), ROWS)
        if len(rows) > ROWS:
            print_table(Table("The weakest", ["Image", "Label", "Score"], rows[ROWS:][-ROWS:]))
    counts = sorted(found["categories"].items(), key=lambda pair: -pair[1])
    where = listed([f"{count:,} of {name}" for name, count in counts if count]) or "none"
    total = counted(len(found["matches"]), "image")
    return say(f"“{found['name']}” is in {total}: {where}. `bovw audit` now tests it.")


def words(
    context: Context,
    path: options.ProjectArgument,
    study: options.StudyNumber = None,
    as_json: options.AsJson = False,
) -> None:
    """List the visual words that give each category away."""
    project = projects.opened(path, study)
    with options.resources_in(context) as resources:
        found = project.telling_words(**resources)
    if as_json:
        return print_json(found)
    rows = [
        (e["category"], e["prevalence"], e["elsewhere"], ",".join(map(str, e["words"])))
        for e in sorted(found, key=lambda each: each["category"])
    ]
    caption = (
        "The shares are of training images. The report shows the words. `bovw mark --words` "
        "tests some, and `bovw subject --add` says that they belong to the subject."
    )
    columns = ["Category", "In its images", "In the others", "Words"]
    return print_table(
        Table("What gives each category away", columns, rows, caption if rows else "")
    )


def expect(
    path: options.ProjectArgument,
    subject: Annotated[str, Argument(metavar="ID", help="A finding's, or file, rim or backdrop.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why it is no fault.")] = "",
    undo: Annotated[bool, Option("--undo", help="It is no longer expected.")] = False,
    study: options.StudyNumber = None,
) -> None:
    """Take a finding or a baseline out of the summary and the default repair."""
    project = projects.opened(path, study)
    project.expect(subject, None if undo else reason)
    projects.save(project, path, study)
    say(f"{subject} is {'no longer ' if undo else ''}expected.")


def subject(
    path: options.ProjectArgument,
    add: Annotated[str | None, Option(metavar="W,W", help="Words to move to the subject.")] = None,
    remove: Annotated[
        str | None, Option(metavar="W,W", help="Words to move to the backdrop.")
    ] = None,
    study: options.StudyNumber = None,
    as_json: options.AsJson = False,
) -> None:
    """List the words that count as the subject, or move some."""
    project = projects.opened(path, study)
    added, removed = (options.comma_separated(each, int) or [] for each in (add, remove))
    words = project.subject_words(add=added, remove=removed)
    if project.is_modified:
        projects.save(project, path, study)
    if as_json:
        return print_json({"subject_words": words})
    return say(f"The subject has {counted(len(words), 'word')}: {', '.join(map(str, words))}.")
