"""Handing each file to the reader that keeps all of its values."""

from typing import BinaryIO

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import Base as Tag

from bovw_studio.datasets.formats import FORMATS, scientific_format
from bovw_studio.datasets.pixels.raster import Raster, check_size


def open_image(file: BinaryIO) -> PIL.Image.Image | Raster:
    """Return an everyday picture, not yet decoded, or the stored values of a scientific one."""
    # These libraries are slow to import, and most datasets need neither.
    match scientific_format(file):
        case "DICOM":
            from bovw_studio.datasets.pixels.dicom import read_dicom

            return read_dicom(file)
        case "TIFF":
            from bovw_studio.datasets.pixels.tiff import read_tiff

            if raster := read_tiff(file):
                return raster
    picture = PIL.Image.open(file, formats=FORMATS)
    check_size(*picture.size)
    if picture.format == "PNG" and picture.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B"):
        return _deep_colour(file, picture)
    return _deep_grey(picture) if picture.mode.startswith(("I", "F")) else picture


def orientation_of(picture: PIL.Image.Image) -> int:
    """Return a loaded picture's EXIF orientation. Loading has already turned a TIFF or a HEIF."""
    try:
        return int(picture.getexif().get(Tag.Orientation, 1))
    except Exception:  # Damaged metadata spoils no pixels.
        return 1


def _deep_grey(picture: PIL.Image.Image) -> Raster:
    values, clear = np.asarray(picture), picture.info.get("transparency")
    alpha = None if clear is None else np.where(values == clear, 0, 255).astype(np.uint8)
    return Raster(values, alpha, orientation=orientation_of(picture))


def _deep_colour(file: BinaryIO, picture: PIL.Image.Image) -> Raster:
    """Pillow keeps only each channel's top byte, which 10 or 12 bits leave nearly empty."""
    picture.load()  # It names damage, where OpenCV would print to the terminal.
    file.seek(0)
    values = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise ValueError("OpenCV cannot decode the file")
    alpha = (values[..., 3] // 256).astype(np.uint8) if values.shape[2] == 4 else None
    return Raster(values[..., 2::-1], alpha, orientation=orientation_of(picture))
