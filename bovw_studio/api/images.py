"""An image as a script names it: by its path in the dataset, by its file, or as an array."""

from pathlib import Path

import numpy as np

from bovw_studio.api.keywords import AnyPath
from bovw_studio.arrays import Image
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.errors import ImageError
from bovw_studio.storage.real_paths import real_path
from bovw_studio.study import classify
from bovw_studio.study.study import Study


def path_within(dataset: Dataset, image: AnyPath) -> str | None:
    """The entry's path, from that or from its file's. None for an image from elsewhere."""
    given, root = Path(image), dataset.root
    for folder, file in ((root.absolute(), given.absolute()), (real_path(root), real_path(given))):
        if (
            file.is_relative_to(folder)
            and (path := file.relative_to(folder).as_posix()) in dataset.positions
        ):
            return path
    is_entry = not given.exists() and given.as_posix() in dataset.positions
    return given.as_posix() if is_entry else None


def image_for(study: Study, image: AnyPath | Image) -> Image:
    """An array, a file or one of the dataset's paths, at the working size."""
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
            raise ImageError("the array", "it must be uint8, shaped (rows, columns, 3)")
        return classify.working_image(study, np.ascontiguousarray(image))
    path = Path(image)
    if not path.exists() and path.as_posix() in study.dataset.positions:
        return study.read(study.dataset.positions[path.as_posix()])
    return classify.working_image(study, path)
