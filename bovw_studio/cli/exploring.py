"""The commands that search a project's images, name them, and bring in new ones."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Context, Option

from bovw_studio.cli import options, projects
from bovw_studio.cli.console import print_json, print_table, remark, say
from bovw_studio.errors import DatasetError
from bovw_studio.table import Table
from bovw_studio.wording import counted, listed

Images = Annotated[list[Path], Argument(metavar="IMAGE...", help="Their paths within the dataset.")]


def search(
    context: Context,
    path: options.ProjectArgument,
    text: Annotated[
        str | None, Option(metavar="WORDS", help="In English. It needs: bovw download siglip-base.")
    ] = None,
    like: Annotated[
        Path | None, Option(metavar="IMAGE", help="Of the dataset, or any file.")
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="How many to list.")] = 20,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the images that fit some words, or that are like an image."""
    if (text is None) == (like is None):
        raise BadParameter("Give either --text or --like.")
    with options.resources_in(context) as resources:
        found = projects.opened(path, study).search(text, like=like, top=top, **resources)
    rows = [(each["path"], each["score"]) for each in found]
    print_json(found) if as_json else print_table(Table("Found", ["Image", "Score"], rows))


def drift(
    context: Context,
    path: options.ProjectArgument,
    images: Annotated[list[Path], Argument(metavar="IMAGE_OR_FOLDER...")],
    classifier: Annotated[
        str | None, Option(metavar="ID", help="Default: embedding, or else pyramid.")
    ] = None,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Say whether a batch of new images differs from the test images, and how."""
    with options.resources_in(context) as resources:
        found = projects.opened(path, study).drift(images, classifier=classifier, **resources)
    print_json(found) if as_json else say(found["sentence"])


def add_images(
    context: Context,
    path: options.ProjectArgument,
    table: Annotated[Path, Argument(metavar="TABLE", help="With the columns path and label.")],
    encoding: options.Encoding = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Add labelled images to the training side. The dataset's folder is not touched."""
    project = projects.opened(path, None)
    with options.resources_in(context) as resources:
        found = project.add_images(table, encoding=encoding or "utf-8", **resources)
    if project.is_modified:
        project.save(path)
    for file, reason in found["refused"].items():
        remark(f"Not added: {file}: {reason}.")
    if found["new_categories"]:
        remark(f"Warning: These labels are new categories: {listed(found['new_categories'])}.")
    if as_json:
        print_json(found)
    if not found["added"]:
        raise DatasetError(f"None of the images in {table.name} could be added.")
    if not as_json:
        say(
            f"Added {counted(len(found['added']), 'image')}. `bovw repair --rerun` trains with them."
        )


def map(
    context: Context,
    path: options.ProjectArgument,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.csv")],
    study: options.StudyNumber = None,
    cache_dir: options.CacheDir = None,
) -> None:
    """Write each image's place on the map, and its novelty."""
    with options.resources_in(context) as resources:
        projects.opened(path, study).map(output, **resources)
    say(f"Wrote {output}.")


def name_images(
    path: options.ProjectArgument,
    name: Annotated[str, Argument(metavar="NAME")],
    images: Annotated[list[Path] | None, Argument(metavar="[IMAGE]...")] = None,
) -> None:
    """Name some images, which the next audit tests as an attribute. With none, forget the name."""
    project = projects.opened(path, None)
    project.name_images(name, images or ())
    project.save(path)
    say(f"“{name}” now has {counted(len(images or ()), 'image')}.")


def describe(
    context: Context,
    path: options.ProjectArgument,
    images: Images,
    study: options.StudyNumber = None,
    as_json: options.AsJson = False,
) -> None:
    """Say in words what sets some images apart. It needs: bovw download siglip-base."""
    with options.resources_in(context) as resources:
        words = projects.opened(path, study).describe(images, **resources)
    print_json(words) if as_json else say(listed(words) or "No phrase sets these apart.")


def phrases(
    path: options.ProjectArgument,
    add: Annotated[
        list[str] | None, Option(metavar="PHRASE", help="As in: a hospital bed.")
    ] = None,
    remove: Annotated[list[str] | None, Option(metavar="PHRASE")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List or change your own phrases, with which slices and findings may be named."""
    project = projects.opened(path, None)
    found = project.phrases(add=add or (), remove=remove or ())
    if project.is_modified:
        project.save(path)
    print_json(found) if as_json else say("\n".join(found) or "The project has none of its own.")
