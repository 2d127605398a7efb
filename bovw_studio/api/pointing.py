"""A box or a word as a script gives it, checked and turned into what the audit keeps."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from bovw_studio.api.keywords import AnyPath, several
from bovw_studio.arrays import Image
from bovw_studio.audit.annotations import Annotations
from bovw_studio.audit.matching.example import Example
from bovw_studio.audit.user_marks import marks_for, rejecting, with_example, with_words
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.datasets.reading import read_image
from bovw_studio.errors import ImageError, SettingsError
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


def example_in(dataset: Dataset, image: AnyPath, box: Iterable[float]) -> Example:
    """`box` is x, y, width and height, in the pixels of the upright file."""
    numbers = several("box", box, float)
    if len(numbers) != 4 or not min(numbers[2:]) > 0:
        raise SettingsError("Give the box as four numbers: x, y, and a width and a height above 0.")
    path = path_within(dataset, image)
    entry = None if path is None else dataset.entries[dataset.positions[path]]
    pixels = (
        read_image(dataset.root, entry)
        if entry
        else decode_image(Path(image), None, dataset.rendering)
    )
    (rows, columns), (x, y, width, height) = pixels.shape[:2], numbers
    if not (0 <= x + width / 2 < columns and 0 <= y + height / 2 < rows):
        raise SettingsError(
            f"The box lies outside the image, which is {columns} × {rows} pixels. Give x, y, width "
            "and height in pixels from its top left corner."
        )
    shares = y / rows, (y + height) / rows, x / columns, (x + width) / columns
    return Example.of(path or Path(image).name, pixels, shares)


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


def marking(
    known: Annotations,
    study: Study,
    name: str,
    image: AnyPath | None,
    box: Iterable[float] | None,
    *,
    fixed: bool,
    words: Sequence[int],
    reject: Iterable[AnyPath],
) -> Annotations:
    if (image is None) != (box is None) or (words and box is not None):
        raise SettingsError("Give an image with a box on it, or else words.")
    if image is not None and box is not None:
        known = with_example(known, name, study, example_in(study.source, image, box), fixed=fixed)
    elif words:
        known = with_words(known, name, study, words)
    if name not in marks_for(study, known):
        raise SettingsError(f"This study has no mark “{name}”. Give an image with a box on it.")
    for wrong in [reject] if isinstance(reject, str | PathLike) else reject:
        if not (path := path_within(study.source, wrong)):
            raise SettingsError(f"The dataset has no image “{wrong}”.")
        known = rejecting(known, name, [path])
    return known
