"""The one decoder, for training, thumbnails and dropped files alike."""

import io
import math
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
from PIL.ImageFile import ImageFile

from bovw_studio.arrays import Array, Bytes, Image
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
        return _decode(file, str(path), max_side)


def decode_bytes(data: bytes, name: str, max_side: int | None = None) -> Image:
    """Like `decode_image`, for a file's content. Errors call it `name`."""
    return _decode(io.BytesIO(data), name, max_side)


def measure_bytes(data: bytes, name: str) -> tuple[int, int]:
    """The upright (rows, columns), from the cheapest decoding that still finds damage."""
    with _opened(io.BytesIO(data), name) as picture:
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
def _opened(file: BinaryIO, name: str) -> Iterator[ImageFile]:
    """Read the header, and word whatever goes wrong with it or with the pixels."""
    if not file.read(1):
        raise ImageError(name, "the file is empty")
    try:
        picture = PIL.Image.open(file, formats=FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise PIL.Image.DecompressionBombError
        yield picture
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning) as error:
        raise ImageError(name, _TOO_LARGE) from error
    except PIL.UnidentifiedImageError as error:
        raise ImageError(name, f"not a readable {FORMAT_NAMES} image") from error
    except MemoryError:
        raise
    except Exception as error:  # Each decoder has its own exceptions for damage.
        raise ImageError(name, "the file is truncated or damaged") from error


def _decode(file: BinaryIO, name: str, max_side: int | None) -> Image:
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
    return np.require(pixels, requirements="CW")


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
        pixels = _to_bytes(values)
        if "transparency" in picture.info:
            pixels[values == picture.info["transparency"]] = 255
        return pixels
    if picture.has_transparency_data:
        layer = picture.convert("RGBA")
        picture = PIL.Image.new("RGB", layer.size, "white")
        picture.paste(layer, mask=layer)
    return np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGB"))


def _to_bytes(values: Array) -> Bytes:
    """Scale deep values from the range that they use, which is rarely all that the file allows.

    White is the next power of four: 1 for floats, or the top of 8, 10, 12, 14 or 16 bits. So images
    from one camera mostly share a scale, which stretching each to its own extremes would lose.
    """
    scaled = values.astype(np.float32)
    finite = np.isfinite(scaled)
    black, white = (float(extreme(scaled, where=finite, initial=0)) for extreme in (np.min, np.max))
    if black == 0 and white > 0:
        power = 4.0 ** math.ceil(math.log2(white) / 2)
        white = max(white, power - 1) if power > 1 else power
    np.clip(scaled, black, white, out=scaled)
    scaled -= black
    scaled /= white - black or 1
    return np.rint(np.nan_to_num(scaled, copy=False) * 255).astype(np.uint8)


def _fitted(rows: int, columns: int, max_side: int | None) -> tuple[int, int]:
    scale = min(1.0, max_side / max(rows, columns)) if max_side else 1.0
    return max(1, round(rows * scale)), max(1, round(columns * scale))


def _resized(pixels: Bytes, shape: tuple[int, int]) -> Bytes:
    if pixels.shape[:2] == shape:
        return pixels
    return np.asarray(cv2.resize(pixels, shape[::-1], interpolation=cv2.INTER_AREA), np.uint8)
