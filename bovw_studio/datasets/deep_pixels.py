"""Images of more than 8 bits, which Pillow would clip to white, crush to black or not open."""

import math
from typing import BinaryIO

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import Base as Tag

from bovw_studio.arrays import Array, Bytes

_FLOATS = 3


def to_bytes(values: Array) -> Bytes:
    """Scale values from the range that they use, which is rarely all that the file allows.

    White is the next power of four: 1 for floats, or the top of 8, 10, 12, 14 or 16 bits. So images
    from one camera mostly share a scale, which stretching each to its own extremes would lose.
    """
    scaled = values.astype(np.float32)
    finite = np.isfinite(scaled)
    black = float(scaled.min(where=finite, initial=0))
    white = float(scaled.max(where=finite, initial=black))
    if black == 0 and white > 0:
        power = 4.0 ** math.ceil(math.log2(white) / 2)
        white = max(white, power - 1) if power > 1 else power
    np.clip(scaled, black, white, out=scaled)
    scaled -= black
    scaled /= white - black or 1
    return np.rint(np.nan_to_num(scaled, copy=False) * 255).astype(np.uint8)


def float_tiff_size(file: BinaryIO) -> tuple[int, int] | None:
    """The (columns, rows) in the header, if this is a TIFF of floats."""
    tags = PIL.Image.Exif()
    try:
        file.seek(0)
        tags.load_from_fp(file)
        is_float = _FLOATS in np.atleast_1d(tags[Tag.SampleFormat])
        return (tags[Tag.ImageWidth], tags[Tag.ImageLength]) if is_float else None
    except Exception:  # Any other file fails in a way of its own.
        return None


def decode_deep_colour(file: BinaryIO) -> PIL.Image.Image:
    """The upright picture, through OpenCV, which keeps every bit of each channel."""
    file.seek(0)
    values = cv2.imdecode(np.frombuffer(file.read(), "u1"), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    if values is None:
        raise ValueError("OpenCV cannot decode the file")
    return PIL.Image.fromarray(to_bytes(values[..., ::-1]))
