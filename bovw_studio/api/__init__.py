"""The public Python API. Results are plain data, with the keys of the command line's JSON."""

from contextlib import suppress
from pathlib import Path
from typing import Unpack

from bovw_studio import operations
from bovw_studio.api import keywords
from bovw_studio.api.keywords import AnyPath, Resources, StudyOptions, chosen, validated
from bovw_studio.api.project import Operation, Project, Report
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.discovery import list_dataset, starting_point
from bovw_studio.datasets.downloads import SAMPLES, download_sample
from bovw_studio.datasets.reading import files_of
from bovw_studio.errors import DatasetError, SettingsError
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
from bovw_studio.storage.real_paths import real_path
from bovw_studio.work.progress import Progress

__all__ = ["Project", "Report", "audit", "download", "load", "run", "scan"]


@validated
def scan(dataset: AnyPath, **options: Unpack[keywords.ScanOptions]) -> Json:
    """Read every image of a dataset, and count what can and cannot be used.

    `dataset` is a folder, a table of labels, or a .zip, .parquet or .npz file. The keywords are those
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
    dataset: AnyPath,
    *,
    preset: str = "learned",
    project: AnyPath | None = None,
    **options: Unpack[StudyOptions],
) -> Report:
    """Say whether a score on this dataset can be trusted, and return the report.

    It checks the dataset, trains one model and tests that. Preset "standard" needs no download.
    Images without labels get the checks that need none. The arguments are those of `run`.
    """
    return Report(_in_project(project, operations.audit_dataset, dataset, preset, options))


@validated
def run(
    dataset: AnyPath,
    *,
    preset: str = "standard",
    project: AnyPath | None = None,
    **options: Unpack[StudyOptions],
) -> Project:
    """Run a study, and return its project. The options are those of `Project.run`.

    Without `project`, it is the first study of a new, unsaved project. With it, the study is added
    to that file and saved, even if the dataset has moved. Any file there that is no project of this
    dataset is kept as a `.bak`.
    """
    return _in_project(project, operations.run_study, dataset, preset, options)


def load(path: AnyPath) -> Project:
    """Open a .bovw file of this or any earlier release. The file runs no code."""
    return Project._of(open_project(Path(path)))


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


def _in_project(
    file: AnyPath | None, operation: Operation, dataset: AnyPath, preset: str, options: StudyOptions
) -> Project:
    """Do some work on a dataset in a new project, or in the one that a file holds, and save it there."""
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
