"""From the folder that a user opens to a dataset, without decoding any image."""

import os
from dataclasses import replace
from pathlib import Path

from bovw_studio.datasets.dataset import Dataset, Skipped
from bovw_studio.datasets.formats import FORMAT_NAMES
from bovw_studio.datasets.idx import from_idx, is_idx
from bovw_studio.datasets.layouts import from_folders
from bovw_studio.datasets.walking import walk
from bovw_studio.errors import DatasetError
from bovw_studio.work.progress import Progress


def list_dataset(
    folder: Path, progress: Progress, *, groups_from_subfolders: bool = False
) -> Dataset:
    progress.begin("Listing images")
    root = Path(os.path.abspath(folder))  # noqa: PTH100
    if not root.is_dir():
        raise DatasetError(f"There is no folder {root}. Check the path.")
    contents = walk(root, progress)
    if idx := list(filter(is_idx, contents.others)):
        return from_idx(root, idx, progress)
    if not contents.images:
        raise DatasetError(f"{root} holds no {FORMAT_NAMES} images.")
    dataset = from_folders(root, contents.images, with_groups=groups_from_subfolders)
    skipped = [
        *dataset.skipped,
        *contents.skipped,
        *(Skipped(p, "not an image") for p in contents.others),
    ]
    return replace(dataset, skipped=tuple(skipped), groups_from_subfolders=groups_from_subfolders)
