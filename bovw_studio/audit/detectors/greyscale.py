"""Pictures without colour, however they are stored."""

from collections.abc import Iterator

import cv2
import numpy as np

from bovw_studio.arrays import Floats
from bovw_studio.audit.detectors.detector import (
    POWER_OF_A_TENDENCY,
    POWER_OF_A_VALUE,
    Gauge,
    Specimen,
    Trait,
)

MAX_TINT = 6
"""Between a pixel's channels, in grey levels. Compression leaves this much in a grey picture."""
MAX_TINTED = 0.005


def measure(specimen: Specimen) -> tuple[float]:
    """The share of the picture that has a tint."""
    red, green, blue = cv2.split(specimen.image)
    tinted = np.maximum(cv2.absdiff(red, green), cv2.absdiff(green, blue)) > MAX_TINT
    return (cv2.mean(tinted.view(np.uint8), specimen.picture)[0],)


def describe(reading: Floats) -> tuple[str, str]:
    return "Colour", "greyscale" if reading[0] <= MAX_TINTED else "in colour"


def traits(readings: Floats) -> Iterator[Trait]:
    grey = readings[:, 0] <= MAX_TINTED
    yield Trait.where(grey, "are greyscale", POWER_OF_A_VALUE)
    # Where greyscale is the exception, having colour is the same finding told backwards.
    if grey.mean() > 0.5:
        yield Trait.where(~grey, "are in colour", POWER_OF_A_TENDENCY)


GREYSCALE = Gauge("greyscale", 1, measure, describe, traits)
