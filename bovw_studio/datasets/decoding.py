"""The one decoder, for training, thumbnails and dropped files alike."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from PIL.JpegImagePlugin import JpegImageFile

from bovw_studio.arrays import Array, Bytes, Image
from bovw_studio.datasets.formats import FORMAT_NAMES
from bovw_studio.datasets.pixels.opening import open_image, orientation_of
from bovw_studio.datasets.pixels.ranges import Range, Rendering
from bovw_studio.datasets.pixels.raster import MAX_PIXELS, Raster, UnusableError
from bovw_studio.errors import DamagedImageError, DatasetError, ImageError

_NEARLY_WHITE = 230
_LEAST_CLEAR = 0.05
_BLANK_WITHIN = 2
_FEW_TONES, _FLAT_SHARE = 8, 0.85
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"
_SIDEWAYS = (5, 6, 7, 8)

PIL.Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# Pillow warns of odd metadata without naming the file, and the pixels are still good.
warnings.filterwarnings("ignore", module=r"PIL\.", category=UserWarning)
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)


@dataclass(frozen=True, slots=True)
class ImageFacts:
    """What one reading tells of an image."""

    rows: int
    columns: int
    look: Literal["blank", "flat", "varied"]
    """A flat image has only a few tones, as a mask does."""
    extent: Range | None = None
    note: str = ""
    patient: str = ""


def decode_image(
    path: Path, max_side: int | None = None, rendering: Rendering | None = None
) -> Image:
    """The upright picture in a file, with neither side longer than `max_side`.

    Without a study's `rendering`, a deep image is scaled by itself.
    """
    with reading_from(str(path)), path.open("rb") as file:
        return decode_file(file, str(path), max_side, rendering)


def decode_file(
    file: BinaryIO, name: str, max_side: int | None = None, rendering: Rendering | None = None
) -> Image:
    """Like `decode_image`, for an open file."""
    with _naming_faults(file, name):
        picture = open_image(file)
        if isinstance(picture, Raster):
            picture = picture.picture(rendering or Rendering())
        shape = _fitted(picture.height, picture.width, max_side)
        # A JPEG can be decoded at 1/2, 1/4 or 1/8. Twice the target leaves enough to average.
        # A HEIF's draft is its thumbnail, which is another picture.
        if isinstance(picture, JpegImageFile):
            picture.draft(None, (2 * shape[1], 2 * shape[0]))
        picture.load()
        orientation = orientation_of(picture)
        if orientation != 1:
            with suppress(Exception):  # It turns the pixels, then may fail to rewrite odd tags.
                PIL.ImageOps.exif_transpose(picture, in_place=True)
        pixels = _pixels(picture)
        return _as_rgb(_resized(pixels, shape[::-1] if orientation in _SIDEWAYS else shape))


def decode_array(values: Array, max_side: int | None, rendering: Rendering | None) -> Image:
    """Like `decode_image`, for grey or RGB values of any depth."""
    if values.dtype != np.uint8:
        values = np.asarray(Raster(values).picture(rendering or Rendering()))
    return scale_down(_as_rgb(values), max_side)


def examine_file(file: BinaryIO, name: str) -> ImageFacts:
    """From the cheapest decoding that still finds damage. The shape is the upright one."""
    with _naming_faults(file, name):
        opened = open_image(file)
        picture = opened.picture(Rendering()) if isinstance(opened, Raster) else opened
        columns, rows = picture.size
        if is_draft := isinstance(picture, JpegImageFile):
            picture.draft("L", (1, 1))
        look = _look(_pixels(picture))
        if look == "blank" and is_draft:  # Colour or fine detail may be all that it has.
            look = _look(_pixels(PIL.Image.open(file, formats=["JPEG"])))
        shape = (columns, rows) if orientation_of(picture) in _SIDEWAYS else (rows, columns)
    if isinstance(opened, Raster):
        return ImageFacts(*shape, look, opened.extent, opened.note, opened.patient)
    return ImageFacts(*shape, look)


def examine_array(values: Array) -> ImageFacts:
    """Return the size and the range of an image that is held as an array, and if it is blank."""
    is_blank = (values == values[0, 0]).all()
    extent = None if values.dtype == np.uint8 else Raster(values).extent
    return ImageFacts(values.shape[0], values.shape[1], "blank" if is_blank else "varied", extent)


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
    except DatasetError as error:  # Of the pack that holds it.
        raise ImageError(name, str(error).rstrip(".")) from error


@contextmanager
def _naming_faults(file: BinaryIO, name: str) -> Iterator[None]:
    """Word whatever goes wrong with the header or the pixels."""
    if not file.read(1):
        raise DamagedImageError(name, "the file is empty")
    try:
        yield
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning) as error:
        raise ImageError(name, _TOO_LARGE) from error
    except PIL.UnidentifiedImageError as error:
        raise DamagedImageError(name, f"not a readable {FORMAT_NAMES} image") from error
    except UnusableError as error:
        raise ImageError(name, str(error)) from error
    except MemoryError as error:  # A damaged header may ask for any amount.
        raise ImageError(name, "reading it takes more memory than there is") from error
    except Exception as error:  # Each decoder has its own exceptions for damage.
        raise DamagedImageError(name, "the file is truncated or damaged") from error


def _pixels(picture: PIL.Image.Image) -> Bytes:
    """Grey or RGB bytes."""
    if picture.has_transparency_data:
        picture = laid_on(picture, visible_ground(picture))
    return np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGB"))


def _as_rgb(pixels: Bytes) -> Image:
    if pixels.ndim == 2:
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), np.uint8)
    return np.require(pixels, requirements=["C", "W"])


def _look(pixels: Bytes) -> Literal["blank", "flat", "varied"]:
    counts = cv2.calcHist([pixels], [0], None, [256], [0, 256]).ravel()
    if np.sort(counts)[-_FEW_TONES:].sum() < _FLAT_SHARE * counts.sum():
        return "varied"
    is_blank = np.ptp(pixels, axis=(0, 1)).max() <= _BLANK_WITHIN
    return "blank" if is_blank else "flat"


def _fitted(rows: int, columns: int, max_side: int | None) -> tuple[int, int]:
    scale = min(1.0, max_side / max(rows, columns)) if max_side else 1.0
    return max(1, round(rows * scale)), max(1, round(columns * scale))


def _resized(pixels: Bytes, shape: tuple[int, int]) -> Bytes:
    if pixels.shape[:2] == shape:
        return pixels
    return np.asarray(cv2.resize(pixels, shape[::-1], interpolation=cv2.INTER_AREA), np.uint8)


def resized(image: Image, rows: int, columns: int) -> Image:
    """Resize an image, by area averaging where it shrinks and bicubically otherwise."""
    shrinks = image.shape[0] >= rows and image.shape[1] >= columns
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, (columns, rows), interpolation=method), np.uint8)


def laid_on(picture: PIL.Image.Image, colour: str) -> PIL.Image.Image:
    """Composite a transparent picture over a plain colour, and return it as RGB."""
    layer = picture.convert("RGBA")
    ground = PIL.Image.new("RGB", layer.size, colour)
    ground.paste(layer, mask=layer)
    return ground


def visible_ground(picture: PIL.Image.Image) -> str:
    """Return "white", or "black" if the shape's outline would vanish on white."""
    layer = np.asarray(picture.convert("RGBA"))
    alpha = layer[..., 3]
    is_solid = alpha > alpha.max() // 2
    outline = is_solid > cv2.erode(is_solid.view(np.uint8), np.ones((5, 5), np.uint8))
    if is_solid.mean() > 1 - _LEAST_CLEAR or not outline.any():
        return "white"
    is_light = layer[outline, :3].min(axis=1) >= _NEARLY_WHITE
    # A photo that was cut out loosely has a white outline too, and plenty inside it.
    is_light_inside = layer[is_solid, :3].min(axis=1) >= _NEARLY_WHITE
    return "black" if is_light.mean() > 0.8 and is_light_inside.mean() > 0.5 else "white"
