"""The command that goes from a dataset, or from a project, to the verdict."""

from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Exit, Option

import bovw_studio as bovw
from bovw_studio.cli import options, projects
from bovw_studio.cli.console import print_json, print_table, progress_bar, remark
from bovw_studio.cli.summary import print_summary
from bovw_studio.errors import ProjectError
from bovw_studio.table import Table
from bovw_studio.wording import listed

FAILED = 3
"""The exit code of --fail-on. 1 and 2 stand for bad input."""

_ROWS = 15
_MODEL = "mine"
_FIRST_MODELS = {"learned": "embedding", "pixels": "logistic"}
"""By preset. Any other starts with the pyramid."""


class FailOn(StrEnum):
    """The levels that can fail a run, the gravest first."""

    SHORTCUTS = "shortcuts"
    CAUTION = "caution"


def audit(
    context: Context,
    source: Annotated[
        Path,
        Argument(metavar="DATASET|PROJECT", help="A folder, table or container, or a .bovw file."),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="PROJECT", help="Keep the work on a dataset.")
    ] = None,
    preset: Annotated[
        str | None, Option(help="For a dataset. Default: learned. standard needs no download.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write the report.")
    ] = None,
    fail_on: Annotated[
        FailOn | None, Option(help=f"Exit with {FAILED} at this level, or a graver one.")
    ] = None,
    classifier: Annotated[
        str | None, Option(metavar="ID", help="Default: the best by cross-validation.")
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
    split: options.ModelSplit = None,
    table: options.TableName = None,
    file_column: options.FileColumn = None,
    label_column: options.LabelColumn = None,
    split_column: options.SplitColumn = None,
    group_column: options.GroupColumn = None,
    encoding: options.Encoding = None,
    groups_from_subfolders: options.Groups = None,
    skip_masks_and_blanks: options.SkipMasks = None,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Say whether the score can be trusted: shortcuts, blind baselines, copies, suspect labels."""
    reading, set_up = options.reading_in(context), options.set_up_in(context)
    if not model and any(set_up.values()):
        raise BadParameter("The options for your own model need --model.")
    project, path = _project_in(source, study), output
    if project:
        if output or preset or any(value is not None for value in reading.values()):
            raise BadParameter("-o, --preset and the options for reading are for a dataset.")
        path = source
    elif study is not None:
        raise BadParameter("--study is for a project.")

    resources: projects.Resources = {"jobs": jobs, "cache_dir": cache_dir}
    with progress_bar() as resources["progress"]:
        if not project:
            preset = preset or "learned"
            first = _FIRST_MODELS.get(preset, "pyramid")
            trained = [first] if model or not classifier else [first, classifier]
            project = bovw.run(
                source, preset=preset, classifiers=trained, project=output, **reading, **resources
            )
            classifier = classifier or (None if model else first)
        if model:
            project.add_model(
                model, name=_MODEL, encoding=encoding or "utf-8", **set_up, **resources
            )
            classifier = classifier or _MODEL
        found = project.audit(classifier=classifier, update=update, **resources)
        tables, results = projects.tables(project), project.results()
        if report:
            project.report(report, **resources)
    if path and project.is_modified:
        projects.keep(project, path, study)

    projects.warn_of_changes(project, resources)
    if path != source:  # A dataset's user has seen no results yet, and so none of their notes.
        for note in results["notes"]:
            remark(f"Note: {note}")
    for warning in results["classifiers"][_MODEL]["set_up"]["warnings"] if model else ():
        remark(f"Note on your model: {warning}")
    if missing := found["missing_checks"]:
        remark(f"Warning: This audit did not check {listed(missing, 99)}. Add --update to do so.")
    if as_json:
        print_json(found)
    else:
        _print_audit(found, tables)
    if fail_on and found["summary"]["level"] in (FailOn.SHORTCUTS, fail_on):
        raise Exit(FAILED)


def _project_in(path: Path, study: int | None) -> "bovw.Project | None":
    """None where the path is a dataset's. A project may have any name."""
    if path.suffix.lower() == ".bovw":
        return projects.opened(path, study)
    with suppress(ProjectError):
        return projects.opened(path, study)
    return None


def _print_audit(found: dict[str, Any], tables: dict[str, Table]) -> None:
    print_summary(found["summary"])
    if tables["baselines"].rows:
        print_table(tables["baselines"])
    described = zip(found["findings"], tables["findings"].rows, strict=True)
    rows = [(finding["id"], verdict, words) for finding, (*_, verdict, words) in described]
    print_table(
        replace(tables["findings"], columns=["Id", "Verdict", "Finding"], rows=rows), 2 * _ROWS
    )
    if "verdicts" in tables:
        print_table(tables["verdicts"], 2 * _ROWS)
    for name in ("duplicates", "near-copies", "label-suspects"):
        if name in tables:
            print_table(tables[name], _ROWS)
