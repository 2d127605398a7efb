"""The window's chores round the shared operations, as they run in a worker process, without Qt.

A job's arguments and result are pickled. The last argument of each is its `Work`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import TypeVar

from bovw_studio import operations
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.downloads import Sample, download_sample
from bovw_studio.datasets.preview import ReadingPreview, preview_reading
from bovw_studio.datasets.reading import files_of
from bovw_studio.external.add import MAX_NAME
from bovw_studio.external.labels import read_labels
from bovw_studio.features.networks.weights import Weights
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import Saved, save_project
from bovw_studio.report.figures.tables import predictions_table, save_table
from bovw_studio.storage.destinations import check_not_input
from bovw_studio.storage.folders import new_folder
from bovw_studio.study.classify import Prediction
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, working

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    """The file of a model to add, with its name and what the user has said about it."""

    path: Path
    name: str
    given: Overrules = field(default_factory=Overrules)
    labels_file: Path | None = None
    """A file to read in place of the given labels."""
    split: Path | None = None

    @classmethod
    def of_file(cls, path: Path, study: Study) -> "Request":
        """Name a new file's model uniquely. The same file again replaces its earlier model."""
        for name, set_up in study.set_ups.items():
            if Path(set_up.source) == path:
                return cls.of_model(name, study)
        stem = path.stem[: MAX_NAME - 4].strip()
        names = (f"{stem} {number}" if number > 1 else stem for number in count(1))
        return cls(path, next(name for name in names if name not in study.results))

    @classmethod
    def of_model(cls, name: str, study: Study) -> "Request":
        set_up = study.set_ups[name]
        split = Path(set_up.split) if set_up.split else None
        return cls(Path(set_up.source), name, set_up.overrules, split=split)


def with_work(job: Callable[[Work], T], root: Path | None, scheduler: str, progress: Progress) -> T:
    """Run a job with the cache and the threads or the cluster that it needs."""
    with working(root, progress=progress, scheduler=scheduler or None) as work:
        return job(work)


def plainly(function: Callable[..., T], *arguments: object) -> T:
    """Run a function that has no progress to report as a job, by leaving out the job's `Work`."""
    return function(*arguments[:-1])


def listing(place: Path | Callable[[Work], Path], choices: Choices, work: Work) -> Dataset:
    """List the dataset in a folder, or in the one that another job makes."""
    return list_dataset(place if isinstance(place, Path) else place(work), work.progress, choices)


def previewing(place: Path, choices: Choices, work: Work) -> ReadingPreview:
    """Show how a dataset would be read under these choices."""
    return preview_reading(place, choices, work.progress)


def download(sample: Sample, folder: Path, work: Work) -> Path:
    """Fetch a sample dataset into a folder, and return its root."""
    return download_sample(sample, work.progress, folder)


def get_weights(weights: Weights, source: Path | None, folder: Path, work: Work) -> None:
    """Copy a network's weights from `source` into a folder, or else download them."""
    if source:
        weights.install(source, folder)
    else:
        weights.download(work.progress, folder)


def add_model(contents: Contents, request: Request, work: Work) -> operations.Change:
    """Add the model that the form describes."""
    file, given = request.labels_file, request.given
    given = replace(given, labels=read_labels(file)) if file else given
    return operations.add_model(contents, request.path, request.name, given, request.split, work)


def save(
    contents: Contents, path: Path, since: Saved | None, _: Work
) -> tuple[str | None, Contents | None]:
    """Return the saved file's revision, and its contents if they hold another program's work too."""
    saved = save_project(contents, path, since)
    return saved.revision, None if saved.contents is contents else saved.contents


def write_everything(contents: Contents, file_format: str, dpi: int, to: Path, work: Work) -> None:
    """Export every figure and table to a new folder, of which a cancel leaves no half."""
    from bovw_studio.report.export import export_all  # matplotlib loads slowly.

    with new_folder(to) as draft:
        export_all(contents, draft, file_format, dpi, work)


def write_labels(predictions: Sequence[Prediction], to: Path, _: Work) -> None:
    """Write predictions as a table, unless that would replace one of their images."""
    check_not_input(to, (Path(each.path) for each in predictions))
    save_table(predictions_table(predictions), to)


def write_unless_image(
    dataset: Dataset | None, write: Callable[[Path, Work], T], to: Path, work: Work
) -> T:
    """Run a writing job, unless its file is an image that the dataset links to."""
    check_not_input(to, files_of(dataset) if dataset else ())
    return write(to, work)
