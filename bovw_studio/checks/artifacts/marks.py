"""The artifacts with a mask that were seen in a dataset, packed into a few arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bytes, Ints, require, within
from bovw_studio.datasets.regions import Region


@dataclass(frozen=True, eq=False)
class Mark:
    """One artifact on one image."""

    image: int
    variant: int
    """A border's colour, or which of the dataset's overlays this is."""
    region: Region


@dataclass(frozen=True, eq=False)
class Marks:
    """All the marks of one kind, in the order of their images."""

    variant_names: tuple[str, ...]
    images: Ints
    variants: Ints
    shapes: Ints
    """Of the regions, shaped (marks, 2)."""
    bounds: Ints
    """Where each region begins in `packed`, and where the last one ends."""
    packed: Bytes
    traces: tuple[int, ...] = ()
    """The images that have too little of it to count as marked. Experiments hide that too."""

    def __post_init__(self) -> None:
        count = len(self.images)
        require(self.images.shape == self.variants.shape == (count,), "marks")
        require(self.shapes.shape == (count, 2) and self.bounds.shape == (count + 1,), "marks")
        require(self.packed.shape == (self.bounds[-1],) and self.bounds[0] == 0, "marks")
        require((np.diff(self.images) >= 0).all() and (np.diff(self.bounds) > 0).all(), "marks")
        require(within(self.variants, len(self.variant_names)), "marks")
        for at in range(count):
            self._region(at)  # Each checks itself.

    @classmethod
    def of(
        cls, variant_names: tuple[str, ...], marks: Sequence[Mark], traces: tuple[int, ...] = ()
    ) -> "Marks":
        regions = [mark.region for mark in marks]
        return cls(
            variant_names,
            np.array([mark.image for mark in marks], np.int64),
            np.array([mark.variant for mark in marks], np.int64),
            np.array([(r.rows, r.columns) for r in regions], np.int64).reshape(-1, 2),
            np.cumsum([0, *(len(region.packed) for region in regions)], dtype=np.int64),
            np.concatenate([np.zeros(0, np.uint8), *(region.packed for region in regions)]),
            traces,
        )

    def by_variant(self) -> list[tuple[str, Ints]]:
        """Each variant's name, and the images that have it."""
        names = enumerate(self.variant_names)
        return [(name, self.images[self.variants == variant]) for variant, name in names]

    def on(self, image: int) -> list[Mark]:
        first, last = np.searchsorted(self.images, [image, image + 1])
        return [Mark(image, int(self.variants[at]), self._region(at)) for at in range(first, last)]

    def describe(self, image: int) -> list[str]:
        """Say in words what each mark on an image is, and how much of the image it covers."""
        areas = [(self.variant_names[each.variant], each.region.area) for each in self.on(image)]
        return [
            f"{name}, {f'{area:.0%}' if area >= 0.01 else 'under 1%'} of the image"
            for name, area in areas
        ]

    def _region(self, at: int) -> Region:
        rows, columns = self.shapes[at].tolist()
        return Region(rows, columns, self.packed[self.bounds[at] : self.bounds[at + 1]])


@dataclass(frozen=True, eq=False)
class Regions:
    """All marked regions of a dataset: each detector's, and those of each of the user's marks."""

    marks: Mapping[str, Marks]

    def marked(self, name: str) -> Ints:
        """Return the rows that have more than a trace of the regions of this name."""
        marks = self.marks.get(name)
        return np.setdiff1d(marks.images, marks.traces) if marks else np.zeros(0, np.int64)

    def region(self, name: str, row: int) -> Region | None:
        """Return all that the regions of this name cover of one image, if it has any."""
        regions = [mark.region for mark in self.marks[name].on(row)] if name in self.marks else []
        return union(regions) if regions else None


def union(regions: Sequence[Region]) -> Region:
    """Return all that any of these regions covers, at the resolution of the first."""
    first, *others = regions
    masks = (each.mask(first.rows, first.columns) for each in regions)
    return Region.of(np.logical_or.reduce([*masks])) if others else first
