"""Writing one image of a cleaned copy."""

import io
from dataclasses import replace
from functools import reduce
from pathlib import Path, PurePosixPath
from typing import Any

import cv2
import numpy as np
import PIL.Image

from bovw_studio.arrays import Array, Image
from bovw_studio.datasets import reading
from bovw_studio.datasets.boxes import source_of
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.formats import EXTENSIONS
from bovw_studio.datasets.pixels.opening import open_image, orientation_of
from bovw_studio.datasets.pixels.ranges import Rendering
from bovw_studio.datasets.pixels.raster import Raster
from bovw_studio.datasets.retouches import Crop, Mirror, PaintOver
from bovw_studio.errors import OutputError

_JPEG = (".jpg", ".jpeg", ".jpe", ".jfif")
_DEEP = (".tif", ".tiff")
_WITH_ALPHA = (".png", ".webp", *_DEEP)
_WITH_FRAMES = ("GIF", "PNG", "TIFF", "WEBP")
_WRITTEN = (*_JPEG, ".png", *_DEEP, ".bmp", ".webp", ".ppm")
_SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg", "DICOM": ".dcm"}


def name_of(root: Path, entry: Entry) -> tuple[str, str]:
    """Its stem and suffix. The suffix changes only where that format cannot be written."""
    path = PurePosixPath(entry.path)
    if reading.is_file(entry) and not entry.retouches:
        return path.stem, path.suffix
    if entry.crop:
        return f"{PurePosixPath(source_of(entry.path)).stem}-{entry.crop.number}", ".png"
    stem, suffix = (
        (path.stem, path.suffix) if path.suffix.lower() in EXTENSIONS else (path.name, "")
    )
    if not reading.is_file(entry) and not reading.is_array(entry.path):
        with reading.header_of(root, entry) as (kind, _):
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
    """With the original's JPEG quality, depth and transparency.

    Raises OutputError for a file that holds more than a repair could keep.
    """
    if entry.crop:
        PIL.Image.fromarray(reading.read_image(root, entry)).save(path)
        return
    if not entry.retouches and (data := reading.read_bytes(root, entry)):
        path.write_bytes(data)
        return
    stored = _stored_values(root, entry)
    is_deep = entry.extent and not entry.recompressed_to
    is_local = all(isinstance(step, Crop | Mirror | PaintOver) for step in entry.retouches)
    if is_deep and is_local:
        _write_deep(_retouched_values(root, entry, stored), path)
        return
    image = reading.read_image(root, entry)
    image = image[..., 0] if stored.ndim == 2 else image
    if is_deep:
        _write_deep(_deepened(entry, image), path)
        return
    picture = PIL.Image.fromarray(image)
    if is_local and stored.shape[2:] == (4,) and path.suffix.lower() in _WITH_ALPHA:
        moves = [step for step in entry.retouches if isinstance(step, Crop | Mirror)]
        alpha = reduce(lambda plane, move: move.apply_to_values(plane), moves, stored[..., 3])
        picture.putalpha(PIL.Image.fromarray(alpha))
    is_lossy = path.suffix.lower() in (*_JPEG, ".webp")
    lossy: dict[str, Any] = {"quality": entry.recompressed_to or quality} if is_lossy else {}
    picture.save(path, **lossy)


def _stored_values(root: Path, entry: Entry) -> Array:
    """Upright, and grey, RGB or RGBA. Raises OutputError where the file holds more than that."""
    if (data := reading.read_bytes(root, entry)) is None:
        return np.asarray(reading.read_packed(root, entry.path))
    picture = open_image(io.BytesIO(data))
    if isinstance(picture, Raster):
        more = picture.note or (
            "deep values with transparency" if picture.alpha is not None and picture.extent else ""
        )
        if not more and picture.extent:
            return _upright(picture.values, picture.orientation)
        picture = picture.picture(Rendering())
    else:
        is_series = picture.format in _WITH_FRAMES and getattr(picture, "n_frames", 1) > 1
        more = "several frames" if is_series else ""
    if more:
        raise OutputError(
            f"{entry.path} has {more.partition(',')[0]}, and a repair would keep only what the study "
            "saw. Write the copy without repairing pixels: choose only the duplicates, or --edits-only."
        )
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
    return _upright(np.asarray(picture.convert(mode)), orientation_of(picture))


def _upright(values: Array, orientation: int) -> Array:
    """`orientation` is as in EXIF."""
    turns = {3: 2, 4: 2, 5: -1, 6: -1, 7: 1, 8: 1}.get(orientation, 0)
    turned = np.rot90(values, turns)
    return turned[:, ::-1] if orientation in (2, 4, 5, 7) else turned


def _retouched_values(root: Path, entry: Entry, values: Array) -> Array:
    """Only what is painted over passes through 8 bits."""
    for done, step in enumerate(entry.retouches, 1):
        if isinstance(step, Crop | Mirror):
            values = step.apply_to_values(values)
        elif isinstance(step, PaintOver):
            so_far = replace(entry, retouches=entry.retouches[:done])
            painted, mask = (
                _deepened(entry, reading.read_image(root, so_far)),
                step.region.mask(*values.shape[:2]),
            )
            values = values.copy()
            values[mask] = painted[mask, 0] if values.ndim == 2 else painted[mask]
    return values


def _deepened(entry: Entry, image: Image) -> Array:
    assert entry.extent
    values = (entry.rendering or Rendering()).range_for(entry.extent).from_bytes(image)
    if entry.extent.of_floats:
        return values.astype(np.float32)
    return np.rint(values).astype(np.uint16 if _fits_16_bits(entry) else np.int32)


def _write_deep(values: Array, path: Path) -> None:
    if path.suffix.lower() in _DEEP:
        import tifffile  # It is slow to import.

        colours = "minisblack" if values.ndim == 2 else "rgb"
        tifffile.imwrite(path, values, photometric=colours, compression="zlib", metadata=None)
    else:
        levels = values.clip(0, 2**16 - 1).astype(np.uint16)
        path.write_bytes(
            cv2.imencode(".png", levels if levels.ndim == 2 else levels[..., ::-1])[1].tobytes()
        )


def _fits_16_bits(entry: Entry) -> bool:
    assert entry.extent
    used = (entry.rendering or Rendering()).range_for(entry.extent)
    return not used.of_floats and used.low >= 0 and used.high < 2**16
