"""The commands for the user's own models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from bovw_studio.cli import options, projects
from bovw_studio.cli.console import print_json, print_table, remark, say
from bovw_studio.table import Table

_ALTERNATIVES = 8


def add_model(
    context: Context,
    project: options.ProjectArgument,
    file: Annotated[
        Path, Argument(metavar="FILE", help="An .onnx file, or a table of predictions.")
    ],
    name: Annotated[str, Option(metavar="ID", help="It then works wherever --classifier does.")],
    labels: options.Labels = None,
    keep_order: options.KeepOrder = False,
    scale: options.Scale = None,
    channels: options.Channels = None,
    fit: options.Fit = None,
    side: options.Side = None,
    split: options.ModelSplit = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of its tables.")] = "utf-8",
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Put your own model to the same tests. What you leave out is chosen by accuracy."""
    opened = projects.opened(project, study)
    before = opened.results()["study"]
    with options.resources_in(context) as resources:
        set_up = options.set_up_in(context)
        added = opened.add_model(file, name=name, encoding=encoding, **set_up, **resources)
    tables = projects.tables(opened)  # Saving goes back to the study that was current.
    projects.save(opened, project, study)
    if added["study"] != before:
        remark(f"It needs other test images, so it is in study {added['study']}, which has them.")
    for warning in added["set_up"]["warnings"]:
        remark(f"Warning: {warning}")
    if as_json:
        return print_json(added)
    chosen, tried = tables[f"set-up-{name}"], tables[f"alternatives-{name}"]
    print_table(Table(chosen.title, chosen.columns, chosen.rows))
    if len(tried.rows) > 1:
        print_table(tried, _ALTERNATIVES)
    low, high = added["accuracy_interval"]
    return say(
        f"{name} is right on {added['accuracy']:.1%} of the test images ({low:.1%} to {high:.1%}). "
        f"{added['set_up']['caveat']}"
    )


def remove_model(
    project: options.ProjectArgument,
    name: Annotated[str, Argument(metavar="ID")],
    study: options.StudyNumber = None,
) -> None:
    """Take a model that you added, and its verdicts, out of a study."""
    opened = projects.opened(project, study)
    opened.remove_model(name)
    projects.save(opened, project, study)
    say(f"Removed {name}.")
