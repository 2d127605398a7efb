"""How light the picture is, on average."""

from collections.abc import Iterator

import cv2
import numpy as np

from bovw_studio.checks.artifacts.detector import Readings, Trait, TraitDetector, either_side
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.datasets.retouches import Expose

LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def _traits(readings: Readings) -> Iterator[Trait]:
    phrases = "have a brightness under {:.0%}", "have a brightness of {:.0%} or more"
    return either_side(readings["brightness"], LEVELS, *phrases)


def _equalise(readings: Readings) -> EqualiseTrait:
    return EqualiseTrait(Expose(float(np.median(readings["brightness"]))))


BRIGHTNESS = TraitDetector(
    kind="brightness",
    title="Brightness",
    treatment="all images equally bright",
    repair="Brings every image of the dataset to the same brightness.",
    may_be_subject=True,
    fields=("brightness",),
    measure=lambda given: (cv2.mean(given.grey, given.picture)[0] / 255,),
    describe=lambda reading: ("Brightness", f"{reading['brightness']:.0%}"),
    traits=_traits,
    equalise=_equalise,
)
