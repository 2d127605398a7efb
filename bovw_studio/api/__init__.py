"""The public Python API. Results are plain data, with the keys of the command line's JSON."""

from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from bovw_studio.api.keywords import AnyPath, Resources, take_choices, using
from bovw_studio.api.project import Project
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.discovery import list_dataset, starting_point
from bovw_studio.datasets.downloads import SAMPLES, download_sample
from bovw_studio.datasets.reading import files_of
from bovw_studio.errors import DatasetError, SettingsError
from bovw_studio.features.dinov2 import weights
from bovw_studio.project.backups import back_up, is_of, project_at
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import Saved, check_destination, open_project
from bovw_studio.report.as_json import Json, dataset_summary
from bovw_studio.storage.destinations import check_not_input, check_outside
from bovw_studio.storage.real_paths import real_path
from bovw_studio.work.progress import Progress

__all__ = ["Project", "download", "load", "run", "scan"]


def scan(dataset: AnyPath, *, groups_from_subfolders: bool = False, **resources: Any) -> Json:
    """Read every image of a dataset, and count what can and cannot be used.

    `dataset` is a folder, a table of labels, or a .zip, .parquet or .npz file. The keywords are those
    of `Reading` and `Resources`. Returns "classes" (images per category), "skipped" (paths and
    reasons), "layout", "reading" (where each fact came from), "warnings", "background" and
    "suggested_preset".
    """
    choices = take_choices(resources, Choices(groups_from_subfolders=bool(groups_from_subfolders)))
    with using(cast(Resources, resources), Path(dataset)) as work:
        listing = list_dataset(Path(dataset), work.progress, choices)
        check_outside(work.cache.folder, listing.root)
        return dataset_summary(check_dataset(listing, work))


def run(
    dataset: AnyPath, *, preset: str = "standard", project: AnyPath | None = None, **options: Any
) -> Project:
    """Run a study, and return its project. The options are those of `Project.run`.

    Without `project`, it is the first study of a new, unsaved project. With it, the study is added
    to that file and saved, even if the dataset has moved. Any file there that is no project of this
    dataset is kept as a `.bak`.
    """
    if project is None:
        return Project().run(dataset, preset=preset, **options)
    path, (root, _) = Path(project), starting_point(Path(dataset), Choices())
    check_destination(path, root)
    earlier, result = project_at(path), None
    if earlier and earlier.contents.source and not earlier.contents.source.root.exists():
        with suppress(DatasetError):  # It is no project of this dataset after all.
            moved, shared = Project._of(earlier), Resources.__annotations__.keys() & options.keys()
            moved.locate(root, **{name: options[name] for name in shared})
            result = moved
    elif earlier and is_of(earlier, root):
        result = Project._of(earlier)
    is_new = result is None
    result = result or Project._of(Saved(real_path(path), Contents(), None))
    result.run(dataset, preset=preset, **options)
    if is_new and not is_of(project_at(path), root):
        check_not_input(path, files_of(result._source))
        back_up(path)
    result.save(path)
    return result


def load(path: AnyPath) -> Project:
    """Open a .bovw file of this or any earlier release. The file runs no code."""
    return Project._of(open_project(Path(path)))


def download(name: str, folder: AnyPath | None = None, *, progress: Progress | None = None) -> Json:
    """Fetch the dataset "caltech101" or "mnist", or the weights "dinov2-small", unless already there.

    It goes into `folder`, or the user's data folder. Returns its "path", its "name", the "credit"
    for it, and the "preset" that uses it.
    """
    progress, place = progress or Progress(), None if folder is None else Path(folder)
    if name == weights.ID:
        path = weights.download_weights(progress, place)
        return {
            "path": str(path),
            "preset": "learned",
            "name": weights.NAME,
            "credit": weights.CREDIT,
        }
    samples = {sample.id: sample for sample in SAMPLES}
    if name not in samples:
        known = f"{', '.join(samples)} or {weights.ID}"
        raise SettingsError(f"There is no download “{name}”. Choose {known}.")
    sample = samples[name]
    path = download_sample(sample, progress, place)
    return {
        "path": str(path),
        "preset": sample.preset,
        "name": sample.name,
        "credit": sample.credit,
    }
