"""The window's long work, as it runs in a worker process. Nothing here knows of Qt.

A job's arguments and result are pickled. The last argument of each is its `Work`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.first_look import first_look
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.downloads import Sample, download_sample
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.identity import ByPicture
from bovw_studio.datasets.preview import ReadingPreview, preview_reading
from bovw_studio.datasets.reading import files_of
from bovw_studio.external import add
from bovw_studio.external.labels import read_labels
from bovw_studio.features.dinov2.weights import download_weights, install_weights
from bovw_studio.gui.model_request import Request
from bovw_studio.project.contents import Contents, Record
from bovw_studio.project.file import Saved, save_project
from bovw_studio.reliance.audit import Audit, run_audit
from bovw_studio.repair.ablation_images import write_test_images
from bovw_studio.repair.cleaning.cleaned_copy import Written, write_cleaned_copy
from bovw_studio.repair.cleaning.image_table import image_table
from bovw_studio.repair.plan import Repair, retrain
from bovw_studio.repair.preview import Preview, preview_repair
from bovw_studio.report.figures.tables import predictions_table, save_table
from bovw_studio.storage.destinations import check_not_input
from bovw_studio.storage.folders import new_folder
from bovw_studio.study.classify import Prediction, default_classifier
from bovw_studio.study.freshness import read_again, require_images
from bovw_studio.study.onnx_export import export_model
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings
from bovw_studio.study.study import Study
from bovw_studio.study.sweep import Sweep, run_sweep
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
    return preview_reading(place, choices, work.progress)


def download(sample: Sample, folder: Path, work: Work) -> Path:
    return download_sample(sample, work.progress, folder)


def get_weights(source: Path | None, folder: Path, work: Work) -> None:
    if source:
        install_weights(source, folder)
    else:
        download_weights(work.progress, folder)


def write_model(study: Study, to: Path, _: Work) -> None:
    export_model(study, default_classifier(study), to)


def study(
    dataset: Dataset, settings: Settings, decisions: Decisions, earlier: ByPicture[int], work: Work
) -> Study:
    return run_study(read_again(dataset, work), settings, work, decisions, earlier)


def glimpse(
    dataset: Dataset, settings: Settings, decisions: Decisions, work: Work
) -> tuple[str, ...]:
    checked = check_dataset(dataset, work)
    return first_look(decisions.on(checked).apply(checked), settings, work)


def add_model(study: Study, request: Request, work: Work) -> Study:
    file, given = request.labels_file, request.given
    given = replace(given, labels=read_labels(file)) if file else given
    return add.add_model(study, request.path, request.name, given, request.split, work)


def audit(record: Record, classifier: str, known: Annotations, work: Work) -> Audit:
    require_images(record.study, work)
    return run_audit(record.study, classifier, work, record.audit, known)


def preview(record: Record, repair: Repair, changes_more: bool, work: Work) -> Preview:
    assert record.audit
    return preview_repair(record.study, record.audit, repair, work, changes_more=changes_more)


def repaired_study(record: Record, repair: Repair, edits: Edits, work: Work) -> Study:
    assert record.audit
    require_images(record.study, work)
    return retrain(record.study, record.audit, repair, edits, work)


def sweep(study: Study, sizes: Sequence[int], work: Work) -> Sweep:
    require_images(study, work)
    return run_sweep(study, sizes, work)


def save(
    contents: Contents, path: Path, since: Saved | None, _: Work
) -> tuple[str | None, Contents | None]:
    """The file's revision, and its contents if they hold another program's work too."""
    saved = save_project(contents, path, since)
    return saved.revision, None if saved.contents is contents else saved.contents


def write_tests(record: Record, repair: Repair, to: Path, work: Work) -> None:
    assert record.audit
    require_images(record.study, work)
    write_test_images(record.study, record.audit, repair, to, work)


def write_copy(
    record: Record, repair: Repair, decisions: Decisions, split: bool, to: Path, work: Work
) -> Written:
    assert record.audit
    require_images(record.study, work)
    return write_cleaned_copy(record.study, record.audit, repair, decisions, to, work, split=split)


def write_image_table(record: Record, edits: Edits, to: Path, _: Work) -> None:
    study, audit = record.study, record.audit
    classifier = audit.classifier if audit else study.choose_classifier(None)
    save_table(image_table(study, audit, edits, classifier), to)


def write_everything(
    contents: Contents, record: Record, file_format: str, dpi: int, to: Path, work: Work
) -> None:
    from bovw_studio.report.export import export_all  # matplotlib loads slowly.

    with new_folder(to) as draft:  # So that a cancel leaves no half of it.
        export_all(contents, record, draft, file_format, dpi, work)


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
