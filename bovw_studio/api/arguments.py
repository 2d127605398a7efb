"""Checking the images, marks and destinations that a script names, and putting them to use."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bovw_studio.api.keywords import AnyPath
from bovw_studio.arrays import Image
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.check import CheckInput
from bovw_studio.checks.marks.example import Example
from bovw_studio.checks.marks.pointing import correcting, with_example, with_words
from bovw_studio.checks.marks.user_marks import MarkMatches, marks_for
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.datasets.in_memory.columns import ImageColumns, cell_of
from bovw_studio.datasets.reading import read_image
from bovw_studio.errors import ImageError, OutputError, SettingsError
from bovw_studio.explain.heatmaps import HeatMap
from bovw_studio.explain.painting import DEFAULT_OPACITY
from bovw_studio.external.from_table import Predictions
from bovw_studio.predictors.readout import are_numbers
from bovw_studio.report.figures.content import Drawing, Panels
from bovw_studio.storage.destinations import check_outside
from bovw_studio.storage.files import replacing
from bovw_studio.storage.folders import check_vacant
from bovw_studio.storage.real_paths import real_path
from bovw_studio.study import classify
from bovw_studio.study.study import Study
from bovw_studio.wording import listed

_HEAT_MAP_SUFFIXES = (".png", ".svg", ".pdf", ".npy")


def example_in(dataset: Dataset, image: AnyPath, box: Iterable[float]) -> Example:
    """Cut out an example of a mark. `box` is x, y, width and height in the upright file."""
    numbers = list(box)
    if len(numbers) != 4 or not min(numbers[2:]) > 0:
        raise SettingsError("Give the box as four numbers: x, y, and a width and a height above 0.")
    path = path_within(dataset, image)
    if path is None:
        pixels = decode_image(Path(image), None, dataset.rendering)
    else:
        pixels = read_image(dataset.root, dataset.entries[dataset.positions[path]])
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
    words: Sequence[int],
    reject: Iterable[AnyPath],
    accept: Iterable[AnyPath],
    *,
    fixed: bool,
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
    wrong, missed = ([_known_path(given.source, e) for e in each] for each in (reject, accept))
    if wrong or missed:
        return correcting(given, name, reject=wrong, accept=missed)
    return given.annotations


def check_accepted(dataset: Dataset, seen: MarkMatches, accept: Iterable[AnyPath]) -> None:
    """Refuse to accept an image in which the search found no place for the mark."""
    matched = {dataset.entries[row].path for row in seen.rows}
    for image in accept:
        if path_within(dataset, image) not in matched:
            raise SettingsError(
                f"The study found nothing like the mark in “{image}”. Give a box round it there."
            )


def _known_path(dataset: Dataset, image: AnyPath) -> str:
    if not (path := path_within(dataset, image)):
        raise SettingsError(f"The dataset has no image “{image}”.")
    return path


def held_out_scores(pred_probs: Any, classes: Any, columns: ImageColumns | None) -> Predictions:
    """Check the argument `pred_probs` against the images. The result has no paths yet."""
    if not (columns and any(columns.labels)):
        raise SettingsError(
            "The argument “pred_probs” has a row for each image, so it needs a list or a frame of "
            "images with their “labels”. For a folder, give a table of predictions as “model”."
        )
    try:
        scores = np.array(
            pred_probs.tolist() if hasattr(pred_probs, "detach") else pred_probs, float
        )
    except (ValueError, TypeError) as error:
        raise SettingsError(
            f"The argument “pred_probs” is no array of numbers: {error}."
        ) from error
    headings = [str(each) for each in getattr(pred_probs, "columns", ())]
    names = columns.sorted_labels
    if classes is not None:
        names = [cell_of(each) for each in classes] if isinstance(classes, list) else []
    elif set(headings) >= set(columns.labels) - {""}:
        names = headings
    count, is_binary = (
        columns.count,
        len(names) == 2 and scores.shape in ((columns.count,), (columns.count, 1)),
    )
    if scores.shape != (count, len(names)) and not is_binary:
        hint = " It seems to be transposed." if scores.shape == (len(names), count) else ""
        raise SettingsError(
            f"The argument “pred_probs” is shaped {scores.shape}, and there are {count:,} images and "
            f"{len(names):,} classes ({listed(names)}).{hint} “classes” names its columns."
        )
    scores = scores.reshape(count, -1)
    if not (usable := are_numbers(scores)).all():
        raise SettingsError(
            f"The argument “pred_probs” has NaN or infinity in row {usable.argmin()}."
        )
    if lacking := sorted(set(columns.labels) - {"", *names}):
        raise SettingsError(f"The argument “classes” lacks the labels {listed(lacking)}.")
    return Predictions([], scores, tuple(names), names[-scores.shape[1] :])


def entries_named(dataset: Dataset, images: Iterable[AnyPath]) -> list[Entry]:
    """Return the entries of some images, which must all be the dataset's."""
    return [dataset.entries[dataset.positions[_known_path(dataset, each)]] for each in images]


def path_within(dataset: Dataset, image: AnyPath) -> str | None:
    """Return an image's path within the dataset, or None if it is from elsewhere."""
    given, root = Path(image), dataset.root
    for folder, file in ((root.absolute(), given.absolute()), (real_path(root), real_path(given))):
        path = file.relative_to(folder).as_posix() if file.is_relative_to(folder) else None
        if path in dataset.positions:
            return path
    is_entry = (given.is_absolute() or not given.exists()) and given.as_posix() in dataset.positions
    return given.as_posix() if is_entry else None


def image_for(study: Study, image: AnyPath | Image) -> Image:
    """Return an array, a file or one of the dataset's images at the working size."""
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
            raise ImageError("the array", "it must be uint8, shaped (rows, columns, 3)")
        return classify.working_image(study, np.ascontiguousarray(image))
    path = Path(image)
    if not path.exists() and path.as_posix() in study.dataset.positions:
        return study.read(study.dataset.positions[path.as_posix()])
    return classify.working_image(study, path)


def save_figure(drawing: Drawing, path: Path, dpi: int = 200) -> None:
    """Write a figure in the format that the path's suffix names."""
    from bovw_studio.report.figures import saving  # matplotlib loads slowly.

    saving.save_figure(drawing, path, dpi)


def check_figure_format(path: Path) -> None:
    """Raise OutputError if no figure can be saved under this path's suffix."""
    from bovw_studio.report.figures import saving

    saving.check_format(path.suffix.lower().lstrip("."), saving.DEFAULT_DPI)


def save_heat_map(heat_map: HeatMap, path: Path, dpi: int) -> None:
    """Write a heat-map as the paper's three panels, or as an array if the path ends in .npy."""
    if path.suffix.lower() not in _HEAT_MAP_SUFFIXES:
        raise OutputError(f"End {path} in .png, .svg or .pdf, or in .npy for the array.")
    if path.suffix.lower() == ".npy":
        with replacing(path) as file:
            np.save(file, heat_map.heat)
    else:
        save_figure(Panels(heat_map, DEFAULT_OPACITY), path, dpi)


def check_folders(folders: list[Path], dataset_root: Path) -> None:
    """Refuse output folders that lie in the dataset or in each other, or that hold files."""
    for folder in folders:
        check_outside(folder, dataset_root)
        check_vacant(folder)
    places = sorted(real_path(folder) for folder in folders)
    if len(places) == 2 and places[1].is_relative_to(places[0]):
        raise OutputError("The cleaned copy and the test images each need a folder of their own.")
