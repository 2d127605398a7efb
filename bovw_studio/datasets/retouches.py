"""Changes that a repair makes to an image as it is read. The file stays as it is."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from bovw_studio.arrays import Array, Image, require
from bovw_studio.datasets.decoding import scale_down
from bovw_studio.datasets.pixels.raster import MAX_PIXELS
from bovw_studio.datasets.regions import Region
from bovw_studio.work.workers import slices

HIDDEN_GREY = 128
"""What a region is painted with, where it is hidden on pixels."""
SUBJECT_ZOOM = 3
"""An image is decoded this much larger where only its subject is kept, which may be small."""
SUBJECT_MARGIN = 1 / 8, 3
"""A share of its longer side, and pixels for resizing's reach: a blind baseline's rim is empty."""
_REFERENCE_SIDE = 320
"""Lengths here are pixels of an image this large, and grow with the image."""
_INPAINTING_SIDE = 640
"""Inpainting is slow and invents no detail, so it need not run on more pixels."""
_MOST_REFLECTIONS = 64
"""A border that is wider than its picture needs several."""
_PIXELS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Crop:
    """Keep a box, given in shares of each side.

    It is stretched back to the image's shape, or a new size would give the category away.
    """

    tag: ClassVar[str] = "crop"

    top: float
    bottom: float
    left: float
    right: float

    def __post_init__(self) -> None:
        require(0 <= self.top < self.bottom <= 1 and 0 <= self.left < self.right <= 1, "crop")

    def apply(self, image: Image) -> Image:
        rows, columns, _ = image.shape
        kept = image[_span(self.top, self.bottom, rows), _span(self.left, self.right, columns)]
        return _image(cv2.resize(kept, (columns, rows), interpolation=cv2.INTER_CUBIC))

    def apply_to_values(self, values: Array) -> Array:
        """By nearest neighbours, so that each value is one that was measured."""
        rows, columns = values.shape[:2]
        kept = values[_span(self.top, self.bottom, rows), _span(self.left, self.right, columns)]
        return _nearest(kept, rows, columns)


@dataclass(frozen=True)
class Mirror:
    """Fill a border with the picture's reflection, as reflection padding does.

    The picture keeps its pixels and its scale, and the fill has the picture's own texture. A crop
    would leave a softer image, and paint a smooth patch, and either would give the category away.
    """

    tag: ClassVar[str] = "mirror"
    corners: tuple[tuple[float, float], ...]
    """The picture's convex outline, clockwise on screen, as shares of the width and the height."""

    def __post_init__(self) -> None:
        require(len({*self.corners}) == len(self.corners) >= 3, "outline")

    def apply(self, image: Image) -> Image:
        return _image(self.apply_to_values(image))

    def apply_to_values(self, values: Array) -> Array:
        """Each pixel of the border gets a value that the picture has, so any depth will do."""
        rows, columns = values.shape[:2]
        corners = np.array(self.corners) * (columns, rows)
        outward = (np.roll(corners, -1, axis=0) - corners)[:, ::-1] * (1, -1)
        outward /= np.linalg.norm(outward, axis=1, keepdims=True)
        offsets = (outward * corners).sum(axis=1)

        filled = values.copy()
        for band in slices(rows, max(1, _PIXELS_AT_ONCE // columns)):
            down, across = (each.ravel() for each in np.mgrid[band, :columns])
            source = np.column_stack([across, down]) + 0.5
            for _ in range(_MOST_REFLECTIONS):
                beyond = source @ outward.T - offsets
                if not (outside := beyond.max(axis=1) > 0).any():
                    break
                down, across, beyond = down[outside], across[outside], beyond[outside]
                step = beyond.max(axis=1, keepdims=True) * outward[beyond.argmax(axis=1)]
                source = source[outside] - 2 * step
                x, y = source.astype(np.int64).clip(0, (columns - 1, rows - 1)).T
                filled[down, across] = values[y, x]
        return filled


@dataclass(frozen=True)
class PaintOver:
    """Fill a region from the pixels round it."""

    tag: ClassVar[str] = "paint_over"

    region: Region

    def apply(self, image: Image) -> Image:
        small = scale_down(image, _INPAINTING_SIDE)
        covered = self.region.mask(*small.shape[:2]).astype(np.uint8)
        painted = cv2.inpaint(small, covered, 3, cv2.INPAINT_TELEA)
        # Inpainting leaves creases along the mask's middle, which would repeat like an overlay.
        smooth = cv2.resize(Soften().apply(_image(painted)), image.shape[1::-1])
        return np.where(self.region.mask(*image.shape[:2])[..., None], smooth, image)


@dataclass(frozen=True)
class KeepSubject:
    """Paint all else grey, and enlarge the subject to a square of the image's longer side."""

    tag: ClassVar[str] = "keep_subject"

    region: Region

    def __post_init__(self) -> None:
        require(self.region.area, "subject")

    def apply(self, image: Image) -> Image:
        mask, side = self.region.mask(*image.shape[:2]), max(image.shape[:2])
        left, top, columns, rows = cv2.boundingRect(mask.astype(np.uint8))
        alone = np.where(mask[..., None], image, np.uint8(HIDDEN_GREY))
        share, pixels = SUBJECT_MARGIN
        margin = int(share * max(rows, columns)) + pixels
        spare = max(rows, columns) + 2 * margin - np.array([rows, columns])
        widths = [*zip(spare // 2, spare - spare // 2, strict=True), (0, 0)]
        subject = alone[top : top + rows, left : left + columns]
        return Stretch(side, side).apply(np.pad(subject, widths, constant_values=HIDDEN_GREY))


@dataclass(frozen=True)
class Desaturate:
    """Turn an image grey, and keep its three channels."""

    tag: ClassVar[str] = "desaturate"

    def apply(self, image: Image) -> Image:
        return _image(cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))


@dataclass(frozen=True)
class Stretch:
    """Resize an image to a given size, whatever its shape."""

    tag: ClassVar[str] = "stretch"

    rows: int
    columns: int

    def __post_init__(self) -> None:
        require(min(self.rows, self.columns) > 0 and self.rows * self.columns <= MAX_PIXELS, "size")

    def apply(self, image: Image) -> Image:
        shrinking = self.rows * self.columns < image.size // 3
        method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
        return _image(cv2.resize(image, (self.columns, self.rows), interpolation=method))

    def within(self, max_side: int) -> "Stretch":
        scale = min(1, max_side / max(self.rows, self.columns))
        return Stretch(max(1, round(self.rows * scale)), max(1, round(self.columns * scale)))


@dataclass(frozen=True)
class Expose:
    """Bend the tones by the gamma that brings the mean brightness nearest to `level`."""

    tag: ClassVar[str] = "expose"

    level: float

    def apply(self, image: Image) -> Image:
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        shares = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel() / grey.size
        curves = np.linspace(0, 1, 256) ** np.geomspace(1 / 8, 8, 65)[:, None]
        curve = curves[np.abs(curves @ shares - self.level).argmin()]
        return _image(cv2.LUT(image, np.rint(255 * curve).astype(np.uint8)))


@dataclass(frozen=True)
class Soften:
    """Blur an image, in proportion to its size."""

    tag: ClassVar[str] = "soften"

    def apply(self, image: Image) -> Image:
        return _image(cv2.GaussianBlur(image, (0, 0), 1.5 * max(image.shape) / _REFERENCE_SIDE))


@dataclass(frozen=True)
class Recompress:
    """Pass an image through JPEG at a given quality."""

    tag: ClassVar[str] = "recompress"

    quality: int

    def __post_init__(self) -> None:
        require(0 < self.quality <= 100, "quality")

    def apply(self, image: Image) -> Image:
        options = [cv2.IMWRITE_JPEG_QUALITY, self.quality]
        _, data = cv2.imencode(".jpg", image[..., ::-1], options)
        return _image(np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))[..., ::-1])


Retouch = (
    Crop | Mirror | PaintOver | KeepSubject | Desaturate | Stretch | Expose | Soften | Recompress
)


def retouched(image: Image, retouches: tuple[Retouch, ...], max_side: int | None) -> Image:
    """Apply retouches in order. None of them enlarges the image beyond `max_side`."""
    for retouch in retouches:
        if isinstance(retouch, Stretch) and max_side:
            retouch = retouch.within(max_side)
        image = retouch.apply(image)
    return image


def _nearest(values: Array, rows: int, columns: int) -> Array:
    down = (2 * np.arange(rows) + 1) * values.shape[0] // (2 * rows)
    across = (2 * np.arange(columns) + 1) * values.shape[1] // (2 * columns)
    return values[np.ix_(down, across)]


def _span(start: float, stop: float, length: int) -> slice:
    first = min(int(np.ceil(start * length)), length - 1)
    return slice(first, max(first + 1, int(stop * length)))


def _image(array: Array) -> Image:
    return np.ascontiguousarray(array, np.uint8)
