"""The commands that fetch, read and find datasets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import bovw_studio as bovw
from bovw_studio.cli import options, projects
from bovw_studio.cli.console import ROWS, print_json, print_table, progress_bar, say
from bovw_studio.table import Table
from bovw_studio.wording import capitalised, counted


def scan(
    context: Context,
    dataset: options.DatasetArgument,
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
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Show how a dataset is read, count its images, and list the files that are not used."""
    with options.resources_in(context) as resources:
        found = bovw.scan(dataset, **options.reading_in(context), **resources)
    if as_json:
        return print_json(found)
    classes = found["classes"]
    skipped = [(each["path"], each["reason"]) for each in found["skipped"]]
    print_table(Table("Categories", ["Category", "Images"], list(classes.items()), found["layout"]))
    print_table(Table("Skipped", ["File", "Reason"], skipped), 10 * ROWS)
    for role, line in found["reading"].items():
        say(f"{capitalised(role)}: {line}.")
    for warning in found["warnings"]:
        say(f"Warning: {warning}")
    return say(
        f"{counted(sum(classes.values()), 'image')} in "
        f"{counted(len(classes), 'category', 'categories')}. "
        f"Suggested preset: {found['suggested_preset']}."
    )


def locate(
    context: Context,
    path: options.ProjectArgument,
    dataset: Annotated[Path, Argument(metavar="DATASET", help="The folder where it is now.")],
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Tell a project where its dataset has moved to."""
    project = bovw.load(path)
    with options.resources_in(context) as resources:
        project.locate(dataset, **resources)
    project.save(path)
    projects.warn_of_changes(project, context)
    say(f"{path} now finds its dataset in {dataset}.")


def demo(
    context: Context,
    folder: Annotated[Path, Argument(metavar="FOLDER", help="New or empty.")],
    jobs: options.Jobs = None,
) -> None:
    """Draw the demo's dataset, which has artifacts, copies and a weak slice to find."""
    with options.resources_in(context) as resources:
        bovw.demo(folder, **resources)
    say(f'The demo is in {folder}. Try: bovw audit "{folder}" --preset standard')


def download(
    name: Annotated[str, Argument(help="caltech101, mnist, dinov2-small or siglip-base.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FOLDER", help="Default: your data folder.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Download the dataset of a published study, or a network's weights."""
    with progress_bar() as progress:
        sample = bovw.download(name, output, progress=progress)
    if as_json:
        return print_json(sample)
    if sample["preset"] == "learned":
        return say(f"{sample['name']} ({sample['credit']}) is ready, in {sample['path']}.")
    say(f"{sample['name']} ({sample['credit']}) is ready. For the published study:")
    return say(f'bovw run "{sample["path"]}" --preset {sample["preset"]} -o {name}.bovw')
