"""A box or a word as a script gives it, checked and turned into what the audit keeps."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from bovw_studio.api.images import path_within
from bovw_studio.api.keywords import AnyPath, several
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.marks.example import Example
from bovw_studio.checks.marks.user_marks import marks_for, rejecting, with_example, with_words
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.datasets.reading import read_image
from bovw_studio.errors import SettingsError
from bovw_studio.study.study import Study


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
        known = rejecting(known, name, study, [path])
    return known
