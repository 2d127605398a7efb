"""Pictures without colour, however they are stored."""

from collections.abc import Iterator

import cv2
import numpy as np

from bovw_studio.arrays import Floats
from bovw_studio.audit.detectors.detector import (
    MIN_J_OF_A_TENDENCY,
    MIN_J_OF_A_VALUE,
    DetectorInput,
    Trait,
    TraitDetector,
)

MAX_TINT = 6
"""Between a pixel's channels, in grey levels. Compression leaves this much in a grey picture."""
MAX_TINTED = 0.005


def measure(given: DetectorInput) -> tuple[float]:
    """The share of the picture that has a tint."""
    red, green, blue = cv2.split(given.image)
    tinted = np.maximum(cv2.absdiff(red, green), cv2.absdiff(green, blue)) > MAX_TINT
    return (cv2.mean(tinted.view(np.uint8), given.picture)[0],)


def describe(reading: Floats) -> tuple[str, str]:
    return "Colour", "greyscale" if reading[0] <= MAX_TINTED else "in colour"


def traits(readings: Floats) -> Iterator[Trait]:
    grey = readings[:, 0] <= MAX_TINTED
    yield Trait.where(grey, "are greyscale", MIN_J_OF_A_VALUE)
    # Where greyscale is the exception, having colour is the same finding told backwards.
    if grey.mean() > 0.5:
        yield Trait.where(~grey, "are in colour", MIN_J_OF_A_TENDENCY)


GREYSCALE = TraitDetector("greyscale", 1, measure, describe, traits)
