"""Resizing an image for a network."""

import cv2
import numpy as np

from bovw_studio.arrays import Image


def resized(image: Image, rows: int, columns: int) -> Image:
    """Resize an image, by area averaging where it shrinks and bicubically otherwise."""
    shrinks = image.shape[0] >= rows and image.shape[1] >= columns
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, (columns, rows), interpolation=method), np.uint8)
