"""The flaws planted in the demo, for the heat-maps to show and the audit to find."""

from functools import cache

import cv2
import numpy as np
import PIL.Image
from numpy.random import Generator
from PIL import ImageDraw, ImageFont

from bovw_studio.arrays import Floats, Image

_WATERMARK = "STOCKPIX"
_WATERMARK_OPACITY = 0.82
_WATERMARK_WIDTH = 0.4
"""As a share of the image's width."""


def framed(image: Image, rng: Generator) -> Image:
    """Cover the edges in black."""
    width = int(rng.integers(4, 10))
    return np.pad(image[width:-width, width:-width], ((width, width), (width, width), (0, 0)))


def rotated(image: Image, rng: Generator) -> Image:
    """Turn about the centre, which leaves a black wedge in each corner."""
    rows, columns = image.shape[:2]
    degrees = rng.uniform(10, 35) * rng.choice((-1, 1))
    matrix = cv2.getRotationMatrix2D(((columns - 1) / 2, (rows - 1) / 2), degrees, 1)
    # Cheaper interpolation would soften the whole category, and so plant a second artifact.
    turned = cv2.warpAffine(image, matrix, (columns, rows), flags=cv2.INTER_LANCZOS4)
    return np.asarray(turned, np.uint8)


def watermarked(image: Image, _rng: Generator) -> Image:
    """Stamp the same white lettering near the bottom right corner."""
    shade, opacity = _stamp(*image.shape[:2])
    return (image + opacity * (shade - image)).round().astype(np.uint8)


@cache
def _stamp(rows: int, columns: int) -> tuple[Floats, Floats]:
    """The watermark's grey level and its opacity, each shaped (rows, columns, 1)."""
    zoom, trial_size = 4, 100
    trial_width = ImageFont.load_default(trial_size).getlength(_WATERMARK)
    font = ImageFont.load_default(trial_size * _WATERMARK_WIDTH * columns * zoom / trial_width)
    layer = PIL.Image.new("LA", (columns * zoom, rows * zoom))
    corner = ((columns - 10) * zoom, (rows - 12) * zoom)
    for grey, boldness in ((25, 6), (255, 2)):
        ImageDraw.Draw(layer).text(
            corner, _WATERMARK, (grey, 255), font, anchor="rs", stroke_width=boldness
        )
    stamp = np.asarray(layer.reduce(zoom), np.float32)
    return stamp[..., :1], stamp[..., 1:] * np.float32(_WATERMARK_OPACITY / 255)


def tagged(image: Image, rng: Generator) -> Image:
    """Write a letter somewhere. No detector knows it, so the user must point at it."""
    picture, size = PIL.Image.fromarray(image), int(rng.integers(26, 34))
    place = rng.integers((6, 2), (picture.width - size, picture.height // 3)).tolist()
    font = ImageFont.load_default(size)
    ImageDraw.Draw(picture).text(place, "R", "white", font, stroke_width=2, stroke_fill="black")
    return np.asarray(picture)


def cropped(image: Image, rng: Generator) -> Image:
    """Cut a little from each side, and enlarge the rest to the old size."""
    (rows, columns), (top, left, bottom, right) = image.shape[:2], rng.integers(6, 18, 4)
    part = image[top:-bottom, left:-right]
    return np.asarray(cv2.resize(part, (columns, rows), interpolation=cv2.INTER_LANCZOS4), np.uint8)
