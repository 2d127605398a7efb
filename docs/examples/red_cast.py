"""A kind of finding: a red cast, as from one clinic's lamp."""

from collections.abc import Iterator

import cv2

from bovw_studio.checks.artifacts.detector import (
    MIN_J_OF_A_TENDENCY,
    DetectorInput,
    Readings,
    Trait,
    TraitDetector,
)
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.datasets.retouches import Desaturate


def measure(given: DetectorInput) -> tuple[float]:
    red, _, blue, *_ = cv2.mean(given.image, given.picture)
    return ((red - blue) / 255,)


def traits(readings: Readings) -> Iterator[Trait]:
    yield Trait.where(readings["redness"] > 0.15, "have a red cast", MIN_J_OF_A_TENDENCY)


RED_CAST = TraitDetector(
    kind="red_cast",
    title="Red cast",
    treatment="all images grey",
    repair="Turns every image of the dataset grey.",
    fields=("redness",),
    measure=measure,
    describe=lambda reading: ("Redness", f"{reading['redness']:.0%}"),
    traits=traits,
    equalise=lambda _: EqualiseTrait(Desaturate()),
)
