"""The public Python API. Results are plain data, with the keys of the command line's JSON."""

import logging
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, cast

from bovw_studio import operations
from bovw_studio.api import arguments, keywords
from bovw_studio.api.keywords import (
    AnyPath,
    AuditOptions,
    Resources,
    Several,
    StudyOptions,
    chosen,
    validated,
)
from bovw_studio.api.project import Operation, Project
from bovw_studio.api.report import Report
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.choices import ROLES, Choices, Role
from bovw_studio.datasets.demo import make_demo
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.downloads import SAMPLES, download_sample
from bovw_studio.datasets.in_memory.columns import Column, ImageColumns, columns_of
from bovw_studio.datasets.in_memory.staging import Staged, stage
from bovw_studio.datasets.reading import files_of
from bovw_studio.datasets.starting_point import starting_point
from bovw_studio.errors import DatasetError, SettingsError
from bovw_studio.external.callables import Transform, live_model
from bovw_studio.features.networks.weights import NETWORKS
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import (
    Saved,
    back_up,
    check_destination,
    is_of,
    open_project,
    project_at,
)
from bovw_studio.report.as_json import Json, dataset_summary
from bovw_studio.storage.destinations import check_not_input, check_outside
from bovw_studio.storage.folders import new_folder
from bovw_studio.storage.real_paths import real_path
from bovw_studio.wording import YOURS
from bovw_studio.work.progress import Progress

__all__ = ["Project", "Report", "audit", "demo", "download", "load", "run", "scan"]


log = logging.getLogger(__name__)


@validated
def scan(dataset: AnyPath, **options: Unpack[keywords.ScanOptions]) -> Json:
    """Read every image of a dataset, and count what can and cannot be used.

    `dataset` is a folder, a table of labels, or a container such as a .zip. The keywords are those
    of `Reading` and `Resources`. Returns "classes" (images per category), "skipped" (paths and
    reasons), "layout", "reading" (where each fact came from), "warnings", "background" and
    "suggested_preset".
    """
    choices = Choices(**chosen(options, keywords.Reading))
    with keywords.using(options, Path(dataset)) as work:
        listing = list_dataset(Path(dataset), work.progress, choices)
        check_outside(work.cache.folder, listing.root)
        return dataset_summary(check_dataset(listing, work))


@validated
def audit(
    dataset: Any,
    labels: Any = None,
    *,
    split: Any = None,
    groups: Any = None,
    pred_probs: Any = None,
    model: Any = None,
    transform: Transform | None = None,
    classes: AnyPath | Several[Any] | None = None,
    preset: str = "learned",
    project: AnyPath | None = None,
    **options: Unpack[AuditOptions],
) -> Report:
    """Say whether a score on this dataset can be trusted, and return the report.

    `dataset` is a folder or a file, as for `scan`; a pandas or Polars frame with the columns path and
    label; a sequence of paths, arrays or PIL images; or a dataset of torchvision or Hugging Face.
    `labels`, `split` and `groups` each have a value for every image, or name a frame's column.

    The model is our own unless you give one. `pred_probs` are held-out scores, shaped (images,
    categories), whose columns follow `classes` or else `sorted(set(labels))`. `model` is whatever
    `Project.add_model` takes, with its `transform`, and `classes` names its outputs.

    Preset "standard" needs no download. Images without labels get the checks that need none.
    """
    set_up = chosen(options, keywords.ModelOptions)
    if model is None and (transform or set_up or (classes is not None and pred_probs is None)):
        name = "transform" if transform else next(iter(set_up), "classes")
        raise SettingsError(f"The argument “{name}” needs the argument “model”.")
    if model is not None and pred_probs is not None:
        raise SettingsError("Give either “model” or “pred_probs”, and not both.")
    if model is not None and not isinstance(model, str | PathLike):
        live_model(model, transform)  # It refuses now what it would refuse after the checks.

    columns = _columns(dataset, {"label": labels, "split": split, "group": groups}, options)
    scores = None if pred_probs is None else arguments.held_out_scores(pred_probs, classes, columns)
    staged = _staged(columns, options)
    if scores and staged:
        model, classes = replace(scores, paths=staged.paths), None
    found = _in_project(project, operations.audit_dataset, staged or dataset, preset, options)
    if model is not None:
        resources, encoding = chosen(options, Resources), options.get("encoding") or "utf-8"
        set_up |= {"transform": transform, "labels": classes, "encoding": encoding}
        added = found.add_model(model, name=YOURS, **set_up, **resources)
        for warning in added["set_up"]["warnings"]:
            log.warning("Note on your model: %s", warning)
        found.audit(**resources)
        if project is not None:
            found.save(project)
    return Report(found)


@validated
def run(
    dataset: Any,
    *,
    preset: str = "standard",
    project: AnyPath | None = None,
    **options: Unpack[StudyOptions],
) -> Project:
    """Run a study, and return its project. The options are those of `Project.run`.

    `dataset` is any that `audit` takes and that holds its own labels. Without `project`, this is the
    first study of a new, unsaved project. With it, the study is added to that file and saved, even if
    the dataset has moved. Any file there that is no project of this dataset is kept as a `.bak`.
    """
    staged = _staged(_columns(dataset, {}, options), options)
    return _in_project(project, operations.run_study, staged or dataset, preset, options)


def load(path: AnyPath) -> Project:
    """Open a .bovw file of this or any earlier release. The file runs no code."""
    return Project._of(open_project(Path(path)))


@validated
def demo(folder: AnyPath, **resources: Unpack[Resources]) -> None:
    """Draw the demo's dataset into a new folder. It has artifacts, copies and a weak slice to find."""
    with keywords.using(resources) as work, new_folder(Path(folder)) as draft:
        make_demo(draft, work, with_mishaps=True)


def download(name: str, folder: AnyPath | None = None, *, progress: Progress | None = None) -> Json:
    """Fetch the dataset "caltech101" or "mnist", or the weights "dinov2-small" or "siglip-base".

    It goes into `folder`, or the user's data folder, unless it is there already. Returns its "path",
    its "name", the "credit" for it, and the "preset" that uses it.
    """
    progress, place = progress or Progress(), None if folder is None else Path(folder)
    samples = {sample.id: sample for sample in SAMPLES}
    if weights := NETWORKS.get(name):
        path = weights.download(progress, place)
        preset, title, credit = "learned", weights.name, weights.credit
    elif sample := samples.get(name):
        path = download_sample(sample, progress, place)
        preset, title, credit = sample.preset, sample.name, sample.credit
    else:
        known = ", ".join([*samples, *NETWORKS])
        raise SettingsError(f"There is no download “{name}”. Choose one of {known}.")
    return {"path": str(path), "preset": preset, "name": title, "credit": credit}


def _columns(dataset: Any, given: dict[Role, Column], options: StudyOptions) -> ImageColumns | None:
    """Read images that a program holds, using up the options that name columns. None for a path."""
    given = {role: column for role, column in given.items() if column is not None}
    if isinstance(dataset, str | PathLike):
        if given:
            raise SettingsError(
                "The arguments “labels”, “split” and “groups” go with a frame or a list of images. For a "
                "folder, name a table's columns with “label_column”, “split_column” and “group_column”."
            )
        return None
    named = {role: options.pop(f"{role}_column", None) for role in ROLES}  # type: ignore[misc]
    return columns_of(dataset, cast(dict[Role, Column], named) | given)


def _staged(columns: ImageColumns | None, options: StudyOptions) -> Staged | None:
    return stage(columns, options.get("progress") or Progress()) if columns else None


def _in_project(
    file: AnyPath | None,
    operation: Operation,
    dataset: AnyPath | Staged,
    preset: str,
    options: StudyOptions,
) -> Project:
    """Do some work on a dataset in a new project, or in the one that a file holds, and save it there."""
    if isinstance(dataset, Staged):
        if file is not None:
            check_destination(Path(file), dataset.root)
        root = dataset.root if file is None else dataset.kept_beside(Path(file))
        found = _in_project(file, operation, root, preset, options)
        found._staged = dataset
        return found
    if file is None:
        return Project()._study(operation, dataset, preset, options)
    path, (root, _) = Path(file), starting_point(Path(dataset), Choices())
    check_destination(path, root)
    earlier, result = project_at(path), None
    if earlier and earlier.contents.source and not earlier.contents.source.root.exists():
        with suppress(DatasetError):  # It is no project of this dataset after all.
            (moved := Project._of(earlier)).locate(root, **chosen(options, Resources))
            result = moved
    elif earlier and is_of(earlier, root):
        result = Project._of(earlier)
    is_new = result is None
    result = result or Project._of(Saved(real_path(path), Contents(), None))
    result._study(operation, dataset, preset, options)
    if is_new and not is_of(project_at(path), root):
        check_not_input(path, files_of(result._source))
        back_up(path)
    result.save(path)
    return result
