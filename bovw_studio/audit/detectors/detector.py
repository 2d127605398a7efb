"""What a detector is given, and what it gives back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bools, Bytes, Floats, Image, Ints, Mask
from bovw_studio.audit.detectors.fill import Edges, Fill
from bovw_studio.audit.kinds import Kind
from bovw_studio.datasets.dataset import Entry

MIN_IMAGES = 5
"""Fewer images than this make no pattern."""

# The least Youden's J that is worth reporting, by what else could explain the trait.
MIN_J_OF_A_MARK = 0.3
"""Nothing in a scene puts it there, so a third of a category is telling."""
MIN_J_OF_A_VALUE = 0.4
"""An exact size or format points to a separate source."""
MIN_J_OF_A_TENDENCY = 0.6
"""Subjects differ in shape and light by nature, so only a stark difference counts."""


@dataclass(frozen=True, eq=False)
class Trait:
    """Something that an image has or lacks, whatever its category."""

    phrase: str
    """Completes "97% of these images ..."."""
    images: Ints
    min_youden_j: float

    @classmethod
    def where(cls, present: Bools, phrase: str, min_youden_j: float) -> "Trait":
        return cls(phrase, np.flatnonzero(present), min_youden_j)


@dataclass(frozen=True, eq=False)
class Border:
    """A frame, wedges or a vignette in one image."""

    kind: Kind
    mask: Mask
    colour: int
    """An index into `fill.COLOURS`."""


@dataclass(frozen=True)
class BorderDetector:
    kind: Kind
    name: str
    """As in "a {}frame", where a colour and a space may fill the braces."""
    find: Callable[[Edges], Fill | None]


@dataclass(frozen=True, eq=False)
class DetectorInput:
    """One image at working size, with what is known of it."""

    root: Path
    entry: Entry
    image: Image
    grey: Bytes
    picture: Bytes
    """Non-zero away from any border, so that black wedges do not count as darkness too."""

    @classmethod
    def of(cls, root: Path, entry: Entry, image: Image, border: Border | None) -> "DetectorInput":
        grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)
        picture = np.ones_like(grey)
        if border:
            picture[cv2.dilate(border.mask.view(np.uint8), np.ones((5, 5), np.uint8)) > 0] = 0
        return cls(root, entry, image, grey, picture)


@dataclass(frozen=True)
class TraitDetector:
    """A detector without a mask. It takes a reading of a few numbers from every image."""

    kind: Kind
    width: int
    """How many numbers a reading has."""
    measure: Callable[[DetectorInput], Sequence[float]]
    describe: Callable[[Floats], tuple[str, str]]
    """One reading, as a label and a value in plain words."""
    traits: Callable[[Floats], Iterator[Trait]]
    """The traits to test, given all readings, shaped (images, width). NaN means unknown."""


def common_values(values: Array) -> Iterator[tuple[Array, Ints]]:
    """Each value, or row of values, that enough images share, with those images."""
    rows = values.reshape(len(values), -1)
    order = np.lexsort(rows.T[::-1])
    changes = np.flatnonzero(np.diff(rows[order], axis=0).any(axis=1))
    for members in np.split(order, changes + 1):
        if len(members) >= MIN_IMAGES:
            yield values[members[0]], members


def either_side(*sides: tuple[Bools, str]) -> Iterator[Trait]:
    """The traits of lying below and above some level, each with its phrase."""
    for present, phrase in sides:
        yield Trait.where(present, phrase, MIN_J_OF_A_TENDENCY)
