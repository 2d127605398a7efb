"""How sharp the picture is, as the share of its edges' strength that more blur takes away.

A blurred picture has little left to lose, whatever its contrast and however much of it is plain.
"""

import math
from collections.abc import Iterator

import cv2

from bovw_studio.arrays import Array
from bovw_studio.checks.artifacts import detector
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.datasets.retouches import Soften

LEVELS = (0.15, 0.25, 0.35, 0.45, 0.55)
BLURRED = 0.35
MIN_SIDE = 32
"""In a smaller picture, the subject's shape decides the measure."""
MIN_ENERGY = 0.25
"""A blank picture is neither sharp nor blurred."""


def _measure(given: detector.DetectorInput) -> tuple[float]:
    if min(given.grey.shape) < MIN_SIDE:
        return (math.nan,)

    def energy(grey: Array) -> float:
        down = cv2.norm(grey[1:], grey[:-1], cv2.NORM_L2SQR, given.picture[1:])
        across = cv2.norm(grey[:, 1:], grey[:, :-1], cv2.NORM_L2SQR, given.picture[:, 1:])
        return (down + across) / grey.size

    before = energy(given.grey)
    if before < MIN_ENERGY:
        return (math.nan,)
    return (max(0.0, 1 - energy(cv2.GaussianBlur(given.grey, (3, 3), 0)) / before),)


def _describe(reading: detector.Reading) -> tuple[str, str]:
    if math.isnan(sharpness := reading["sharpness"]):
        return "Sharpness", "too little detail to tell"
    return "Sharpness", f"{sharpness:.0%} (blurred)" if sharpness < BLURRED else f"{sharpness:.0%}"


def _traits(readings: detector.Readings) -> Iterator[detector.Trait]:
    phrases = "have a sharpness under {:.0%}", "have a sharpness of {:.0%} or more"
    return detector.either_side(readings["sharpness"], LEVELS, *phrases)


BLUR = detector.TraitDetector(
    kind="blur",
    title="Sharpness",
    treatment="all images softened",
    repair="Softens every image of the dataset.",
    may_be_subject=True,
    fields=("sharpness",),
    measure=_measure,
    describe=_describe,
    traits=_traits,
    equalise=lambda _: EqualiseTrait(Soften()),
)
