"""Which values of a deep image, one of more than 8 bits, become black and white."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Array, Bytes

OUTLYING_PIXELS = 0.001
OUTLYING_IMAGES = 0.02

# The share of a customary range, such as 0 to 4,095, that values must span for it to be used.
# One image may be dim. A whole dataset that is dim is better stretched.
_SPAN_OF_AN_IMAGE = 0.2
_SPAN_OF_A_DATASET = 0.75


@dataclass(frozen=True, slots=True)
class Range:
    """The values of a deep image that are shown as black and as white."""

    low: float
    high: float
    of_floats: bool
    """Floats and integers in one dataset are never in the same unit."""

    def to_bytes(self, values: Array) -> Bytes:
        """NaN, which stands for no data, is black."""
        scaled = np.clip(values, self.low, self.high) - self.low
        scaled *= 255 / (self.high - self.low or 1)
        return np.rint(np.nan_to_num(scaled, copy=False)).astype(np.uint8)

    def from_bytes(self, pixels: Bytes) -> Array:
        return self.low + pixels * ((self.high - self.low) / 255)


@dataclass(frozen=True, slots=True)
class Rendering:
    """How files become pixels."""

    ranges: tuple[Range, ...] = ()

    @staticmethod
    def learned_from(extents: Iterable[Range | None]) -> "Rendering":
        """One range for all the images, so that a darker one stays darker."""
        deep, ranges = list(filter(None, extents)), []
        for of_floats in sorted({each.of_floats for each in deep}):
            lows, highs = np.array([(e.low, e.high) for e in deep if e.of_floats == of_floats]).T
            spared = int(OUTLYING_IMAGES * len(lows) + 0.9) if len(lows) > 4 else 0
            whole = Range(float(np.sort(lows)[spared]), float(np.sort(highs)[~spared]), of_floats)
            ranges.append(_customary(whole, _SPAN_OF_A_DATASET))
        return Rendering(tuple(ranges))

    def range_for(self, extent: Range) -> Range:
        """The dataset's range or, where it has none for such values, the image's own."""
        shared = (each for each in self.ranges if each.of_floats == extent.of_floats)
        return next(shared, None) or _customary(extent, _SPAN_OF_AN_IMAGE)


def extent_of(values: Array, of_floats: bool) -> Range:
    """The range of one image's values, without its hot and dead pixels."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return Range(0, 0, of_floats)
    spared = math.ceil(OUTLYING_PIXELS * finite.size) if finite.size >= 100 else 0
    finite.partition([spared, finite.size - 1 - spared])
    low, high = finite[spared], finite[~spared]
    if low == high:  # A few stars on an even sky are the picture.
        low, high = finite.min(), finite.max()
    return Range(float(low), float(high), of_floats)


def customary_white(highest: float) -> float:
    """The next power of four: 1 for floats, or the top of 8, 10, 12, 14 or 16 bits."""
    power = 4.0 ** math.ceil(math.log2(highest) / 2)
    return max(highest, power - 1) if power > 1 else power


def _customary(extent: Range, least_span: float) -> Range:
    if extent.low < 0 or extent.high <= 0:
        return extent
    white = customary_white(extent.high)
    fits = extent.high - extent.low >= least_span * white or extent.low == extent.high
    return Range(0, white, extent.of_floats) if fits else extent
