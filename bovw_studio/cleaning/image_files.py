"""Writing one image of a cleaned copy."""

from pathlib import Path, PurePosixPath
from typing import Any

import cv2
import numpy as np
import PIL.Image

from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.formats import EXTENSIONS
from bovw_studio.datasets.pixels.ranges import Rendering
from bovw_studio.datasets.reading import header_of, is_array, is_file, read_bytes, read_image

_JPEG = (".jpg", ".jpeg", ".jpe", ".jfif")
_DEEP = (".tif", ".tiff")
_WRITTEN = (*_JPEG, ".png", *_DEEP, ".bmp", ".webp", ".ppm")
_SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg", "DICOM": ".dcm"}


def name_of(root: Path, entry: Entry) -> tuple[str, str]:
    """Its stem and suffix. The suffix changes only where that format cannot be written."""
    path = PurePosixPath(entry.path)
    if is_file(entry) and not entry.retouches:
        return path.stem, path.suffix
    stem, suffix = (
        (path.stem, path.suffix) if path.suffix.lower() in EXTENSIONS else (path.name, "")
    )
    if not is_file(entry) and not is_array(entry.path):
        with header_of(root, entry) as (kind, _):
            suffix = _SUFFIXES.get(kind, f".{kind.lower()}")
        if not entry.retouches:
            return stem, suffix
    usable: tuple[str, ...] = (".png", *_WRITTEN)
    if entry.recompressed_to:
        usable = _JPEG
    elif entry.extent:
        usable = (*_DEEP, ".png") if _fits_16_bits(entry) else _DEEP
    return stem, suffix if suffix.lower() in usable else usable[0]


def write_image(root: Path, entry: Entry, path: Path, quality: int) -> None:
    """With the original's JPEG quality and range, since others would give a repaired image away."""
    if not entry.retouches and (data := read_bytes(root, entry)):
        path.write_bytes(data)
        return
    image = read_image(root, entry)
    if entry.extent and not entry.recompressed_to:
        values = (entry.rendering or Rendering()).range_for(entry.extent).from_bytes(image)
        is_grey = (image == image[..., :1]).all()
        kind = (
            np.float32
            if entry.extent.of_floats
            else np.uint16
            if _fits_16_bits(entry)
            else np.int32
        )
        values = values if entry.extent.of_floats else np.rint(values)
        values = (values[..., 0] if is_grey else values[..., ::-1]).astype(kind)
        # OpenCV's default for floats is lossy.
        options = [cv2.IMWRITE_TIFF_COMPRESSION, cv2.IMWRITE_TIFF_COMPRESSION_ADOBE_DEFLATE]
        path.write_bytes(
            cv2.imencode(path.suffix, values, options if path.suffix.lower() in _DEEP else [])[
                1
            ].tobytes()
        )
        return
    is_lossy = path.suffix.lower() in (*_JPEG, ".webp")
    lossy: dict[str, Any] = {"quality": entry.recompressed_to or quality} if is_lossy else {}
    PIL.Image.fromarray(image).save(path, **lossy)


def _fits_16_bits(entry: Entry) -> bool:
    assert entry.extent
    used = (entry.rendering or Rendering()).range_for(entry.extent)
    return not used.of_floats and used.low >= 0 and used.high < 2**16
