"""How light the picture is, on average."""

from collections.abc import Iterator

import cv2
import numpy as np

from bovw_studio.checks.artifacts.detector import (
    DetectorInput,
    Reading,
    Readings,
    Trait,
    TraitDetector,
    either_side,
)
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.datasets.retouches import Expose

LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def measure(given: DetectorInput) -> tuple[float]:
    return (cv2.mean(given.grey, given.picture)[0] / 255,)


def describe(reading: Reading) -> tuple[str, str]:
    return "Brightness", f"{reading['brightness']:.0%}"


def traits(readings: Readings) -> Iterator[Trait]:
    for level in LEVELS:
        yield from either_side(
            (readings["brightness"] < level, f"have a brightness under {level:.0%}"),
            (readings["brightness"] >= level, f"have a brightness of {level:.0%} or more"),
        )


def equalise(readings: Readings) -> EqualiseTrait:
    return EqualiseTrait(Expose(float(np.median(readings["brightness"]))))


BRIGHTNESS = TraitDetector(
    kind="brightness",
    title="Brightness",
    treatment="all images equally bright",
    repair="Brings every image of the dataset to the same brightness.",
    fields=("brightness",),
    measure=measure,
    describe=describe,
    traits=traits,
    equalise=equalise,
)
