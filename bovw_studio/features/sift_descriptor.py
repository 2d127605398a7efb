"""SIFT and mean colour as the descriptors of patches, and the grid that they lie on."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from bovw_studio.arrays import Bytes, Image, require
from bovw_studio.features.extractor import Colour, FeatureSettings
from bovw_studio.features.grid import SteppedGrid
from bovw_studio.features.sift import BIN_WIDTH_PER_SIZE, BINS, LENGTH, dense_sift

COLOUR_LENGTH = 3
COLOUR_STRIDE = 2
"""On the full grid, the few colour words would outweigh the many shape words in a histogram."""
MAX_SIDE = 4096
MAX_SIZE = 32

_BLUR = 0.7
_MIN_CONTRAST = 1.0


@dataclass(frozen=True)
class DenseSift:
    """The settings of dense SIFT. It has a layer of patches for each size, and one for colour."""

    max_side: int
    step: int
    sizes: tuple[float, ...]
    colour: Colour
    """"rgb" takes SIFT on each channel. "words" adds words of plain colour to grey SIFT."""
    root: bool
    """RootSIFT, on a sharper image and with flat patches set to zero, in place of OpenCV's SIFT."""

    def __post_init__(self) -> None:
        require(0 < self.max_side <= MAX_SIDE and 0 < self.step <= MAX_SIDE, "grid")
        require(self.sizes and all(0 < size <= MAX_SIZE for size in self.sizes), "patch sizes")

    @staticmethod
    def of(settings: FeatureSettings) -> "DenseSift":
        return DenseSift(
            settings.max_side, settings.step, settings.sizes, settings.colour, settings.root_sift
        )

    @property
    def shape_length(self) -> int:
        return LENGTH * (3 if self.colour == "rgb" else 1)

    @cached_property
    def grid(self) -> SteppedGrid:
        widths = [max(1, round(BINS * BIN_WIDTH_PER_SIZE * size)) for size in self.sizes]
        if self.colour == "words":
            widths.append(self._colour_width)
        # Half a bin of interpolation and a pixel of gradient reach past each side.
        reaches = [width + width // BINS + 2 for width in widths]
        return SteppedGrid(self.step, tuple(widths), tuple(reaches))

    def describe_shapes(self, image: Image, size: float) -> Bytes:
        """SIFT descriptors, (grid points, shape_length)."""
        if self.colour != "rgb":
            image = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)[..., None]
        if self.root:
            grid = dense_sift(image, self.step, size, blur=_BLUR, min_contrast=_MIN_CONTRAST)
        else:
            grid = dense_sift(image, self.step, size)
        return grid.reshape(-1, self.shape_length)

    def describe_colours(self, image: Image) -> Bytes:
        """The mean colour in CIELAB at every COLOUR_STRIDE-th row and column, (points, 3)."""
        width = self._colour_width
        means = cv2.blur(image, (width, width))[::width, ::width]
        lab = np.asarray(cv2.cvtColor(means, cv2.COLOR_RGB2LAB), np.uint8)
        lab[..., 0] //= 4  # Lighting moves lightness far more than it moves hue.
        return lab.reshape(-1, COLOUR_LENGTH)

    @property
    def _colour_width(self) -> int:
        return COLOUR_STRIDE * self.step
