"""The box that a user drew round a mark, with the pixels needed to look for it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Array, Doubles, Image, Mask, require

BOX_SIDE = 52
"""A larger box is scaled down to the area of a square of this side."""
MAX_LENGTH = 256
SURROUND = 8
"""Patch pixels kept on each side of the box. They show what the backdrop looks like."""

MIN_PIXELS = 6
MIN_SHARE = 1 / 200
"""A share of the image's side. Looking for anything smaller would take seconds an image."""
MIN_CONTRAST = 8


@dataclass(frozen=True, eq=False)
class Example:
    """A box that a user drew round a mark, with the pixels in and around it."""

    path: str
    """The path of the image that it was drawn on."""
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


def resized(array: Array, zoom: float) -> Array:
    """Scale an array by a factor, averaging over areas."""
    rows, columns = (max(1, round(side * zoom)) for side in array.shape[:2])
    return cv2.resize(array, (columns, rows), interpolation=cv2.INTER_AREA)


def cut_patch(image: Image, centre: Doubles, step: float, shape: tuple[int, ...]) -> Image:
    """Cut the patch round `centre`, whose pixels are `step` of the image's apart.

    Pixel k spans k to k + 1. Beyond the image, its edge is repeated.
    """
    half = np.array(shape[:2]) / 2
    start = np.maximum(centre - (half + 2) * step, 0).astype(int)
    start = np.minimum(start, np.array(image.shape[:2]) - 1)
    stop = np.maximum(np.ceil(centre + (half + 2) * step).astype(int), start + 1)
    piece = image[start[0] : stop[0], start[1] : stop[1]]
    # Warping alone would skip pixels, and thin strokes with them.
    small = resized(piece, 1 / step) if step > math.sqrt(2) else piece
    zoom = np.divide(small.shape[:2], piece.shape[:2])
    down, across = (centre - start + (0.5 - half) * step) * zoom - 0.5
    matrix = np.array([[step * zoom[1], 0, across], [0, step * zoom[0], down]])
    return warped(small, matrix, shape, cv2.INTER_CUBIC)


def warped(
    array: Array, matrix: Doubles, shape: tuple[int, ...], interpolation: int = cv2.INTER_LINEAR
) -> Array:
    """Resample an array. `matrix` leads from the result to it, in OpenCV's (column, row)."""
    flags = interpolation | cv2.WARP_INVERSE_MAP
    size = shape[1], shape[0]
    return cv2.warpAffine(array, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
