"""Pieces of images, cut out at one size so that they can be compared pixel by pixel."""

import math

import cv2
import numpy as np

from bovw_studio.arrays import Array, Doubles, Image


def resized(array: Array, zoom: float) -> Array:
    rows, columns = (max(1, round(side * zoom)) for side in array.shape[:2])
    return cv2.resize(array, (columns, rows), interpolation=cv2.INTER_AREA)


def cut_patch(image: Image, centre: Doubles, step: float, shape: tuple[int, ...]) -> Image:
    """The patch round `centre`, whose pixels are `step` of the image's apart.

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
    """`matrix` leads from the result to the array, in OpenCV's order of (column, row)."""
    flags = interpolation | cv2.WARP_INVERSE_MAP
    size = shape[1], shape[0]
    return cv2.warpAffine(array, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
