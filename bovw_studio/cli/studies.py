"""The commands that run a study, and print or export its results."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

import bovw_studio as bovw
from bovw_studio.cli import options, projects
from bovw_studio.cli.console import print_json, print_table, remark, say
from bovw_studio.table import Table
from bovw_studio.wording import counted


def run(
    context: Context,
    dataset: options.DatasetArgument,
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="PROJECT", help="A project of this dataset gains a study."
        ),
    ],
    preset: Annotated[
        str, Option(help="standard, paper, accurate, learned or pixels.")
    ] = "standard",
    classifiers: Annotated[str | None, Option(metavar="ID,ID", help="Default: all.")] = None,
    words: Annotated[int | None, Option(metavar="K", help="The vocabulary's size.")] = None,
    step: Annotated[int | None, Option(metavar="PX", help="The grid's spacing.")] = None,
    sizes: Annotated[str | None, Option(metavar="S,S", help="Keypoint sizes.")] = None,
    colour: Annotated[str | None, Option(help="words, rgb or none.")] = None,
    max_side: Annotated[int | None, Option(metavar="PX", help="The working size.")] = None,
    pixel_side: Annotated[int | None, Option(metavar="PX", help="Preset pixels' square.")] = None,
    smoothing: Annotated[float | None, Option(help="Of Gaussian naive Bayes.")] = None,
    train_share: Annotated[float | None, Option(help="The share of images that train.")] = None,
    train_per_class: Annotated[int | None, Option(metavar="N", help="In place of a share.")] = None,
    background: Annotated[
        str | None, Option(metavar="NAME", help="The category that serves as negatives, or none.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Default: 0. Another draws a new split.")
    ] = None,
    final_fit: Annotated[
        bool, Option("--final-fit", help="Also fit to all images, for classify and export-model.")
    ] = False,
    weights: Annotated[
        Path | None, Option(metavar="FOLDER", help="Weights that were downloaded elsewhere.")
    ] = None,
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
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a study and save it in a project."""
    ours = ("dataset", "output", "as_json", "jobs", "cache_dir", "scheduler")
    settings = {name: value for name, value in context.params.items() if name not in ours}
    settings["classifiers"] = options.comma_separated(classifiers, str)
    settings["sizes"] = options.comma_separated(sizes, float)
    with options.resources_in(context) as resources:
        project = bovw.run(dataset, project=output, **settings, **resources)
    if skipped := project.results()["skipped"]:
        files, example = counted(len(skipped), "file"), skipped[0]["path"]
        remark(f"Skipped {files}, such as {example}. `bovw scan` lists them.")
    remark(f"Saved study {projects.title(project)} in {output}.")
    _print_results(project, as_json)


def results(
    context: Context,
    path: options.ProjectArgument,
    study: options.StudyNumber = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Print a study's results."""
    project = projects.opened(path, study)
    _print_results(project, as_json, stale=projects.warn_of_changes(project, context))


def on_subject(
    context: Context,
    path: options.ProjectArgument,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Print the share of each model's heat that lies on the dataset's boxes or masks."""
    with options.resources_in(context) as resources:
        found = projects.opened(path, study).heat_on_subject(**resources)
    rows = [(name, *own.values()) for name, own in found.items()]
    table = Table("Heat on the subject", ["Model", "Heat", "Area", "Images"], rows)
    print_json(found) if as_json else print_table(table)


def sweep(
    context: Context,
    path: options.ProjectArgument,
    words: Annotated[str, Option(metavar="K,K", help="The sizes to try.")] = (
        "50,100,200,500,1000,2000"
    ),
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The plot: .png, .svg or .pdf.")
    ] = None,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Repeat a study with vocabularies of several sizes."""
    project = projects.opened(path, study)
    with options.resources_in(context) as resources:
        found = project.sweep(
            options.comma_separated(words, int) or [], save_to=output, **resources
        )
    table = projects.tables(project)["sweep"]
    projects.keep(project, path, study)
    print_json(found) if as_json else print_table(table)


def export(
    context: Context,
    path: options.ProjectArgument,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER")],
    file_format: Annotated[str, Option("--format", help="png, svg or pdf.")] = "png",
    dpi: options.Dpi = 200,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Write every figure and table, and an HTML report."""
    project = projects.opened(path, study)
    with options.resources_in(context) as resources:
        files = project.export(output, format=file_format, dpi=dpi, audit=True, **resources)
    projects.warn_of_changes(project, context)
    if as_json:
        print_json({"files": list(map(str, files))})
    else:
        say(f"Wrote {counted(len(files), 'file')}. Start with {files[-1]}.")


def export_model(
    path: options.ProjectArgument,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.onnx")],
    classifier: Annotated[str | None, Option(metavar="ID", help="Default: embedding.")] = None,
    study: options.StudyNumber = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a learned study's model as one ONNX file, with its labels."""
    found = projects.opened(path, study).export_model(output, classifier=classifier)
    if as_json:
        return print_json(found)
    return say(
        f"Wrote {output}. It takes an RGB image in [0, 1], shaped (1, 3, {found['side']}, "
        f"{found['side']}), and gives the probabilities of {counted(len(found['labels']), 'label')}."
    )


def _print_results(project: "bovw.Project", as_json: bool, *, stale: bool = False) -> None:
    found = project.results()
    if as_json:
        return print_json(found | {"stale": stale})
    tables = projects.tables(project)
    for name in ("categories", "tuning", "classifiers", "attributes"):
        if name in tables:
            print_table(tables[name])
    say(found["headline"])
    for note in found["notes"]:
        say(f"Note: {note}")
    for name, figures in found["classifiers"].items():
        for warning in figures.get("set_up", {}).get("warnings", ()):
            say(f"Note on {name}: {warning}")
    if len(project.studies()) > 1:
        say(f"This is study {found['study']} of: {'; '.join(project.studies().values())}.")
    return None
