"""Frames and padding: bands of one colour along the sides, which end in a straight, sharp edge.

A backdrop or a night sky is flat too, but it ends at the ragged outline of whatever stands in it.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bytes
from bovw_studio.checks.artifacts.detector import BorderDetector
from bovw_studio.checks.artifacts.fill import MIN_STEP, RINGING, Edges, Fill, distance_from, is_step

SAMPLES = 96
"""Along each side."""
MAX_DEPTH = 0.45
MAX_IMPURITY = 0.02
MAX_THIN_IMPURITY = 0.1
"""The picture bleeds into a band that is no wider than its own edge."""
JPEG_BLOCK = 8
EDGE_WIDTH = 3
"""Resizing spreads an edge over this many lines."""
MIN_EDGE = {1: 0.8, 2: 0.65, 3: 0.55, 4: 0.5}
"""The share of each side that must show an edge, by the number of sides that do.

A horizon or a shelf can give one straight edge, but hardly four.
"""
MIN_EDGE_ON_BACKDROP = 0.9
"""Where the same tone also lies flat along a side without an edge, it may well be a backdrop."""
MIN_PICTURE = 0.3
"""The share of a side that the bands across it must leave."""


@dataclass(frozen=True, eq=False)
class _Side:
    """A side whose outermost line is flat."""

    tone: Array
    distance: Bytes
    """From that tone, shaped (lines from the outside in, samples)."""
    margin: float
    """The share of the image that passes before anything else begins."""

    def margin_beside(self, other: "_Side") -> float:
        """How much of another side this one's margin hides, by being of the same tone."""
        return self.margin if _alike(self.tone, other.tone) else 0.0


@dataclass(frozen=True, eq=False)
class _Band:
    """A strip of one flat tone along one side of an image."""

    tone: Array
    depth: int
    edge: float
    """The share of its inner side at which it ends sharply."""
    length: float
    """The share of the image's side that lies between the margins across it."""


def find_frame(edges: Edges) -> Fill | None:
    """Find the flat bands along an image's sides, if they amount to a frame."""
    views = _from_each_side(edges.tones)
    sides = [_flat_side(view) for view in views]
    bands = {}
    for number, side in enumerate(sides):
        if side and (band := _band(side, sides[2:] if number < 2 else sides[:2])):
            bands[number] = band
    backdrops = [side.tone for number, side in enumerate(sides) if side and number not in bands]
    if not _make_a_frame(list(bands.values()), backdrops):
        return None
    mask = np.zeros(edges.tones.shape[:2], bool)
    for number, band in bands.items():
        _from_each_side(mask)[number][: band.depth] = True
    return Fill(mask, max(bands.values(), key=lambda band: band.edge).tone)


def _from_each_side(pixels: Array) -> tuple[Array, ...]:
    """Views that start at the top, the bottom, the left and the right."""
    turned = pixels.swapaxes(0, 1)
    return pixels, pixels[::-1], turned, turned[::-1]


def _flat_side(view: Bytes) -> _Side | None:
    samples = np.arange(SAMPLES) * (view.shape[1] - 1) // (SAMPLES - 1)
    outermost = view[0, samples]
    tone = np.sort(outermost, axis=0)[SAMPLES // 2]
    spread = np.sort(distance_from(tone, outermost[None])[0])
    if spread[SAMPLES // 2] > MIN_STEP or spread[int(0.9 * SAMPLES)] > RINGING:
        return None
    # As one element per pixel, the columns are gathered several times faster.
    pixels = view[: int(MAX_DEPTH * len(view)) + EDGE_WIDTH].view("V3")[..., 0]
    lines = np.ascontiguousarray(pixels[:, samples]).view(np.uint8).reshape(-1, SAMPLES, 3)
    distance = distance_from(tone, lines)
    begun = (distance > RINGING).sum(axis=1) > SAMPLES / 10
    return _Side(tone, distance, int(begun.argmax()) / len(view))


def _band(side: _Side, across: list[_Side | None]) -> _Band | None:
    """The band along a side, judged between the margins of the two sides across it."""
    before, after = (other.margin_beside(side) if other else 0.0 for other in across)
    length = 1 - before - after
    if length < MIN_PICTURE:
        return None
    lines = side.distance[:, round(before * SAMPLES) : SAMPLES - round(after * SAMPLES)]
    # The band ends at the first line of which a good part has another tone.
    rank = int(0.65 * lines.shape[1])
    level = np.sort(lines, axis=1, kind="stable")[:, rank].astype(np.int64)
    begun = np.flatnonzero(level[1:-EDGE_WIDTH] >= 2 * level[0] + MIN_STEP) + 1
    if not len(begun):
        return None
    # What has begun may be only the ringing before a much stronger edge.
    ahead = level[begun[0] : begun[0] + JPEG_BLOCK]
    depth = int(begun[0] + (ahead > min(RINGING, ahead.max() / 4)).argmax())
    impurity = (lines[: max(1, depth - 1)] > RINGING).mean()
    edge = float(is_step(lines[max(0, depth - 2)], lines[depth : depth + 2].max(axis=0)).mean())
    pure = impurity <= (MAX_IMPURITY if depth > EDGE_WIDTH else MAX_THIN_IMPURITY)
    return _Band(side.tone, depth, edge, length) if pure and edge >= MIN_EDGE[4] else None


def _alike(tone: Array, other: Array) -> bool:
    return bool(cv2.absdiff(tone, other).max() <= RINGING / 2)


def _make_a_frame(bands: list[_Band], backdrops: list[Array]) -> bool:
    bands = [
        band
        for band in bands
        if band.edge * band.length >= MIN_EDGE_ON_BACKDROP
        or not any(_alike(band.tone, tone) for tone in backdrops)
    ]
    for count, least in MIN_EDGE.items():
        # Unless the bands enclose a picture, an object's own edge must not pass for a whole side.
        shares = [band.edge * (1 if count > 2 else band.length) for band in bands]
        if sum(share >= least for share in shares) >= count:
            return True
    return False


FRAME = BorderDetector(
    kind="frame",
    title="Frame or padding",
    treatment="the frame hidden",
    repair="Fills the frame with the picture's reflection.",
    name="a {}frame or padding",
    find=find_frame,
)
