"""The size and shape of the image, which change how many patches it has and how fine they are."""

from collections.abc import Iterator

from bovw_studio.arrays import Floats
from bovw_studio.audit.detectors.detector import (
    MIN_J_OF_A_TENDENCY,
    MIN_J_OF_A_VALUE,
    DetectorInput,
    Trait,
    TraitDetector,
    common_values,
    either_side,
)

LONG_SIDES = (50, 100, 150, 200, 250, 350, 500, 700, 1000, 1500, 2000, 3000, 4500)
SQUARE = 1.05
ELONGATIONS = (1.4, 1.6, 2.0)
"""Between the usual shapes: 4:3, 3:2 and 16:9."""


def measure(given: DetectorInput) -> tuple[float, float]:
    return given.entry.rows, given.entry.columns


def describe(reading: Floats) -> tuple[str, str]:
    return "Size", _pixels(reading)


def traits(readings: Floats) -> Iterator[Trait]:
    for size, images in common_values(readings):
        yield Trait(f"are {_pixels(size)}", images, MIN_J_OF_A_VALUE)
    rows, columns = readings.T
    longer = readings.max(axis=1)
    for side in LONG_SIDES:
        yield from either_side(
            (longer < side, f"are under {side:,} pixels on their longer side"),
            (longer >= side, f"are {side:,} pixels or more on their longer side"),
        )
    shapes = {
        "are square": longer <= SQUARE * readings.min(axis=1),
        "are wider than they are tall": columns > SQUARE * rows,
        "are taller than they are wide": rows > SQUARE * columns,
    }
    for ratio in ELONGATIONS:
        shapes[f"are over {ratio:g} times as wide as they are tall"] = columns > ratio * rows
        shapes[f"are over {ratio:g} times as tall as they are wide"] = rows > ratio * columns
    for phrase, present in shapes.items():
        yield Trait.where(present, phrase, MIN_J_OF_A_TENDENCY)


def _pixels(size: Floats) -> str:
    return f"{size[1]:.0f} × {size[0]:.0f} pixels"


SIZE = TraitDetector("size", 2, measure, describe, traits)
