"""Whether a study still describes what lies in its dataset's folder."""

from bovw_studio.datasets.checking import Changes, changes_since, check_dataset
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.errors import DatasetError
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed
from bovw_studio.work.workers import Work


def read_again(dataset: Dataset, work: Work) -> Dataset:
    """The dataset as it is now, opened in the same way, and checked."""
    if not dataset.root.is_dir():
        raise DatasetError(
            f"The dataset is no longer at {dataset.root}. Put it back, or locate it in the window."
        )
    groups = dataset.groups_from_subfolders
    listing = list_dataset(dataset.opened_as, work.progress, groups_from_subfolders=groups)
    return check_dataset(listing, work)


def describe_changes(changes: Changes) -> str:
    kinds = vars(changes).items()
    parts = [f"{counted(len(paths), 'image')} {what}" for what, paths in kinds if paths]
    return f"The dataset has changed since this study: {listed(parts)}. Run it again to update it."


def require_images(study: Study, work: Work) -> None:
    """Refuse work that reads the study's images, if any is gone or no longer the same."""
    changes = changes_since(study.source, read_again(study.source, work))
    if any(path in study.dataset.positions for path in (*changes.changed, *changes.removed)):
        raise DatasetError(describe_changes(changes))
