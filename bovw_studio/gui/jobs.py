"""The window's chores round the shared operations, as they run in a worker process, without Qt.

A job's arguments and result are pickled. The last argument of each is its `Work`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from bovw_studio import operations
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.downloads import Sample, download_sample
from bovw_studio.datasets.preview import ReadingPreview, preview_reading
from bovw_studio.datasets.reading import files_of
from bovw_studio.external.labels import read_labels
from bovw_studio.features.dinov2.weights import download_weights, install_weights
from bovw_studio.gui.model_request import Request
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import Saved, save_project
from bovw_studio.report.figures.tables import predictions_table, save_table
from bovw_studio.storage.destinations import check_not_input
from bovw_studio.storage.folders import new_folder
from bovw_studio.study.classify import Prediction
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, working

T = TypeVar("T")


def with_work(job: Callable[[Work], T], root: Path | None, scheduler: str, progress: Progress) -> T:
    with working(root, progress=progress, scheduler=scheduler or None) as work:
        return job(work)


def plainly(call: Callable[[], T], _: Work) -> T:
    """Make a job of a call that has no progress to report."""
    return call()


def listing(place: Path | Callable[[Work], Path], choices: Choices, work: Work) -> Dataset:
    return list_dataset(place if isinstance(place, Path) else place(work), work.progress, choices)


def previewing(place: Path, choices: Choices, work: Work) -> ReadingPreview:
    """Show how a dataset would be read under these choices."""
    return preview_reading(place, choices, work.progress)


def download(sample: Sample, folder: Path, work: Work) -> Path:
    return download_sample(sample, work.progress, folder)


def get_weights(source: Path | None, folder: Path, work: Work) -> None:
    if source:
        install_weights(source, folder)
    else:
        download_weights(work.progress, folder)


def add_model(contents: Contents, request: Request, work: Work) -> operations.Change:
    """Add the model that the form describes."""
    file, given = request.labels_file, request.given
    given = replace(given, labels=read_labels(file)) if file else given
    return operations.add_model(contents, request.path, request.name, given, request.split, work)


def save(
    contents: Contents, path: Path, since: Saved | None, _: Work
) -> tuple[str | None, Contents | None]:
    """The file's revision, and its contents if they hold another program's work too."""
    saved = save_project(contents, path, since)
    return saved.revision, None if saved.contents is contents else saved.contents


def write_everything(contents: Contents, file_format: str, dpi: int, to: Path, work: Work) -> None:
    """Export every figure and table to a new folder, of which a cancel leaves no half."""
    from bovw_studio.report.export import export_all  # matplotlib loads slowly.

    with new_folder(to) as draft:
        export_all(contents, draft, file_format, dpi, work)


def write_file(write: Callable[[Path], object], to: Path, _: Work) -> None:
    write(to)


def write_labels(predictions: Sequence[Prediction], to: Path, _: Work) -> None:
    check_not_input(to, (Path(each.path) for each in predictions))
    save_table(predictions_table(predictions), to)


def write_unless_image(
    dataset: Dataset | None, write: Callable[[Path, Work], T], to: Path, work: Work
) -> T:
    """Run a writing job, unless its file is an image that the dataset links to."""
    check_not_input(to, files_of(dataset) if dataset else ())
    return write(to, work)
