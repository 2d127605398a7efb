"""What frames, wedges and vignettes have in common: a flat colour that reaches in from the edge."""

from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bools, Bytes, Doubles, Image, Mask

COLOURS = ("black", "white", "grey", "coloured")
BLACK, WHITE, GREY, COLOURED = range(len(COLOURS))

_CHROMA_WEIGHT = 0.4
"""JPEG smears colour over several pixels, so a difference in colour says less than in light."""
_TO_TONES = np.array(
    [
        [0.299, 0.587, 0.114, 0],
        [*(_CHROMA_WEIGHT * np.array([0.5, -0.419, -0.081])), 128],
        [*(_CHROMA_WEIGHT * np.array([-0.169, -0.331, 0.5])), 128],
    ],
    np.float32,
)

# Distances between tones are in grey levels.
RINGING = 28
"""JPEG disturbs a flat colour by up to about this much beside a sharp edge."""
MIN_STEP = 7
"""The faintest edge that counts, as between white padding and a pale sky."""
MIN_OUTLINE_POINTS = 24
_CORNER_SIDE = 3
_CORNER_SPREAD = 12
_OUTLINE_DISTANCE = 12
_MAX_UPRIGHT = 0.6
"""An outline that mostly runs along the sides is a frame's, and needs no fitting."""
_MIN_EXTENT = 0.7
"""Wedges and vignettes leave a picture that spans most of the image, one way at least."""


@dataclass(frozen=True, eq=False)
class Fill:
    """A part of an image that has one flat tone, such as a frame or the corner wedges."""

    mask: Mask
    tone: Array

    @property
    def colour(self) -> int:
        return colour_of(self.tone)


@dataclass(frozen=True, eq=False)
class Outline:
    """Where the colour of the corners ends, as seen from the four sides."""

    tone: Array
    distance: Bytes
    """Of every pixel from that tone."""
    points: Doubles
    """(row, column) from the centre of the image, shaped (points, 2)."""
    half: Doubles
    """From the centre to the outermost row and column."""

    def contains(self, points: Doubles) -> Bools:
        return np.asarray((np.abs(points) <= self.half).all(axis=-1))

    def distance_at(self, points: Doubles) -> Doubles:
        """The distance from the corners' tone at each point, or at the nearest one in the image."""
        pixels = np.rint(np.clip(points, -self.half, self.half) + self.half).astype(np.intp)
        return self.distance[pixels[..., 0], pixels[..., 1]].astype(np.float64)

    def grid(self) -> tuple[Array, Array]:
        """Every row and every column from the centre, shaped to broadcast into an image."""
        down, across = (np.arange(-half, half + 1, dtype=np.float32) for half in self.half)
        return down[:, None], across

    def impurity(self, mask: Mask) -> float:
        """The share of a region that is not of the corners' tone."""
        return cv2.mean((self.distance > RINGING).view(np.uint8), mask.view(np.uint8))[0]


@dataclass(frozen=True, eq=False)
class Edges:
    """An image, prepared once for all the detectors that look in from its edges."""

    tones: Bytes
    """Light and two weakened colour differences, shaped (rows, columns, 3)."""
    outline: Outline | None

    @classmethod
    def of(cls, image: Image) -> "Edges":
        tones = np.asarray(cv2.transform(image, _TO_TONES), np.uint8)
        return cls(tones, _outline(tones))


def colour_of(tone: Array) -> int:
    """Return the position in COLOURS of the word that describes a tone."""
    light, *chroma = map(float, tone)
    if max(abs(value - 128) for value in chroma) > 20 * _CHROMA_WEIGHT:
        return COLOURED
    return BLACK if light < 50 else WHITE if light > 225 else GREY


def distance_from(tone: Array, tones: Bytes) -> Bytes:
    """How far each pixel is from a tone, by the channel that differs most."""
    light, red, blue = cv2.split(cv2.absdiff(tones, np.array([*tone, 0], np.float64)))
    return np.maximum(np.maximum(light, red), blue)


def is_step(outer: Array, inner: Array) -> Bools:
    """Whether the fill ends abruptly between two points. A sky fades, but an artifact stops."""
    return (outer <= RINGING) & (inner >= 1.5 * outer + MIN_STEP)


def _corner_tone(tones: Bytes) -> Array | None:
    """The tone of the most corners that are flat and alike, if two opposite ones are."""
    ends = (np.s_[:_CORNER_SIDE], np.s_[-_CORNER_SIDE:])
    corners = np.array([tones[rows, columns].reshape(-1, 3) for rows in ends for columns in ends])
    middles = np.sort(corners, axis=1)[:, _CORNER_SIDE**2 // 2].astype(np.int64)
    flat = np.abs(corners - middles[:, None]).max(axis=2).mean(axis=1) <= _CORNER_SPREAD
    alike = (
        flat & flat[:, None] & (np.abs(middles - middles[:, None]).max(axis=2) <= _CORNER_SPREAD)
    )
    group = alike[alike.sum(axis=1).argmax()]
    # Two corners side by side are a sky or a floor.
    return (
        np.sort(middles[group], axis=0)[group.sum() // 2] if (group & group[::-1]).any() else None
    )


def _outline(tones: Bytes) -> Outline | None:
    tone = _corner_tone(tones)
    if tone is None:
        return None
    distance = distance_from(tone, tones)
    # The median removes specks of ringing, and leaves straight and round edges in place.
    picture = cv2.medianBlur((distance > _OUTLINE_DISTANCE).view(np.uint8), 5).view(bool)
    if max(picture.any(axis=0).mean(), picture.any(axis=1).mean()) < _MIN_EXTENT:
        return None
    found, upright = [], 0
    for axis, lines in enumerate((np.ascontiguousarray(picture.T), picture)):
        across = np.arange(0, len(lines), 2)
        for backwards in (False, True):
            depth = (lines[::2, ::-1] if backwards else lines[::2]).argmax(axis=1)
            along = lines.shape[1] - depth - 0.5 if backwards else depth - 0.5
            found.append(np.column_stack((across, along) if axis else (along, across))[depth > 0])
            upright += np.bincount(depth, minlength=2)[1:].max()
    half = (np.array(distance.shape) - 1) / 2
    points = np.concatenate(found) - half
    if len(points) < MIN_OUTLINE_POINTS or upright > _MAX_UPRIGHT * len(points):
        return None
    return Outline(tone, distance, points, half)
