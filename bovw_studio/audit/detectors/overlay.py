"""An overlay that repeats in one place: a watermark, a timestamp, a logo, a scanner's text.

It is a template of fine detail, which `overlay_learning` finds and every image is then held to.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Floats, Ints, Mask, require
from bovw_studio.audit.detectors.canvas import Canvas, Sheet, Window

MIN_SIDE = 48
SLACK = 1
"""Pixels by which rounding may have moved an overlay."""

_PLACES = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)


@dataclass(frozen=True, eq=False)
class Overlay:
    canvas: Canvas
    window: Window
    probes: Ints
    """Where the carriers agree, as flat indices into the detail of the window with slack."""
    template: Floats
    """Their mean detail there."""
    covered: Mask
    """The part of the window that it covers."""
    threshold: float

    def __post_init__(self) -> None:
        require(self.covered.shape == (self.window.rows, self.window.columns), "overlay window")
        require(self.probes.shape == self.template.shape, "overlay template")

    def is_on(self, sheet: Sheet) -> bool:
        if min(sheet.image.shape[:2]) < MIN_SIDE:
            return False
        detail = self.canvas.detail(sheet, self.window.grown(SLACK))
        moves = np.arange(-SLACK, SLACK + 1)
        shifts = np.add.outer(moves * detail.shape[1], moves).reshape(-1, 1)
        matches = cosines(detail.reshape(-1, 3).T.take(self.probes + shifts, axis=1), self.template)
        return bool(np.abs(matches).max() >= self.threshold)

    def mask(self, sheet: Sheet) -> Mask:
        """What it covers, or would cover, of this sheet."""
        where = self.canvas.to_sheet(sheet, self.window)
        return cv2.warpAffine(self.covered.view(np.uint8), where, sheet.image.shape[1::-1]) > 0

    def place(self, sheet: Sheet) -> str:
        """As in "at the bottom right"."""
        row, column = np.argwhere(self.covered).mean(axis=0)
        x, y = self.canvas.to_sheet(sheet, self.window) @ [column, row, 1]
        row, column = (3 * np.array([y, x]) / sheet.image.shape[:2]).astype(int).clip(0, 2)
        return _PLACES[row][column]


def cosines(details: Floats, templates: Floats) -> Floats:
    lengths = np.linalg.norm(details, axis=-1) * np.linalg.norm(templates, axis=-1)
    return (details * templates).sum(axis=-1) / np.maximum(lengths, 1)
