"""The commands and their options. Their work is in `actions`, imported late to keep --help quick."""

import atexit
import gc
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from bovw_studio.cli import auditing, model_commands, reviewing
from bovw_studio.cli.console import remark, say, tolerate_any_encoding, warnings_as_remarks
from bovw_studio.cli.options import (
    AsJson,
    CacheDir,
    DatasetArgument,
    Dpi,
    Encoding,
    FileColumn,
    GroupColumn,
    Groups,
    Jobs,
    LabelColumn,
    ProjectArgument,
    Scheduler,
    SkipMasks,
    SplitColumn,
    StudyNumber,
    TableName,
    comma_separated,
    finding_names,
    reading_in,
)
from bovw_studio.errors import BovwError, ImageError
from bovw_studio.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def main() -> None:
    tolerate_any_encoding()
    atexit.register(gc.freeze)  # Or Python spends half a second on garbage that is about to go.
    try:
        with warnings_as_remarks():
            try:
                app(prog_name="bovw")
            finally:
                sys.stdout.flush()
    except BovwError as error:
        remedy = ". Check the file, or choose another." if isinstance(error, ImageError) else ""
        remark(f"Error: {error}{remedy}")
        sys.exit(1)
    except OSError as error:  # Such as a link that loops, or a full disk under standard output.
        remark(f"Error: {error.filename or 'standard output'}: {error.strerror}.")
        sys.stdout = None  # Or Python flushes it again as it exits.
        sys.exit(1)


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"BoVW Studio {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """See what an image classifier really learned. `bovw-studio` opens the window."""


@app.command()
def scan(
    context: typer.Context,
    dataset: DatasetArgument,
    table: TableName = None,
    file_column: FileColumn = None,
    label_column: LabelColumn = None,
    split_column: SplitColumn = None,
    group_column: GroupColumn = None,
    encoding: Encoding = None,
    groups_from_subfolders: Groups = None,
    skip_masks_and_blanks: SkipMasks = None,
    jobs: Jobs = None,
    cache_dir: CacheDir = None,
    as_json: AsJson = False,
) -> None:
    """Show how a dataset is read, count its images, and list the files that are not used."""
    from bovw_studio.cli import actions

    actions.scan(dataset, reading_in(context), {"jobs": jobs, "cache_dir": cache_dir}, as_json)


@app.command()
def run(
    context: typer.Context,
    dataset: DatasetArgument,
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
        Path | None, Option(metavar="FOLDER", help="Preset learned's weights, with no network.")
    ] = None,
    table: TableName = None,
    file_column: FileColumn = None,
    label_column: LabelColumn = None,
    split_column: SplitColumn = None,
    group_column: GroupColumn = None,
    encoding: Encoding = None,
    groups_from_subfolders: Groups = None,
    skip_masks_and_blanks: SkipMasks = None,
    jobs: Jobs = None,
    cache_dir: CacheDir = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Run a study and save it in a project."""
    from bovw_studio.cli import actions

    settings = {
        "preset": preset,
        "classifiers": comma_separated(classifiers, str),
        "words": words,
        "step": step,
        "sizes": comma_separated(sizes, float),
        "colour": colour,
        "max_side": max_side,
        "pixel_side": pixel_side,
        "smoothing": smoothing,
        "train_share": train_share,
        "train_per_class": train_per_class,
        "background": background,
        "seed": seed,
        "final_fit": final_fit,
        "weights": weights,
        **reading_in(context),
    }
    resources: actions.Resources = {"jobs": jobs, "cache_dir": cache_dir, "scheduler": scheduler}
    actions.run(dataset, output, settings, resources, as_json)


@app.command()
def results(
    project: ProjectArgument,
    study: StudyNumber = None,
    cache_dir: CacheDir = None,
    as_json: AsJson = False,
) -> None:
    """Print a study's results."""
    from bovw_studio.cli import actions

    actions.results(project, study, {"cache_dir": cache_dir}, as_json)


@app.command()
def explain(
    project: ProjectArgument,
    image: Annotated[Path, Argument(metavar="IMAGE", help="A file, or a path in the dataset.")],
    category: Annotated[str, Option(metavar="NAME", help="Whose model to explain.")],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help=".png, .svg, .pdf, or .npy for the array."),
    ],
    classifier: Annotated[str | None, Option(metavar="ID", help="Default: adaboost.")] = None,
    evidence: Annotated[bool, Option("--evidence", help="Signed evidence, for trees too.")] = False,
    quantile: Annotated[float, Option(help="Keep the words at least this important.")] = 0.75,
    dpi: Dpi = 200,
    study: StudyNumber = None,
    as_json: AsJson = False,
) -> None:
    """Draw the heat-map of what a category's model looks at in an image."""
    from bovw_studio.cli import actions

    method = "evidence" if evidence else "importance"
    options = {"method": method, "quantile": quantile, "save_to": output, "dpi": dpi}
    actions.explain(project, study, image, category, classifier, options, as_json)


@app.command()
def classify(
    project: ProjectArgument,
    images: Annotated[list[Path], Argument(metavar="IMAGE_OR_FOLDER...")],
    classifier: Annotated[
        str | None, Option(metavar="ID", help="Default: embedding, or else pyramid.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="CSV", help="Save the labels too.")
    ] = None,
    study: StudyNumber = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Label new images."""
    from bovw_studio.cli import actions

    actions.classify(project, study, images, classifier, output, jobs, as_json)


app.command()(auditing.audit)


@app.command()
def mark(
    project: ProjectArgument,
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
    remove: Annotated[bool, Option("--remove", help="Forget the mark.")] = False,
    study: StudyNumber = None,
    jobs: Jobs = None,
    cache_dir: CacheDir = None,
    as_json: AsJson = False,
) -> None:
    """Point at a ruler, a letter or a logo, and find it in every image. The next audit tests it."""
    from bovw_studio.cli import annotating

    if remove:
        return annotating.unmark(project, name, as_json)
    options = {
        "image": image,
        "box": comma_separated(box, float),
        "name": name,
        "fixed": fixed,
        "words": comma_separated(words, int) or (),
        "reject": reject or (),
    }
    return annotating.mark(project, study, options, {"jobs": jobs, "cache_dir": cache_dir}, as_json)


@app.command()
def expect(
    project: ProjectArgument,
    subject: Annotated[str, Argument(metavar="ID", help="A finding's, or file, rim or backdrop.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why it is no fault.")] = "",
    undo: Annotated[bool, Option("--undo", help="It is no longer expected.")] = False,
    study: StudyNumber = None,
) -> None:
    """Take a finding or a baseline out of the summary and the default repair."""
    from bovw_studio.cli import annotating

    annotating.expect(project, study, subject, None if undo else reason)


@app.command()
def subject(
    project: ProjectArgument,
    add: Annotated[str | None, Option(metavar="W,W", help="Words to move to the subject.")] = None,
    remove: Annotated[
        str | None, Option(metavar="W,W", help="Words to move to the backdrop.")
    ] = None,
    study: StudyNumber = None,
    as_json: AsJson = False,
) -> None:
    """List the learned words that count as the subject, or move some."""
    from bovw_studio.cli import annotating

    added, removed = (comma_separated(words, int) or [] for words in (add, remove))
    annotating.subject(project, study, added, removed, as_json)


@app.command()
def repair(
    project: ProjectArgument,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FOLDER", help="For the cleaned copy. New or empty."),
    ] = None,
    preview: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw the images that change most. Do this first."),
    ] = None,
    findings: Annotated[
        list[str] | None,
        Option(
            metavar="KIND[:CATEGORY],...",
            help="Also: duplicates, suspects. backdrop cuts out the subjects of all images. "
            "Default: duplicates, and the regions that the model relies on.",
        ),
    ] = None,
    test_images: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also write the hidden and planted test images.")
    ] = None,
    split: Annotated[
        bool | None,
        Option(
            "--split/--keep-split",
            help="Give the cleaned copy a split that has no leaks. Default: if its own split leaks.",
        ),
    ] = None,
    edits_only: Annotated[
        bool, Option("--edits-only", help="Repair nothing. Your edits always apply.")
    ] = False,
    rerun: Annotated[bool, Option("--rerun", help="Retrain, as a new study.")] = False,
    study: StudyNumber = None,
    jobs: Jobs = None,
    cache_dir: CacheDir = None,
    as_json: AsJson = False,
) -> None:
    """Write a cleaned copy of the dataset. The originals are never touched."""
    from bovw_studio.cli import actions

    if edits_only and findings:
        raise typer.BadParameter("Give --findings or --edits-only, and not both.")
    options = {
        "findings": [] if edits_only else finding_names(findings),
        "split": split,
        "test_images": test_images,
        "preview": preview,
    }
    resources: actions.Resources = {"jobs": jobs, "cache_dir": cache_dir}
    actions.repair(project, study, output, rerun, options, resources, as_json)


@app.command()
def sweep(
    project: ProjectArgument,
    words: Annotated[str, Option(metavar="K,K", help="The sizes to try.")] = (
        "50,100,200,500,1000,2000"
    ),
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The plot: .png, .svg or .pdf.")
    ] = None,
    study: StudyNumber = None,
    jobs: Jobs = None,
    cache_dir: CacheDir = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Repeat a study with vocabularies of several sizes."""
    from bovw_studio.cli import actions

    resources: actions.Resources = {"jobs": jobs, "cache_dir": cache_dir, "scheduler": scheduler}
    actions.sweep(project, study, comma_separated(words, int) or [], output, resources, as_json)


@app.command()
def export(
    project: ProjectArgument,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER")],
    file_format: Annotated[str, Option("--format", help="png, svg or pdf.")] = "png",
    dpi: Dpi = 200,
    study: StudyNumber = None,
    jobs: Jobs = None,
    cache_dir: CacheDir = None,
    as_json: AsJson = False,
) -> None:
    """Write every figure and table, and an HTML report."""
    from bovw_studio.cli import actions

    resources: actions.Resources = {"jobs": jobs, "cache_dir": cache_dir}
    actions.export(project, study, output, file_format, dpi, resources, as_json)


app.command()(reviewing.review)
app.command()(reviewing.edit)
app.command()(reviewing.table)
app.command()(model_commands.add_model)
app.command()(model_commands.remove_model)


@app.command()
def export_model(
    project: ProjectArgument,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.onnx")],
    classifier: Annotated[str | None, Option(metavar="ID", help="Default: embedding.")] = None,
    study: StudyNumber = None,
    as_json: AsJson = False,
) -> None:
    """Write a learned study's model as one ONNX file, with its labels."""
    from bovw_studio.cli import actions

    actions.export_model(project, study, output, classifier, as_json)


@app.command()
def locate(
    project: ProjectArgument,
    dataset: Annotated[Path, Argument(metavar="DATASET", help="The folder where it is now.")],
    jobs: Jobs = None,
    cache_dir: CacheDir = None,
) -> None:
    """Tell a project where its dataset has moved to."""
    from bovw_studio.cli import actions

    actions.locate(project, dataset, {"jobs": jobs, "cache_dir": cache_dir})


@app.command()
def download(
    name: Annotated[str, Argument(help="caltech101, mnist or dinov2-small.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FOLDER", help="Default: your data folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Download the dataset of a published study, or the weights of preset learned."""
    from bovw_studio.cli import actions

    actions.download(name, output, as_json)
