"""An image's stored values, before they are brought to 8 bits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import PIL.Image
from PIL.ExifTags import Base as Tag

from bovw_studio.arrays import Array, Bytes
from bovw_studio.datasets.pixels.ranges import Range, Rendering, extent_of

MAX_PIXELS = 120_000_000
MAX_BYTES = 2**30
"""Of all an image's bands together."""

_USUAL_NO_DATA = (-9999, -32768)
_NO_DATA_BEYOND = 1e30


class UnusableError(Exception):
    """A sound file that cannot be used. Its message is the reason, in the user's terms."""


@dataclass(frozen=True, eq=False)
class Raster:
    """An image's values as its file stores them, with what is needed to show them in 8 bits."""

    values: Array
    """Shaped (rows, columns), or (rows, columns, 3). Bytes are shown as they are."""
    alpha: Bytes | None = None
    no_data: float | None = None
    orientation: int = 1
    """As in EXIF."""
    note: str = ""
    """What the user should know of the reading, to follow "there are"."""
    patient: str = ""

    @cached_property
    def extent(self) -> Range | None:
        """Return the range of the values, or None if they are bytes already."""
        is_deep = self.values.dtype != np.uint8
        return extent_of(self._measured, self.values.dtype.kind == "f") if is_deep else None

    def picture(self, rendering: Rendering) -> PIL.Image.Image:
        pixels = self.values
        if self.extent:
            pixels = rendering.range_for(self.extent).to_bytes(self._measured)
        picture = PIL.Image.fromarray(pixels)
        if self.alpha is not None:
            picture.putalpha(PIL.Image.fromarray(self.alpha))
        picture.getexif()[Tag.Orientation] = self.orientation
        return picture

    @cached_property
    def _measured(self) -> Array:
        """Return the values as floats, with NaN where there is no data."""
        values = self.values.astype(np.result_type(self.values, np.float32))
        fills = _USUAL_NO_DATA if self.no_data is None else (self.no_data,)
        is_vast = np.isfinite(values) & (np.abs(values) > _NO_DATA_BEYOND)
        values[np.isin(values, fills) | is_vast] = np.nan
        return values


def check_size(rows: int, columns: int, bytes_per_pixel: int = 1) -> None:
    """Refuse an image that is past the limit on pixels or on bytes, before it is decoded."""
    if rows * columns > MAX_PIXELS:
        raise PIL.Image.DecompressionBombError
    if rows * columns * bytes_per_pixel > MAX_BYTES:
        raise UnusableError("larger than the limit of 1 GB of values; scale it down")
