"""The commands that put a study's models to use on single images."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bovw_studio.cli import options, projects
from bovw_studio.cli.console import print_json, print_table, progress_bar, remark, say
from bovw_studio.errors import DatasetError, ImageError
from bovw_studio.table import Table


def explain(
    path: options.ProjectArgument,
    image: Annotated[Path, Argument(metavar="IMAGE", help="A file, or a path in the dataset.")],
    category: Annotated[str, Option(metavar="NAME", help="Whose model to explain.")],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help=".png, .svg, .pdf, or .npy for the array."),
    ],
    classifier: Annotated[str | None, Option(metavar="ID", help="Default: adaboost.")] = None,
    evidence: Annotated[bool, Option("--evidence", help="Signed evidence, for trees too.")] = False,
    quantile: Annotated[float, Option(help="Keep the words at least this important.")] = 0.75,
    dpi: options.Dpi = 200,
    study: options.StudyNumber = None,
    as_json: options.AsJson = False,
) -> None:
    """Draw the heat-map of what a category's model looks at in an image."""
    project = projects.opened(path, study)
    name = projects.chosen_classifier(project, "explain", classifier, "adaboost")
    method: Any = "evidence" if evidence else "importance"
    heat = project.explain(
        image, category, classifier=name, method=method, quantile=quantile, save_to=output, dpi=dpi
    )
    projects.keep(project, path, study)
    if as_json:
        print_json({"path": str(output), "classifier": name, "shape": heat.shape})
    else:
        say(f"Wrote {output}.")


def classify(
    path: options.ProjectArgument,
    images: Annotated[list[Path], Argument(metavar="IMAGE_OR_FOLDER...")],
    classifier: Annotated[
        str | None, Option(metavar="ID", help="Default: embedding, or else pyramid.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="CSV", help="Save the labels too.")
    ] = None,
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    as_json: options.AsJson = False,
) -> None:
    """Label new images."""
    project = projects.opened(path, study)
    name = projects.chosen_classifier(project, "classify", classifier, "pyramid")
    with progress_bar() as progress:
        found = project.classify(
            images, classifier=name, save_to=output, jobs=jobs, progress=progress
        )
    refuses_unknown = "embedding" in project.results()["classifiers"]
    projects.keep(project, path, study)
    if not found:
        raise DatasetError(f"{images[0]} holds no images. Give image files, or folders of them.")
    unreadable = [item for item in found if not item["probabilities"]]
    if len(found) == len(unreadable) == 1:
        raise ImageError(found[0]["path"], found[0]["note"])
    for item in unreadable:
        remark(f"{item['path']}: {item['note']}")
    print_json(found) if as_json else print_table(_labels_table(found))
    if len(found) == len(unreadable):
        raise DatasetError("None of the files could be read as an image. Check the paths.")
    if not refuses_unknown:
        remark("An image of an unknown category may get a label too. Preset learned refuses most.")


def _labels_table(found: list[dict[str, Any]]) -> Table:
    """The labels, narrow enough for a terminal."""
    rows = [
        (
            each["path"],
            each["label"] or ("not sure" if each["probabilities"] else "unreadable"),
            ", ".join(f"{name} {p:.0%}" for name, p in list(each["probabilities"].items())[:2]),
        )
        for each in found
    ]
    return Table("Labels", ["Image", "Label", "Likeliest"], rows)
