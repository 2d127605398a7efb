"""Where the patches of an image lie, whatever describes them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bools, Doubles, Floats, Ints, Mask
from bovw_studio.datasets.regions import stretched

Shape = tuple[int, ...]
"""An image's rows and columns."""


def grid_shape(rows: int, columns: int, step: int) -> tuple[int, int]:
    """Count the rows and columns of keypoints, which lie at every multiple of `step` from 0."""
    return -(-rows // step), -(-columns // step)


class PatchGrid(ABC):
    """Where the layers of patches lie. Every array over the patches is shaped as `shape` says."""

    @abstractmethod
    def shape(self, rows: int, columns: int) -> tuple[int, int, int]:
        """The layers, rows and columns of patches in an image of this size."""

    @abstractmethod
    def centres(self, places: Ints, image_shape: Shape) -> Array:
        """The pixel at the centre of each (grid row, grid column)."""

    @abstractmethod
    def areas(self, image_shape: Shape) -> Array:
        """The pixels in a patch of each layer, shaped (layers, 1, 1)."""

    @abstractmethod
    def touching(self, mask: Mask) -> Bools:
        """Which patches overlap a region of the image."""

    @abstractmethod
    def paint(self, values: Doubles, image_shape: Shape) -> Floats:
        """Add each patch's value to every pixel that supports it."""


@dataclass(frozen=True)
class SteppedGrid(PatchGrid):
    """A grid of square patches, centred on every `step`-th pixel from the top left one."""

    step: int
    widths: tuple[int, ...]
    """Each layer's side, in pixels. A patch's heat is spread over this square."""
    reaches: tuple[int, ...]
    """The side of the square whose pixels can change a patch's word, for each layer."""

    def shape(self, rows: int, columns: int) -> tuple[int, int, int]:
        return len(self.widths), *grid_shape(rows, columns, self.step)

    def centres(self, places: Ints, image_shape: Shape) -> Array:
        return places * self.step

    def areas(self, image_shape: Shape) -> Array:
        return np.square(self.widths)[:, None, None]

    def touching(self, mask: Mask) -> Bools:
        pens = (np.ones((reach, reach), np.uint8) for reach in self.reaches)
        grown = [cv2.dilate(mask.astype(np.uint8), pen)[:: self.step, :: self.step] for pen in pens]
        return np.array(grown, bool)

    def paint(self, values: Doubles, image_shape: Shape) -> Floats:
        heat = np.zeros(image_shape)
        for layer, width in zip(values, self.widths, strict=True):
            spikes = np.zeros(image_shape)
            spikes[:: self.step, :: self.step] = layer
            heat += cv2.boxFilter(
                spikes, -1, (width, width), normalize=False, borderType=cv2.BORDER_CONSTANT
            )
        # Running sums leave specks of rounding where there should be nothing.
        heat[np.abs(heat) < 1e-9 * np.abs(values).max()] = 0
        return heat.astype(np.float32)


@dataclass(frozen=True)
class StretchedGrid(PatchGrid):
    """One layer of `cells` × `cells` patches that tile the image, whatever its shape."""

    cells: int

    def shape(self, rows: int, columns: int) -> tuple[int, int, int]:
        return 1, self.cells, self.cells

    def centres(self, places: Ints, image_shape: Shape) -> Array:
        return (places + 0.5) * np.array(image_shape) / self.cells - 0.5

    def areas(self, image_shape: Shape) -> Array:
        return np.full((1, 1, 1), np.prod(image_shape) / self.cells**2)

    def touching(self, mask: Mask) -> Bools:
        return stretched(mask, self.cells, self.cells)[None]

    def paint(self, values: Doubles, image_shape: Shape) -> Floats:
        down, across = (
            (2 * np.arange(side) + 1) * self.cells // (2 * side) for side in image_shape
        )
        return values[0][down[:, None], across].astype(np.float32)
