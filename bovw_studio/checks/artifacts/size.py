"""The size and shape of the image, which change how many patches it has and how fine they are."""

from collections.abc import Iterator

import numpy as np

from bovw_studio.checks.artifacts import detector
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.datasets.retouches import Stretch

FIELDS = ("rows", "columns")
LONG_SIDES = (50, 100, 150, 200, 250, 350, 500, 700, 1000, 1500, 2000, 3000, 4500)
SQUARE = 1.05
ELONGATIONS = (1.4, 1.6, 2.0)
"""Between the usual shapes: 4:3, 3:2 and 16:9."""


def _traits(readings: detector.Readings) -> Iterator[detector.Trait]:
    rows, columns = readings["rows"], readings["columns"]
    for size, images in detector.common_values(np.column_stack([rows, columns])):
        yield detector.Trait(f"are {_pixels(*size)}", images, detector.MIN_J_OF_A_VALUE)
    longer = np.maximum(rows, columns)
    below = "are under {:,} pixels on their longer side"
    yield from detector.either_side(
        longer, LONG_SIDES, below, "are {:,} pixels or more on their longer side"
    )
    shapes = {
        "are square": longer <= SQUARE * np.minimum(rows, columns),
        "are wider than they are tall": columns > SQUARE * rows,
        "are taller than they are wide": rows > SQUARE * columns,
    }
    for ratio in ELONGATIONS:
        shapes[f"are over {ratio:g} times as wide as they are tall"] = columns > ratio * rows
        shapes[f"are over {ratio:g} times as tall as they are wide"] = rows > ratio * columns
    for phrase, present in shapes.items():
        yield detector.Trait.where(present, phrase, detector.MIN_J_OF_A_TENDENCY)


def _pixels(rows: float, columns: float) -> str:
    return f"{columns:.0f} × {rows:.0f} pixels"


def _equalise(readings: detector.Readings) -> EqualiseTrait:
    """To a small size, since the images that had to be enlarged would be the blurred ones."""
    return EqualiseTrait(Stretch(*(int(np.quantile(readings[side], 0.05)) for side in FIELDS)))


SIZE = detector.TraitDetector(
    kind="size",
    title="Size and shape",
    treatment="all images the same size",
    repair="Stretches every image of the dataset to the same small size.",
    fields=FIELDS,
    measure=lambda given: (given.entry.rows, given.entry.columns),
    describe=lambda reading: ("Size", _pixels(reading["rows"], reading["columns"])),
    traits=_traits,
    equalise=_equalise,
)
