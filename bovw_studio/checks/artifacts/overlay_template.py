"""An overlay that repeats in one place: a watermark, a timestamp, a logo, a scanner's text.

It is a template of fine detail, which `overlay_learning` finds and every image is then held to.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Floats, Ints, Mask, require
from bovw_studio.checks.artifacts.canvas import Box, Canvas, WorkingImage

MIN_SIDE = 48
SLACK = 1
"""Pixels by which rounding may have moved an overlay."""

_PLACES = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)


@dataclass(frozen=True, eq=False)
class OverlayTemplate:
    """The place and the fine detail by which one watermark is recognised in an image."""

    canvas: Canvas
    box: Box
    probes: Ints
    """Where the carriers agree, as flat indices into the detail of the box with slack."""
    template: Floats
    """Their mean detail there."""
    covered: Mask
    """The part of the box that it covers."""
    threshold: float

    def __post_init__(self) -> None:
        require(self.covered.shape == (self.box.rows, self.box.columns), "overlay box")
        require(self.probes.shape == self.template.shape, "overlay template")

    def is_on(self, image: WorkingImage) -> bool:
        if min(image.pixels.shape[:2]) < MIN_SIDE:
            return False
        detail = self.canvas.detail(image, self.box.grown(SLACK))
        moves = np.arange(-SLACK, SLACK + 1)
        shifts = np.add.outer(moves * detail.shape[1], moves).reshape(-1, 1)
        matches = cosines(detail.reshape(-1, 3).T.take(self.probes + shifts, axis=1), self.template)
        return bool(np.abs(matches).max() >= self.threshold)

    def mask(self, image: WorkingImage) -> Mask:
        """What it covers, or would cover, of this image."""
        where = self.canvas.to_image(image, self.box)
        return cv2.warpAffine(self.covered.view(np.uint8), where, image.pixels.shape[1::-1]) > 0

    def place(self, image: WorkingImage) -> str:
        """As in "at the bottom right"."""
        row, column = np.argwhere(self.covered).mean(axis=0)
        x, y = self.canvas.to_image(image, self.box) @ [column, row, 1]
        row, column = (3 * np.array([y, x]) / image.pixels.shape[:2]).astype(int).clip(0, 2)
        return _PLACES[row][column]


def cosines(details: Floats, templates: Floats) -> Floats:
    """Return the cosine similarity along the last axis, which is near 0 for faint detail."""
    lengths = np.linalg.norm(details, axis=-1) * np.linalg.norm(templates, axis=-1)
    return (details * templates).sum(axis=-1) / np.maximum(lengths, 1)
