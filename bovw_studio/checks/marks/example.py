"""The box that a user drew round a mark, with the pixels needed to look for it."""

import math
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Image, Mask, require
from bovw_studio.checks.marks.patches import cut_patch

BOX_SIDE = 52
"""A larger box is scaled down to the area of a square of this side."""
MAX_LENGTH = 256
SURROUND = 8
"""Patch pixels kept on each side of the box. They show what the backdrop looks like."""

MIN_PIXELS = 6
MIN_SHARE = 1 / 200
"""Of the image's side. Looking for anything smaller would take seconds an image."""
MIN_CONTRAST = 8


@dataclass(frozen=True, eq=False)
class Example:
    path: str
    """Of the image that it was drawn on. Only for display."""
    box: tuple[float, float, float, float]
    """Top, bottom, left and right, as shares of the image's sides."""
    patch: Image
    """The box and its surround."""
    step: float
    """The image's pixels to one of the patch's."""
    image_shape: tuple[int, int]

    def __post_init__(self) -> None:
        shape = self.patch.shape
        require(self.patch.dtype == np.uint8 and shape[2:] == (3,), "example pixels")
        require(all(0 < side - 2 * SURROUND <= MAX_LENGTH for side in shape[:2]), "example size")
        require(1 <= self.step < math.inf and min(self.image_shape) > 0, "example scale")
        top, bottom, left, right = self.box
        require(0 <= top <= bottom <= 1 and 0 <= left <= right <= 1, "example box")

    @classmethod
    def of(cls, path: str, image: Image, box: tuple[float, float, float, float]) -> "Example":
        """The example in a box on a full-size upright image. The box is clipped to the image."""
        rows, columns = image.shape[:2]
        shares = np.sort(np.clip(np.array(box, float), 0, 1).reshape(2, 2))
        limits = shares * [[rows], [columns]]
        sides = limits[:, 1] - limits[:, 0]
        step = float(max(1, math.sqrt(sides.prod()) / BOX_SIDE, sides.max() / MAX_LENGTH))
        shape = np.maximum(np.rint(sides / step), 1).astype(int) + 2 * SURROUND
        patch = cut_patch(image, limits.mean(axis=1), step, tuple(shape.tolist()))
        top, bottom, left, right = shares.ravel().tolist()
        return cls(path, (top, bottom, left, right), patch, step, (rows, columns))

    @property
    def inside(self) -> Mask:
        """The box within the patch."""
        rows, columns = self.patch.shape[:2]
        return np.pad(np.ones((rows - 2 * SURROUND, columns - 2 * SURROUND), bool), SURROUND)

    @property
    def obstacle(self) -> str:
        """Why it cannot be sought, as a clause. Empty if it can."""
        top, bottom, left, right = self.box
        shares = np.array([bottom - top, right - left])
        if (shares * self.image_shape).min() < MIN_PIXELS or shares.prod() < MIN_SHARE**2:
            return "the box is too small to look for"
        darkest, lightest = np.percentile(self.patch[self.inside], [0.5, 99.5], axis=0)
        if (lightest - darkest).max() < MIN_CONTRAST:
            return "the box holds no detail to look for"
        return ""
