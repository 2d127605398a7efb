"""Raw pixels as features: every image scaled to one small square."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bools, Bytes, Doubles, Floats, Image, Mask, require
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.glyphs import TINY_SIDE, GlyphStyle, learn_glyph_style
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, in_chunks

READING = "Reading pixels"
MAX_SIDE = 48

_STYLE_SAMPLE = 200
_IMAGES_PER_CHUNK = 256


@dataclass(frozen=True, eq=False)
class PixelMap:
    """One image's square. It answers the same questions as a word map, with pixels for patches."""

    values: Bytes
    """(side, side, channels)"""
    blank: int
    """What a hidden pixel shows."""

    @property
    def present(self) -> Bools:
        return (self.values != self.blank).any(axis=-1)

    @property
    def image_shape(self) -> tuple[int, int]:
        return len(self.values), len(self.values)

    @property
    def image(self) -> Image:
        return np.broadcast_to(self.values, (*self.image_shape, 3)).copy()

    def counts(self) -> Bytes:
        return self.values.ravel()

    def without(self, hidden: Bools) -> "PixelMap":
        return PixelMap(np.where(hidden[..., None], np.uint8(self.blank), self.values), self.blank)

    def touching(self, mask: Mask) -> Bools:
        side = len(self.values)
        return cv2.resize(mask.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA) > 0

    def spread(self, values: Doubles) -> Floats:
        return values.astype(np.float32)


@dataclass(frozen=True)
class Pixels:
    side: int
    colour: bool
    glyphs: GlyphStyle | None = None
    """Set where the training images are marks on a plain ground, such as digits."""

    def __post_init__(self) -> None:
        require(0 < self.side <= MAX_SIDE, "pixel grid")

    def __len__(self) -> int:
        return self.side**2 * (3 if self.colour else 1)

    @property
    def max_side(self) -> int:
        """Decoding to this size leaves enough detail to find a small mark on a page."""
        return 16 * self.side

    def encode(self, image: Image) -> PixelMap:
        square = cv2.resize(image, (self.side, self.side), interpolation=cv2.INTER_AREA)
        values = square if self.colour else cv2.cvtColor(square, cv2.COLOR_RGB2GRAY)
        blank = 255 * self.glyphs.light_ground if self.glyphs else 128
        return PixelMap(self.as_grid(values), blank)

    def prepare(self, image: Image) -> Image:
        """Make an image from outside the dataset look like those inside, where that is known."""
        return self.glyphs.imitate(image, self.side) if self.glyphs else image

    def as_grid(self, vector: Array) -> Array:
        """(side, side, channels)"""
        return vector.reshape(self.side, self.side, -1)


def intensities(pixels: Array) -> Floats:
    """Bytes as values in [0, 1]."""
    return np.divide(pixels, np.float32(255), dtype=np.float32)


def learn_pixels(
    root: Path, training: Sequence[Entry], side: int, colour: bool, progress: Progress
) -> Pixels:
    """Choose the square from a sample: no larger than the images, and grey if they all are."""
    sample = training[:: max(1, len(training) // _STYLE_SAMPLE)]
    largest = max(max(entry.rows, entry.columns) for entry in sample)
    full = Pixels(min(side, largest), colour=True)
    squares = _encode(root, full, progress, sample).reshape(-1, full.side, full.side, 3)
    if colour and np.ptp(squares, axis=-1).any():
        return full
    glyphs = learn_glyph_style(squares.mean(axis=-1) / 255) if largest <= TINY_SIDE else None
    return Pixels(full.side, False, glyphs)


def extract_pixels(root: Path, entries: Sequence[Entry], pixels: Pixels, work: Work) -> Bytes:
    encode = partial(_encode, root, pixels, work.progress)
    return np.concatenate(list(work.map(READING, encode, in_chunks(entries, _IMAGES_PER_CHUNK))))


def _encode(root: Path, pixels: Pixels, progress: Progress, chunk: Sequence[Entry]) -> Bytes:
    vectors = np.empty((len(chunk), len(pixels)), np.uint8)
    for vector, entry in zip(vectors, chunk, strict=True):
        progress.check()
        vector[:] = pixels.encode(read_image(root, entry, pixels.max_side)).counts()
    return vectors
