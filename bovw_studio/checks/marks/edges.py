"""The edges of a mark, described so that they hardly depend on what lies behind it.

Ink of colour c and opacity a over a backdrop b gives the pixel p = a c + (1 - a) b, so

    log |p - c| = log (1 - a) + log |b - c|.

The gradient of the left side is the mark's own plus the backdrop's. It points out of the ink
whether the backdrop is lighter or darker, and edges between other colours are weak in it.
"""

import cv2
import numpy as np

from bovw_studio.arrays import Array, Floats, Image

NOISE = 24
"""Colours nearer than this to the ink's count as the same, since JPEG moves them that far."""

_SUM = np.array([[1, 1, 1, NOISE**2]], np.float32)


def ink_distance(image: Image, ink: Floats) -> Floats:
    """The logarithm of each pixel's distance from the ink's colour."""
    squares = np.square(np.arange(256, dtype=np.float32)[:, None] - ink)[None]
    distance: Array = cv2.log(cv2.transform(cv2.LUT(image, squares), _SUM))
    return distance * np.float32(0.5)


def gradients(channel: Floats) -> tuple[Array, Array]:
    """Down and across, per pixel."""
    return (
        cv2.Sobel(channel, -1, 0, 1, scale=1 / 8, borderType=cv2.BORDER_REPLICATE),
        cv2.Sobel(channel, -1, 1, 0, scale=1 / 8, borderType=cv2.BORDER_REPLICATE),
    )


def edge_field(channel: Floats, softness: float) -> Floats:
    """(rows, columns, 2): the gradients, with those well above `softness` cut to unit length."""
    down, across = gradients(channel)
    length = cv2.sqrt(down * down + across * across + np.float32(softness**2))
    field: Array = cv2.merge([down / length, across / length])
    return field


def dot(first: Floats, second: Floats) -> Floats:
    """Of two fields, pixel by pixel."""
    return first[..., 0] * second[..., 0] + first[..., 1] * second[..., 1]
