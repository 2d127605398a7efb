"""Raw pixels as features: every image scaled to one small square."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Self

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bools, Bytes, Doubles, Floats, Image, Mask, require
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.extractor import Colour, Extractor, FeatureSettings, Reads, Workload
from bovw_studio.features.glyphs import TINY_SIDE, GlyphStyle, learn_glyph_style
from bovw_studio.features.view import Encoded
from bovw_studio.storage.keys import content_key
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, in_chunks

READING = "Reading pixels"
MAX_SIDE = 48

_REDRAWN_TOLERANCE = 1.5
"""A redrawn digit never quite has the dataset's strokes. Photos of other things lie further yet."""
_STYLE_SAMPLE = 200
_IMAGES_PER_CHUNK = 256


@dataclass(frozen=True, eq=False)
class PixelMap(Encoded):
    """One image scaled to the square of `Pixels`. The parts that can be hidden are its pixels."""

    values: Bytes
    """(side, side, channels)"""
    blank: int
    """What a hidden pixel shows."""

    @property
    def present(self) -> Bools:
        return (self.values != self.blank).any(axis=-1)

    @property
    def mask_shape(self) -> tuple[int, ...]:
        return self.values.shape[:2]

    def picture(self, image: Image) -> Image:
        return np.broadcast_to(self.values, (*self.mask_shape, 3)).copy()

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
class Pixels(Extractor):
    """Features that are the pixels of an image scaled to `side` × `side`."""

    tag: ClassVar[str] = "pixels"
    reads: ClassVar[tuple[Reads, ...]] = ("pixels",)
    uses: ClassVar[tuple[str, ...]] = ("pixel_side", "smoothing", "colour")
    colour_modes: ClassVar[dict[Colour, str]] = {"words": "Keep colour", "none": "Ignore colour"}

    side: int
    colour: bool
    glyphs: GlyphStyle | None = None
    """Set where the training images are marks on a plain ground, such as digits."""

    def __post_init__(self) -> None:
        require(0 < self.side <= MAX_SIDE, "pixel grid")

    @classmethod
    def learn(
        cls, root: Path, training: Sequence[Entry], settings: FeatureSettings, work: Work
    ) -> Self:
        """Choose the square from a sample: no larger than the images, and grey if they all are."""
        sample = training[:: max(1, len(training) // _STYLE_SAMPLE)]
        largest = max(max(entry.rows, entry.columns) for entry in sample)
        full = cls(min(settings.pixel_side, largest), colour=True)
        squares = _encode(root, full, work.progress, sample).reshape(-1, full.side, full.side, 3)
        if settings.colour != "none" and np.ptp(squares, axis=-1).any():
            return full
        glyphs = learn_glyph_style(squares.mean(axis=-1) / 255) if largest <= TINY_SIDE else None
        return cls(full.side, False, glyphs)

    @classmethod
    def planned_length(cls, settings: FeatureSettings) -> int:
        return settings.pixel_side**2

    @classmethod
    def estimate(cls, workload: Workload, settings: FeatureSettings) -> dict[str, float]:
        return {READING: workload.decoding_nanoseconds}

    @classmethod
    def preview(cls, root: Path, entry: Entry, settings: FeatureSettings) -> Image:
        side = min(settings.pixel_side, max(entry.rows, entry.columns) or MAX_SIDE)
        pixels = cls(side, colour=True)
        return pixels.encode(read_image(root, entry, pixels.max_side)).values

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

    def encode_all(
        self, root: Path, entries: Sequence[Entry], work: Work
    ) -> tuple[Bytes, tuple[()]]:
        def encode() -> Bytes:
            chunks = in_chunks(entries, _IMAGES_PER_CHUNK)
            rows = work.map(READING, partial(_encode, root, self, work.progress), chunks)
            return np.concatenate(list(rows))

        key = content_key(self, ",".join(entry.key for entry in entries))
        return work.cache.fetch(key, Bytes, encode), ()

    def comparable(self, counts: Array) -> Floats:
        return intensities(counts)

    def prepare(self, image: Image) -> Image:
        return self.glyphs.imitate(image, self.side) if self.glyphs else image

    @property
    def tolerance(self) -> float:
        return _REDRAWN_TOLERANCE if self.glyphs else 1

    def as_grid(self, vector: Array) -> Array:
        """Reshape a vector of features to (side, side, channels)."""
        return vector.reshape(self.side, self.side, -1)


def intensities(counts: Array) -> Floats:
    """Scale pixel bytes to float32 values in [0, 1]."""
    return np.divide(counts, np.float32(255), dtype=np.float32)


def _encode(root: Path, pixels: Pixels, progress: Progress, chunk: Sequence[Entry]) -> Bytes:
    vectors = np.empty((len(chunk), len(pixels)), np.uint8)
    for vector, entry in zip(vectors, chunk, strict=True):
        progress.check()
        vector[:] = pixels.encode(read_image(root, entry, pixels.max_side)).counts()
    return vectors
