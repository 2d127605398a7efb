"""The commands that add and remove the user's models, and put any model to use on images."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from bovw_studio.cli import options, projects
from bovw_studio.cli.console import print_json, print_table, progress_bar, remark, say
from bovw_studio.errors import DatasetError, ImageError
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
    mean: options.Mean = None,
    std: options.Std = None,
    output: options.Head = None,
    split: options.ModelSplit = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of its tables.")] = "utf-8",
    study: options.StudyNumber = None,
    jobs: options.Jobs = None,
    cache_dir: options.CacheDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Put your own model to the same tests. What you leave out comes from its files, or by accuracy."""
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
