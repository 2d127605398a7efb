"""A box or a word as a script gives it, checked and turned into what the audit keeps."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from bovw_studio.api.images import path_within
from bovw_studio.api.keywords import AnyPath
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.check import CheckInput
from bovw_studio.checks.marks.example import Example
from bovw_studio.checks.marks.pointing import rejecting, with_example, with_words
from bovw_studio.checks.marks.user_marks import marks_for
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.datasets.reading import read_image
from bovw_studio.errors import SettingsError


def example_in(dataset: Dataset, image: AnyPath, box: Iterable[float]) -> Example:
    """`box` is x, y, width and height, in the pixels of the upright file."""
    numbers = list(box)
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
    given: CheckInput,
    name: str,
    image: AnyPath | None,
    box: Iterable[float] | None,
    *,
    fixed: bool,
    words: Sequence[int],
    reject: Iterable[AnyPath],
) -> Annotations:
    """Return the annotations after a call of `Project.mark` with these arguments."""
    if (image is None) != (box is None) or (words and box is not None):
        raise SettingsError("Give an image with a box on it, or else words.")
    if image is not None and box is not None:
        example = example_in(given.source, image, box)
        given = replace(given, annotations=with_example(given, name, example, fixed=fixed))
    elif words:
        given = replace(given, annotations=with_words(given, name, words))
    if name not in marks_for(given):
        raise SettingsError(f"This study has no mark “{name}”. Give an image with a box on it.")
    paths = []
    for wrong in reject:
        if not (path := path_within(given.source, wrong)):
            raise SettingsError(f"The dataset has no image “{wrong}”.")
        paths.append(path)
    return rejecting(given, name, paths) if paths else given.annotations
