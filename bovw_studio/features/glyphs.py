"""Redrawing a photographed or scanned mark as a dataset of digits or letters would hold it."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from bovw_studio.arrays import Array, Image, require

TINY_SIDE = 64
"""Larger images on a plain ground are pictures, such as X-rays, and must not be redrawn."""

_PLAIN = 0.1
"""How far, on a scale to 1, a border may stray from black or white and still be a plain ground."""
_INK = 0.3
_DRAFT_SIDE = 128
_PAPER_SIDE = 63


@dataclass(frozen=True)
class GlyphStyle:
    """How the training images draw their marks."""

    light_ground: bool
    extent: float
    """The longer side of a typical mark, as a share of the image's."""
    stroke: float
    """The width of a typical stroke, as a share of the image's side."""

    def __post_init__(self) -> None:
        require(1 / TINY_SIDE <= self.extent <= 1 and 0 < self.stroke <= 1, "glyph style")

    def imitate(self, image: Image, side: int) -> Image:
        """Lift the mark off its paper, then size, thicken and centre it in this style."""
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
        ground = float(np.median(_border(grey)))
        if max(grey.shape) <= TINY_SIDE and abs(ground - self.light_ground) < _PLAIN:
            return image  # It is already like the dataset's own.
        ink = _lift_ink(grey)
        drawn = self._redraw(ink, side) if ink.any() else np.zeros((side, side))
        levels = np.rint(255 * (1 - drawn if self.light_ground else drawn)).astype(np.uint8)
        return np.dstack([levels] * 3)

    def _redraw(self, ink: Array, side: int) -> Array:
        mark = ink[ndimage.find_objects((ink > _INK).astype(np.uint8))[0]]
        if max(ink.shape) > 2 * side:
            mark = _fitted(mark, _DRAFT_SIDE)
            missing = round(self.stroke / self.extent * _DRAFT_SIDE - _stroke_width(mark > _INK))
            if missing > 1:
                pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (missing, missing))
                mark = cv2.dilate(np.pad(mark, missing // 2), pen)
        mark = _fitted(mark, max(1, round(self.extent * side)))
        row, column = np.rint(side / 2 - np.array(ndimage.center_of_mass(mark)))
        shift = np.array([[1, 0, column], [0, 1, row]], np.float32)
        return np.clip(cv2.warpAffine(mark / mark.max(), shift, (side, side)), 0, 1)


def learn_glyph_style(squares: Array) -> GlyphStyle | None:
    """Measure the style of (images, side, side) greys in [0, 1], if they share a plain ground."""
    borders = np.array([np.median(_border(square)) for square in squares])
    light_ground = bool(np.median(borders) > 0.5)
    marks = [mark for mark in np.abs(squares - light_ground) > _INK if mark.any()]
    if not marks or np.mean(np.abs(borders - light_ground) < _PLAIN) < 0.95:
        return None
    extent = np.median([max(cv2.boundingRect(mark.astype(np.uint8))[2:]) for mark in marks])
    stroke, side = np.median([_stroke_width(mark) for mark in marks]), squares.shape[1]
    return GlyphStyle(light_ground, float(extent) / side, float(stroke) / side)


def _border(grey: Array) -> Array:
    return np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])


def _lift_ink(grey: Array) -> Array:
    """How much each pixel stands out from the paper around it, from 0 to 1."""
    contrast = grey - _paper(grey)
    # Cubed, a few strong pixels of ink outweigh any amount of faint shading.
    sign = np.sign(np.sum(contrast**3))
    # Whatever is wider than a stroke can be is paper too, such as a shadow.
    narrow = ndimage.white_tophat(sign * grey, max(3, max(grey.shape) // 3))
    ink = np.minimum(sign * contrast, narrow)
    if ink.max() < _PLAIN:
        return np.zeros_like(grey)
    ink = np.clip((ink / ink.max() - _INK) / _INK, 0, 1)
    pieces, _ = ndimage.label(ink > 0, np.ones((3, 3)))
    sizes = np.bincount(pieces.ravel(), ink.ravel())
    return ink * (sizes >= sizes.max() / 20)[pieces]


def _paper(grey: Array) -> Array:
    """The page without its mark. A wide median follows uneven light, and ignores strokes."""
    small = cv2.resize(grey, (_PAPER_SIDE, _PAPER_SIDE), interpolation=cv2.INTER_AREA)
    paper = cv2.medianBlur(np.rint(255 * small).astype(np.uint8), _PAPER_SIDE)
    return cv2.resize(paper / np.float32(255), grey.shape[::-1])


def _stroke_width(mark: Array) -> float:
    """A long stroke's area is its width times half its outline."""
    padded = np.pad(mark, 1).astype(np.int8)
    steps = np.abs(np.diff(padded, axis=0)).sum() + np.abs(np.diff(padded, axis=1)).sum()
    return float(2 * mark.sum() / max(1, steps * np.pi / 4))


def _fitted(mark: Array, longer_side: int) -> Array:
    rows, columns = np.maximum(1, np.rint(np.array(mark.shape) * longer_side / max(mark.shape)))
    return cv2.resize(mark, (int(columns), int(rows)), interpolation=cv2.INTER_AREA)
