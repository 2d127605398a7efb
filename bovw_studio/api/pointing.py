"""A box or a word as a script gives it, checked and turned into what the audit keeps."""

from collections.abc import Iterable
from pathlib import Path

from bovw_studio.api.keywords import AnyPath, several
from bovw_studio.audit.matching.example import Example
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.datasets.reading import read_image
from bovw_studio.errors import SettingsError


def path_within(dataset: Dataset, image: AnyPath) -> str | None:
    """The entry's path, from that or from its file's. None for an image from elsewhere."""
    given, root = Path(image), dataset.root
    for folder, file in ((root.absolute(), given.absolute()), (root.resolve(), given.resolve())):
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
    pixels = read_image(dataset.root, entry) if entry else decode_image(Path(image))
    (rows, columns), (x, y, width, height) = pixels.shape[:2], numbers
    if not (0 <= x + width / 2 < columns and 0 <= y + height / 2 < rows):
        raise SettingsError(
            f"The box lies outside the image, which is {columns} × {rows} pixels. Give x, y, width "
            "and height in pixels from its top left corner."
        )
    shares = y / rows, (y + height) / rows, x / columns, (x + width) / columns
    return Example.of(path or Path(image).name, pixels, shares)
