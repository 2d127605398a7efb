"""What a detector is given, and what it gives back. Each kind of finding has one detector."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bools, Bytes, Floats, Image, Ints, Mask
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.checks.artifacts.fill import COLOURS, Edges, Fill
from bovw_studio.checks.artifacts.marks import Marks
from bovw_studio.checks.kind import Kind
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.work.workers import Work

Erasure = Literal["cropping", "painting"]

WORKING_SIDE = 320
"""Detectors see images no larger than this, and their distances are pixels at this scale."""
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

    kind: str
    mask: Mask
    colour: int
    """An index into `fill.COLOURS`."""


@dataclass(frozen=True, eq=False)
class DetectorInput:
    """One image at working size, with what is known of it."""

    root: Path
    entry: Entry
    image: Image
    border: Border | None
    grey: Bytes
    picture: Bytes
    """Non-zero away from any border, so that black wedges do not count as darkness too."""

    @classmethod
    def of(cls, root: Path, entry: Entry, image: Image, border: Border | None) -> "DetectorInput":
        grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)
        picture = np.ones_like(grey)
        if border:
            picture[cv2.dilate(border.mask.view(np.uint8), np.ones((5, 5), np.uint8)) > 0] = 0
        return cls(root, entry, image, border, grey, picture)


Reading = Mapping[str, float]
"""What was measured in one image, by field. NaN means unknown."""
Readings = dict[str, Floats]
"""The same for every image of a dataset: each field is shaped (images,)."""


@dataclass(frozen=True, kw_only=True)
class TraitDetector(Kind):
    """It measures a few numbers in every image. What it finds is equalised."""

    fields: tuple[str, ...]
    measure: Callable[[DetectorInput], Sequence[float]]
    """The value of each field, in order."""
    describe: Callable[[Reading], tuple[str, str]]
    """One image's reading, as a label and a value in plain words."""
    traits: Callable[[Readings], Iterator[Trait]]
    """The traits to test against the categories."""
    equalise: Callable[[Readings], EqualiseTrait]


@dataclass(frozen=True)
class Search:
    """A region detector, made ready for one dataset. It must pickle, to reach a cluster."""

    variants: tuple[str, ...]
    """What a mark can be, in words: a border's colours, or the places of the dataset's overlays."""
    find: Callable[[DetectorInput], Iterable[tuple[int, Mask]]]
    """The variant and the mask of each mark on an image."""


@dataclass(frozen=True, kw_only=True)
class RegionDetector(Kind, ABC):
    """It marks a region of some images. What it finds is hidden."""

    erased_by: Erasure

    @abstractmethod
    def prepare(self, dataset: Dataset, work: Work) -> Search:
        """Learn whatever must be known of the dataset before single images can be searched."""

    @abstractmethod
    def traits(self, marks: Marks) -> Iterator[Trait]:
        """The traits to test against the categories."""


@dataclass(frozen=True, kw_only=True)
class BorderDetector(RegionDetector):
    """It finds a flat colour round the picture. An image has one border at most."""

    erased_by: Erasure = "cropping"
    name: str
    """As in "a {}frame", where a colour and a space may fill the braces."""
    find: Callable[[Edges], Fill | None]

    def prepare(self, dataset: Dataset, work: Work) -> Search:
        return Search(COLOURS, self._marks_on)

    def traits(self, marks: Marks) -> Iterator[Trait]:
        groups = {f"{colour} ": images for colour, images in marks.by_variant() if len(images)}
        if len(groups) > 1:
            groups[""] = marks.images
        for colour, images in groups.items():
            yield Trait(f"have {self.name.format(colour)}", images, MIN_J_OF_A_MARK)

    def _marks_on(self, given: DetectorInput) -> Iterator[tuple[int, Mask]]:
        if given.border and given.border.kind == self.kind:
            yield given.border.colour, given.border.mask


def common_values(values: Array) -> Iterator[tuple[Array, Ints]]:
    """Each value, or row of values, that enough images share, with those images."""
    rows = values.reshape(len(values), -1)
    order = np.lexsort(rows.T[::-1])
    changes = np.flatnonzero(np.diff(rows[order], axis=0).any(axis=1))
    for members in np.split(order, changes + 1):
        if len(members) >= MIN_IMAGES:
            yield values[members[0]], members


def either_side(values: Floats, levels: Iterable[float], below: str, above: str) -> Iterator[Trait]:
    """Yield the traits of lying below each level, and of reaching it. It fills the phrases' braces."""
    for level in levels:
        yield Trait.where(values < level, below.format(level), MIN_J_OF_A_TENDENCY)
        yield Trait.where(values >= level, above.format(level), MIN_J_OF_A_TENDENCY)
