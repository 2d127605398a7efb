"""Deep and transparent images as release 1.0.0 read them, faults included, for its saved studies."""

from typing import BinaryIO

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import Base as Tag

from bovw_studio.arrays import Array, Bytes
from bovw_studio.datasets.formats import FORMATS
from bovw_studio.datasets.pixels.ranges import customary_white
from bovw_studio.datasets.pixels.raster import check_size
from bovw_studio.datasets.pixels.transparency import laid_on

_FLOATS = 3


def open_picture(file: BinaryIO) -> PIL.Image.Image:
    try:
        picture = PIL.Image.open(file, formats=FORMATS)
    except PIL.UnidentifiedImageError:
        if not (size := _float_tiff_size(file)):
            raise
        check_size(*size)
        return _deep_colour(file)
    check_size(*picture.size)
    if picture.format in ("PNG", "TIFF") and "RGB;16" in str(picture.tile[0].args):
        return picture if np.asarray(picture).max() >= 64 else _deep_colour(file)
    return picture


def flattened(picture: PIL.Image.Image) -> PIL.Image.Image:
    """With 8 bits, and no transparency."""
    if picture.mode.startswith(("I", "F")):
        values = np.asarray(picture)
        pixels = _to_bytes(values)
        if "transparency" in picture.info:
            pixels[values == picture.info["transparency"]] = 255
        return PIL.Image.fromarray(pixels)
    return laid_on(picture, "white") if picture.has_transparency_data else picture


def _to_bytes(values: Array) -> Bytes:
    scaled = values.astype(np.float32)
    finite = np.isfinite(scaled)
    black = float(scaled.min(where=finite, initial=0))
    white = float(scaled.max(where=finite, initial=black))
    if black == 0 and white > 0:
        white = customary_white(white)
    np.clip(scaled, black, white, out=scaled)
    scaled -= black
    scaled /= white - black or 1
    return np.rint(np.nan_to_num(scaled, copy=False) * 255).astype(np.uint8)


def _float_tiff_size(file: BinaryIO) -> tuple[int, int] | None:
    tags = PIL.Image.Exif()
    try:
        file.seek(0)
        tags.load_from_fp(file)
        is_float = _FLOATS in np.atleast_1d(tags[Tag.SampleFormat])
        return (tags[Tag.ImageWidth], tags[Tag.ImageLength]) if is_float else None
    except Exception:  # Any other file fails in a way of its own.
        return None


def _deep_colour(file: BinaryIO) -> PIL.Image.Image:
    file.seek(0)
    values = cv2.imdecode(np.frombuffer(file.read(), "u1"), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    if values is None:
        raise ValueError("OpenCV cannot decode the file")
    return PIL.Image.fromarray(_to_bytes(values[..., ::-1]))
