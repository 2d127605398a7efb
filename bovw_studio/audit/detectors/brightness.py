"""How light the picture is, on average."""

from collections.abc import Iterator

import cv2

from bovw_studio.arrays import Floats
from bovw_studio.audit.detectors.detector import DetectorInput, Trait, TraitDetector, either_side

LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def measure(given: DetectorInput) -> tuple[float]:
    return (cv2.mean(given.grey, given.picture)[0] / 255,)


def describe(reading: Floats) -> tuple[str, str]:
    return "Brightness", f"{reading[0]:.0%}"


def traits(readings: Floats) -> Iterator[Trait]:
    for level in LEVELS:
        yield from either_side(
            (readings[:, 0] < level, f"have a brightness under {level:.0%}"),
            (readings[:, 0] >= level, f"have a brightness of {level:.0%} or more"),
        )


BRIGHTNESS = TraitDetector("brightness", 1, measure, describe, traits)
