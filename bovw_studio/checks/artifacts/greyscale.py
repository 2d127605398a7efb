"""Pictures without colour, however they are stored."""

from collections.abc import Iterator

import cv2
import numpy as np

from bovw_studio.checks.artifacts import detector
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.datasets.retouches import Desaturate

MAX_TINT = 6
"""Between a pixel's channels, in grey levels. Compression leaves this much in a grey picture."""
MAX_TINTED = 0.005


def _measure(given: detector.DetectorInput) -> tuple[float]:
    """The share of the picture that has a tint, leaving out a ground of pure black or white."""
    red, green, blue = cv2.split(given.image)
    tinted = np.maximum(cv2.absdiff(red, green), cv2.absdiff(green, blue)) > MAX_TINT
    has_tone = tinted | ((green > MAX_TINT) & (green < 255 - MAX_TINT))
    return (cv2.mean(tinted.view(np.uint8), given.picture & has_tone)[0],)


def _describe(reading: detector.Reading) -> tuple[str, str]:
    return "Colour", "greyscale" if reading["tinted"] <= MAX_TINTED else "in colour"


def _traits(readings: detector.Readings) -> Iterator[detector.Trait]:
    grey = readings["tinted"] <= MAX_TINTED
    yield detector.Trait.where(grey, "are greyscale", detector.MIN_J_OF_A_VALUE)
    # Where greyscale is the exception, having colour is the same finding told backwards.
    if grey.mean() > 0.5:
        yield detector.Trait.where(~grey, "are in colour", detector.MIN_J_OF_A_TENDENCY)


GREYSCALE = detector.TraitDetector(
    kind="greyscale",
    title="Greyscale or colour",
    treatment="all images grey",
    repair="Turns every image of the dataset grey.",
    fields=("tinted",),
    measure=_measure,
    describe=_describe,
    traits=_traits,
    # Removing colour removes the trait and nothing else.
    equalise=lambda _: EqualiseTrait(Desaturate(), has_side_effects=False),
)
