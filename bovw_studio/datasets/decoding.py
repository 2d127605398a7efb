"""The one decoder, for training, thumbnails and dropped files alike."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from PIL.ExifTags import Base as Tag

from bovw_studio.arrays import Bytes, Image
from bovw_studio.datasets.deep_pixels import decode_deep_colour, float_tiff_size, to_bytes
from bovw_studio.datasets.formats import FORMAT_NAMES, FORMATS
from bovw_studio.errors import ImageError

MAX_PIXELS = 120_000_000

_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"
_SIDEWAYS = (5, 6, 7, 8)

PIL.Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# Pillow warns of odd metadata without naming the file, and the pixels are still good.
warnings.filterwarnings("ignore", module=r"PIL\.", category=UserWarning)
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)


def decode_image(path: Path, max_side: int | None = None) -> Image:
    """The upright picture in a file, with neither side longer than `max_side`."""
    with reading_from(str(path)), path.open("rb") as file:
        return decode_file(file, str(path), max_side)


def decode_bytes(data: bytes, name: str, max_side: int | None = None) -> Image:
    """Like `decode_image`, for a file's content. Errors call it `name`."""
    return decode_file(io.BytesIO(data), name, max_side)


def decode_file(file: BinaryIO, name: str, max_side: int | None = None) -> Image:
    """Like `decode_image`, for an open file."""
    with _opened(file, name) as picture:
        shape = _fitted(picture.height, picture.width, max_side)
        # A JPEG can be decoded at 1/2, 1/4 or 1/8. Twice the target leaves enough to average.
        picture.draft(None, (2 * shape[1], 2 * shape[0]))
        picture.load()
        orientation = _orientation(picture)
        if orientation != 1:
            with suppress(Exception):  # It turns the pixels, then may fail to rewrite odd tags.
                PIL.ImageOps.exif_transpose(picture, in_place=True)
        pixels = _resized(_pixels(picture), shape[::-1] if orientation in _SIDEWAYS else shape)
    if pixels.ndim == 2:
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), np.uint8)
    return np.require(pixels, requirements=["C", "W"])


def measure_file(file: BinaryIO, name: str) -> tuple[int, int]:
    """The upright (rows, columns), from the cheapest decoding that still finds damage."""
    with _opened(file, name) as picture:
        columns, rows = picture.size
        picture.draft("L", (1, 1))
        picture.load()
        return (columns, rows) if _orientation(picture) in _SIDEWAYS else (rows, columns)


def scale_down(image: Image, max_side: int | None) -> Image:
    """Area-average so that neither side exceeds `max_side`. A smaller image is returned as is."""
    return _resized(image, _fitted(image.shape[0], image.shape[1], max_side))


@contextmanager
def reading_from(name: str) -> Iterator[None]:
    """Word a failure to read as a message about this image."""
    try:
        yield
    except FileNotFoundError as error:
        raise ImageError(name, "the file is missing") from error
    except OSError as error:
        raise ImageError(name, f"cannot be read: {error.strerror or error}") from error


@contextmanager
def _opened(file: BinaryIO, name: str) -> Iterator[PIL.Image.Image]:
    """Read the header, and word whatever goes wrong with it or with the pixels."""
    if not file.read(1):
        raise ImageError(name, "the file is empty")
    try:
        yield _open(file)
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning) as error:
        raise ImageError(name, _TOO_LARGE) from error
    except PIL.UnidentifiedImageError as error:
        raise ImageError(name, f"not a readable {FORMAT_NAMES} image") from error
    except MemoryError:
        raise
    except Exception as error:  # Each decoder has its own exceptions for damage.
        raise ImageError(name, "the file is truncated or damaged") from error


def _open(file: BinaryIO) -> PIL.Image.Image:
    try:
        picture = PIL.Image.open(file, formats=FORMATS)
    except PIL.UnidentifiedImageError:
        if not (size := float_tiff_size(file)):
            raise
        _check_size(*size)
        return decode_deep_colour(file)
    _check_size(*picture.size)
    if picture.format in ("PNG", "TIFF") and "RGB;16" in str(picture.tile[0].args):
        # Pillow keeps only each channel's top byte, which 10 or 12 bits leave nearly empty.
        return picture if np.asarray(picture).max() >= 64 else decode_deep_colour(file)
    return picture


def _check_size(columns: int, rows: int) -> None:
    if columns * rows > MAX_PIXELS:
        raise PIL.Image.DecompressionBombError


def _orientation(picture: PIL.Image.Image) -> object:
    """The EXIF orientation of a loaded picture. Loading has already turned a TIFF or a HEIF."""
    try:
        return picture.getexif().get(Tag.Orientation, 1)
    except Exception:  # Damaged metadata spoils no pixels.
        return 1


def _pixels(picture: PIL.Image.Image) -> Bytes:
    """Grey or RGB bytes, with transparency laid on white."""
    if picture.mode.startswith(("I", "F")):
        values = np.asarray(picture)
        pixels = to_bytes(values)
        if "transparency" in picture.info:
            pixels[values == picture.info["transparency"]] = 255
        return pixels
    if picture.has_transparency_data:
        layer = picture.convert("RGBA")
        picture = PIL.Image.new("RGB", layer.size, "white")
        picture.paste(layer, mask=layer)
    return np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGB"))


def _fitted(rows: int, columns: int, max_side: int | None) -> tuple[int, int]:
    scale = min(1.0, max_side / max(rows, columns)) if max_side else 1.0
    return max(1, round(rows * scale)), max(1, round(columns * scale))


def _resized(pixels: Bytes, shape: tuple[int, int]) -> Bytes:
    if pixels.shape[:2] == shape:
        return pixels
    return np.asarray(cv2.resize(pixels, shape[::-1], interpolation=cv2.INTER_AREA), np.uint8)
