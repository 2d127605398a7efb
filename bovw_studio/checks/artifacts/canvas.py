"""Ways to lay images of different sizes on top of each other, so that an overlay lines up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Literal, get_args

import cv2
import numpy as np

from bovw_studio.arrays import Array, Floats, Image, Mask

Scaling = Literal["stretched", "fixed", "width", "height", "shorter", "longer"]
"""What an overlay grows with: both sides of the image, nothing, or one side."""

ANCHORS = ((1.0, 1.0), (1.0, 0.0), (0.0, 0.0), (0.0, 1.0), (0.5, 0.5), (1.0, 0.5), (0.0, 0.5))
"""The points from which an overlay may keep its distance, as shares of the height and width."""

MAX_SIDE = 320
MAX_ZOOM = 3
"""An image that needs more has lost the overlay's detail at working size."""
DETAIL_SIDE = 5
DETAIL_GAIN = 12
"""Detail saturates at about ten grey levels, so a faint watermark weighs as much as any edge."""
BACKGROUND_SIDE = 31
SMOOTHING = 9
RIM = 3
"""Pixels ignored along the image's edge and along any border, whose lines repeat too."""
_ZERO = 128


@dataclass(frozen=True, eq=False)
class WorkingImage:
    """An image at working size, ready to be laid on others."""

    pixels: Image
    full_width: int
    """Of the original, on which an overlay of fixed size was drawn."""
    border: Mask | None = None

    def length(self, scaling: Scaling) -> float:
        """The length, in this image's pixels, to which such an overlay is proportional."""
        rows, columns = self.pixels.shape[:2]
        lengths = {
            "fixed": columns / self.full_width,
            "height": rows,
            "shorter": min(rows, columns),
            "longer": max(rows, columns),
        }
        return lengths.get(scaling, columns)


@dataclass(frozen=True)
class Box:
    """A rectangle on a canvas."""

    top: int
    left: int
    rows: int
    columns: int

    def grown(self, by: int) -> "Box":
        return Box(self.top - by, self.left - by, self.rows + 2 * by, self.columns + 2 * by)

    @property
    def index(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.rows, self.left : self.left + self.columns]


@dataclass(frozen=True)
class Canvas:
    """A common frame on which images of different sizes are laid, so that overlays line up."""

    rows: int
    columns: int
    scaling: Scaling
    length: float
    """What `WorkingImage.length` becomes on the canvas."""
    anchor: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def fitted(cls, images: Sequence[WorkingImage], scaling: Scaling) -> "Canvas":
        """The canvas on which a typical image keeps its size."""
        length = float(np.median([image.length(scaling) for image in images]))
        rows, columns = np.median([image.pixels.shape[:2] for image in images], axis=0)
        return cls(int(rows), int(columns), scaling, length)

    def scaled(self, image: WorkingImage) -> tuple[int, int]:
        """The image's shape on the canvas."""
        if self.scaling == "stretched":
            return self.rows, self.columns
        factor = self.length / image.length(self.scaling)
        rows, columns = image.pixels.shape[:2]
        return max(1, round(rows * factor)), max(1, round(columns * factor))

    def corner(self, rows: int, columns: int) -> tuple[int, int]:
        """Where the canvas begins on a scaled image of this shape."""
        down, across = self.anchor
        return int(down * (rows - self.rows) // 1), int(across * (columns - self.columns) // 1)

    def to_image(self, image: WorkingImage, box: Box) -> Floats:
        """The affine map, in OpenCV's (x, y), from a box to the image."""
        rows, columns = self.scaled(image)
        top, left = self.corner(rows, columns)
        down, across = image.pixels.shape[0] / rows, image.pixels.shape[1] / columns
        y, x = (top + box.top + 0.5) * down - 0.5, (left + box.left + 0.5) * across - 0.5
        return np.array([[across, 0, x], [0, down, y]], np.float32)

    def detail(self, image: WorkingImage, box: Box) -> Floats:
        """The image's fine detail in a box, from -1 to 1, shaped (rows, columns, 3)."""
        pad = DETAIL_SIDE // 2
        wider = box.grown(pad)
        warp = partial(
            cv2.warpAffine,
            M=self.to_image(image, wider),
            dsize=(wider.columns, wider.rows),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        detail = _detail(warp(image.pixels))
        if image.border is not None:
            detail[_beside(warp(image.border.view(np.uint8)))] = _ZERO
        return np.divide(detail[pad:-pad, pad:-pad], _ZERO, dtype=np.float32) - 1


def agreements(images: Sequence[WorkingImage]) -> Iterator[tuple[Canvas, Array]]:
    """Each canvas that lines the images up in its own way, with a map of how far they agree on it.

    Agreement is the square of the detail that they share, in the channel where it is clearest.
    """
    tried: list[Array] = []
    for scaling in get_args(Scaling):
        canvas = Canvas.fitted(images, scaling)
        shapes = np.array([canvas.scaled(image) for image in images])
        if any((np.abs(shapes - other).max(axis=1) <= 1).mean() > 0.9 for other in tried):
            continue
        tried.append(shapes)
        details = [
            _whole_detail(image, rows, columns)
            for image, (rows, columns) in zip(images, shapes.tolist(), strict=True)
            if min(rows, columns) > 2 * RIM and max(rows, columns) <= MAX_ZOOM * MAX_SIDE
        ]
        # Along an axis on which all images are equally long, every anchor gives the same.
        varies = np.ptp(shapes, axis=0) > 0
        for down, across in dict.fromkeys(tuple(varies * anchor) for anchor in ANCHORS):
            anchored = replace(canvas, anchor=(float(down), float(across)))
            # Unrelated details in two halves multiply to nothing, where a square would not.
            one, other = (_total(details[half::2], anchored) for half in (0, 1))
            scale = (2 / (_ZERO * len(images))) ** 2
            product = cv2.multiply(one, other, scale=scale, dtype=cv2.CV_32F)
            yield anchored, reduce(np.maximum, cv2.split(cv2.blur(product, (SMOOTHING, SMOOTHING))))


def _detail(pixels: Array) -> Array:
    """Each channel against its surroundings, around 128. Bytes saturate for free."""
    surroundings = cv2.blur(pixels, (DETAIL_SIDE, DETAIL_SIDE))
    return cv2.addWeighted(pixels, DETAIL_GAIN, surroundings, -DETAIL_GAIN, _ZERO)


def _whole_detail(image: WorkingImage, rows: int, columns: int) -> Array:
    """The detail of each colour, and in a fourth channel green's, negated on a light background.

    Grey ink is lighter than some backgrounds and darker than others, and would cancel out.
    """
    pixels = cv2.resize(image.pixels, (columns, rows))
    red, green, blue = cv2.split(_detail(pixels))
    background = cv2.blur(cv2.extractChannel(pixels, 1), (BACKGROUND_SIDE, BACKGROUND_SIDE))
    light = cv2.threshold(background, 127, 255, cv2.THRESH_BINARY)[1]
    merged: Array = cv2.merge([red, green, blue, cv2.bitwise_xor(green, light)])
    # Flipping the top bit turns bytes around 128 into signed ones around 0.
    detail = (merged ^ _ZERO).view(np.int8)
    detail[:RIM] = detail[-RIM:] = detail[:, :RIM] = detail[:, -RIM:] = 0
    if image.border is not None:
        detail[_beside(cv2.resize(image.border.view(np.uint8), (columns, rows)))] = 0
    return detail.astype(np.int16)  # Once here, and not in each of the sums.


def _beside(border: Array) -> Mask:
    return cv2.dilate(border, np.ones((2 * RIM + 1, 2 * RIM + 1), np.uint8)) > 0


def _total(details: list[Array], canvas: Canvas) -> Array:
    """Their sum on the canvas. 16 bits hold that of 255 images."""
    total = np.zeros((canvas.rows, canvas.columns, 4), np.int16)
    for detail in details:
        top, left = canvas.corner(*detail.shape[:2])
        part = detail[max(0, top) : top + canvas.rows, max(0, left) : left + canvas.columns]
        total[Box(max(0, -top), max(0, -left), *part.shape[:2]).index] += part
    return total
