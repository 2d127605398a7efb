"""Whether a study still describes what lies in its dataset's folder."""

from dataclasses import replace
from pathlib import Path

from bovw_studio.datasets.checking import changes_since, check_dataset
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.errors import DatasetError
from bovw_studio.study.study import Study
from bovw_studio.wording import describe_changes
from bovw_studio.work.workers import Work


def read_again(dataset: Dataset, work: Work) -> Dataset:
    """The dataset as it is now, opened in the same way, and checked."""
    return check_dataset(list_again(dataset, work), work)


def list_again(dataset: Dataset, work: Work) -> Dataset:
    """List the dataset's folder as it is now, read in the same way, without opening images."""
    require_root(dataset)
    return list_dataset(dataset.root, work.progress, dataset.choices, asks=False)


def require_root(dataset: Dataset) -> None:
    """Refuse work on a dataset that is no longer where it was."""
    if not dataset.root.exists():
        raise DatasetError(
            f"The dataset is no longer at {dataset.root}. Put it back, or locate it: in the window, "
            "or with `bovw locate`."
        )


def find_again(dataset: Dataset, folder: Path, work: Work) -> Dataset:
    """The dataset in the folder that it has moved to, which must hold most of its images."""
    if not (folder.is_dir() or (folder.is_file() and folder.suffix == dataset.root.suffix)):
        raise DatasetError(f"{folder} is not a folder. Check the path.")
    found = read_again(replace(dataset, root=folder), work)
    changes = changes_since(dataset, found)
    lost = changes.removed + changes.changed
    if 2 * len(lost) > len(dataset.entries):
        raise DatasetError(
            f"{folder} does not hold this project's images, such as {lost[0]}. "
            "Choose the folder that does."
        )
    return found


def require_images(study: Study, work: Work) -> None:
    """Refuse work that reads the study's images, if any is gone or no longer the same."""
    require_root(study.source)
    # Whatever the study took for an image is one, even if a later release takes it for a mask.
    choices = replace(study.source.choices, skip_masks_and_blanks=False)
    as_seen = replace(study.source, choices=choices)
    changes = changes_since(study.source, check_dataset(as_seen, work))
    if any(path in study.dataset.positions for path in (*changes.changed, *changes.removed)):
        raise DatasetError(describe_changes(vars(changes)))


def require_labels(study: Study, now: Dataset) -> None:
    """Refuse a repair that was worked out for labels, sides or groups that have since changed."""
    changes = changes_since(study.source, now)
    if any(path in study.dataset.positions for path in changes.relabelled):
        raise DatasetError(describe_changes(vars(changes)))
