"""The command that goes from a dataset, or from a project, to the verdict."""

from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Exit, Option

import bovw_studio as bovw
from bovw_studio.cli import options, projects
from bovw_studio.cli.console import ROWS, print_json, print_table, remark, say
from bovw_studio.errors import ModelError, ProjectError
from bovw_studio.table import Table
from bovw_studio.wording import YOURS, listed

FAILED = 3
"""The exit code of --fail-on. 1 and 2 stand for bad input."""

_LISTS = {
    "after_repair": "Before and after",
    "checked": "Also checked",
    "not_checked": "Not checked",
}


class FailOn(StrEnum):
    """The levels that can fail a run, the gravest first."""

    SHORTCUTS = "shortcuts"
    CAUTION = "caution"


class Described(StrEnum):
    """What a label can be about."""

    OBJECT = "object"
    SCENE = "scene"


def audit(
    context: Context,
    source: Annotated[
        Path,
        Argument(metavar="DATASET|PROJECT", help="A folder, table or container, or a .bovw file."),
    ],
    keep_in: Annotated[
        Path | None,
        Option("--project", "-o", metavar="PROJECT", help="Keep the work on a dataset."),
    ] = None,
    preset: Annotated[
        str | None, Option(help="For a dataset. Default: learned. standard needs no download.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write the report.")
    ] = None,
    fail_on: Annotated[
        FailOn | None,
        Option(
            help=f"Exit with {FAILED} at this level, or a graver one. inconclusive counts as caution."
        ),
    ] = None,
    labels_describe: Annotated[
        Described | None,
        Option(
            help="A thing in the picture, or the whole picture. Default: judged from the images."
        ),
    ] = None,
    classifier: Annotated[
        str | None, Option(metavar="ID", help="Default: the first model, or a project's best.")
    ] = None,
    update: Annotated[
        bool, Option("--update", help="Add the checks that an earlier version's audit lacks.")
    ] = False,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Audit your .onnx file, or table of predictions.")
    ] = None,
    labels: options.Labels = None,
    keep_order: options.KeepOrder = False,
    scale: options.Scale = None,
    channels: options.Channels = None,
    fit: options.Fit = None,
    side: options.Side = None,
    mean: options.Mean = None,
    std: options.Std = None,
    output: options.Head = None,
    split: options.ModelSplit = None,
    table: options.TableName = None,
    file_column: options.FileColumn = None,
    label_column: options.LabelColumn = None,
    split_column: options.SplitColumn = None,
    group_column: options.GroupColumn = None,
    encoding: options.Encoding = None,
    labels_from_names: options.LabelsFromNames = None,
    label_depth: options.LabelDepth = None,
    target: options.Target = None,
    crop_boxes: options.CropBoxes = None,
    groups_from_subfolders: options.Groups = None,
    skip_masks_and_blanks: options.SkipMasks = None,
    subtypes: options.Subtypes = None,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Say whether the score can be trusted: shortcuts, blind baselines, copies, suspect labels."""
    reading, set_up = options.reading_in(context), options.set_up_in(context)
    if output and output.lower().endswith(".bovw"):
        raise BadParameter("--output names an output of your model. Give the project with -o.")
    if not model and any(set_up.values()):
        raise BadParameter("The options for your own model need --model.")
    project, path, chosen = _project_in(source, study), keep_in, None
    if project:
        if keep_in or preset or any(value is not None for value in reading.values()):
            raise BadParameter("-o, --preset and the options for reading are for a dataset.")
        path = source
    elif study is not None:
        raise BadParameter("--study is for a project.")

    if model and not model.is_file():
        raise ModelError(f"{model} does not exist. Check the path.")

    with options.resources_in(context) as resources:
        if not project:
            preset = preset or "learned"
            first = bovw.audit(source, preset=preset, project=keep_in, **reading, **resources)
            project, chosen = first.project, first.to_dict()["classifier"]
        if model:
            chosen = YOURS
            set_up |= {"name": YOURS, "encoding": encoding or "utf-8"}
            for warning in project.add_model(model, **set_up, **resources)["set_up"]["warnings"]:
                remark(f"Note on your model: {warning}")
        described: Any = labels_describe and labels_describe.value
        found = project.audit(
            classifier=classifier or chosen, update=update, labels_describe=described, **resources
        )
        tables = projects.tables(project, audit_only=True)
        # A dataset's user has seen no results yet, and so none of their notes.
        notes = project.results()["notes"] if path != source and project.studies() else ()
        try:
            if report:
                project.report(report, **resources)
        finally:  # A report that cannot be written must not cost the audit.
            if path:
                projects.keep(project, path, study)

    projects.warn_of_changes(project, context)
    for note in notes:
        remark(f"Note: {note}")
    if missing := found["missing_checks"]:
        remark(f"Warning: This audit did not check {listed(missing, 99)}. Add --update to do so.")
    print_json(found) if as_json else _print_audit(found, tables)
    failing = ("shortcuts", "inconclusive", "caution") if fail_on == FailOn.CAUTION else (fail_on,)
    if found["summary"]["level"] in failing:
        raise Exit(FAILED)


def _project_in(path: Path, study: int | None) -> "bovw.Project | None":
    """Open a project, which may have any name, or return None if the path is a dataset's."""
    if path.suffix.lower() == ".bovw":
        return projects.opened(path, study)
    with suppress(ProjectError):
        return projects.opened(path, study)
    return None


def print_summary(summary: dict[str, Any]) -> None:
    """Print the verdict, each cause for care with its advice, and what was and was not checked."""
    level = summary["level"].replace("_", " ").upper()
    say(f"{summary['score']}\n{level}. {summary['sentence']}\n")
    for number, item in enumerate(summary["points"], 1):
        say(f"{number}. {item['title']}. {item['text']}\n   Next: {item['advice']}\n")
    if summary["slices"]:
        lines = (f"{item['title']}. {item['text']}" for item in summary["slices"])
        say("\n- ".join(["Where the model is weak:", *lines]) + "\n")
    for key, title in _LISTS.items():
        if summary[key]:
            say("\n- ".join([f"{title}:", *summary[key]]) + "\n")


def _print_audit(found: dict[str, Any], tables: dict[str, Table]) -> None:
    print_summary(found["summary"])
    if findings := tables.get("findings"):
        described = zip(found["findings"], findings.rows, strict=True)
        rows = [(finding["id"], verdict, words) for finding, (*_, verdict, words) in described]
        tables["findings"] = replace(findings, columns=["Id", "Verdict", "Finding"], rows=rows)
    for name, table in tables.items():
        if table.rows:
            print_table(table, 2 * ROWS if name in ("findings", "verdicts") else ROWS)
