"""How an image becomes a model's input, and the shapes of input that a graph allows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
import PIL.Image

from bovw_studio.arrays import Array, Image, require
from bovw_studio.datasets.decoding import resized

Scale = Literal["unit", "imagenet", "signed", "bytes", "caffe", "own"]
Resampling = Literal["nearest", "lanczos", "bilinear", "bicubic", "box", "hamming"]
"""In the order of Pillow's numbers for them."""
Normal = tuple[tuple[float, ...], tuple[float, ...]]
"""The mean and the deviation of red, green and blue, on the scale of 0 to 255."""
Channels = Literal["rgb", "bgr", "grey"]
Fit = Literal["squeeze", "crop"]
Layout = Literal["NCHW", "NHWC", "NHW", "CHW", "HWC", "flat", "flat planes"]

SCALES: dict[Scale, str] = {
    "unit": "[0, 1]",
    "imagenet": "ImageNet's mean and deviation",
    "signed": "[−1, 1]",
    "bytes": "[0, 255]",
    "caffe": "[0, 255] less ImageNet's mean",
}
MAX_SIDE = 2_048
MAX_BATCH = 1_024
MIN_CROP_SHARE = 0.25

_LONGEST_STRIP = 20_000
_MEANS_AND_DEVIATIONS = {
    "unit": (0, 255),
    "imagenet": ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
    "signed": (127.5, 127.5),
    "bytes": (0, 1),
    "caffe": ((123.68, 116.779, 103.939), 1),
}


@dataclass(frozen=True)
class Shape:
    """One reading of a model's input axes as a batch of images."""

    layout: Layout
    rows: int
    columns: int
    is_grey: bool
    batch: int = 1


@dataclass(frozen=True)
class InputSpec:
    """How images are resized, scaled and laid out to become a model's input tensor."""

    shape: Shape
    scale: Scale
    channels: Channels
    fit: Fit
    normal: Normal | None = None
    """Of the scale "own"."""
    crop_share: float = 1.0
    """The image is first resized to the input's size over this, and its centre is then cut out."""
    resampling: Resampling | None = None
    """Pillow's filter, where the model's maker names one."""
    output: str = ""
    """The graph's output that holds the scores. Empty in a project of 1.1.0, for the likeliest."""

    def __post_init__(self) -> None:
        sides = self.shape.rows, self.shape.columns
        require(0 < min(sides) <= max(sides) <= MAX_SIDE and 0 < self.batch <= MAX_BATCH, "input")
        require(MIN_CROP_SHARE <= self.crop_share <= 1, "crop")
        require((self.scale == "own") == bool(self.normal), "scale")
        require(
            not self.normal or (set(map(len, self.normal)) == {3} and all(self.normal[1])), "scale"
        )

    @property
    def batch(self) -> int:
        return self.shape.batch

    @property
    def choices(self) -> dict[str, str]:
        size = f"{self.shape.columns} × {self.shape.rows}"
        chosen: dict[str, str] = {"scale": self.scale, "channels": self.channels, "fit": self.fit}
        for name, values in zip(("mean", "std"), self.normal or (), strict=False):
            chosen[name] = ", ".join(f"{value / 255:.3g}" for value in values)
        crop = {"crop_share": f"{self.crop_share:.3g}"} if self.crop_share < 1 else {}
        return {**chosen, **crop, "size": size, "layout": self.shape.layout}

    def window(self, rows: int, columns: int) -> tuple[slice, slice]:
        """The part of an image that the model sees."""
        whole, wanted = self._before_crop(rows, columns), (self.shape.rows, self.shape.columns)
        down, across = (
            max(1, round(own * part / full))
            for own, part, full in zip((rows, columns), wanted, whole, strict=True)
        )
        top, left = (rows - down) // 2, (columns - across) // 2
        return slice(top, top + down), slice(left, left + across)

    def fitted(self, image: Image) -> Image:
        rows, columns = self.shape.rows, self.shape.columns
        down, across = map(int, self._before_crop(*image.shape[:2]))
        if not self.resampling or max(down, across) > _LONGEST_STRIP:
            return resized(image[self.window(*image.shape[:2])], rows, columns)
        # Resized and then cropped, and rounded in the same way, as torchvision does it.
        method = PIL.Image.Resampling[self.resampling.upper()]
        whole = np.asarray(PIL.Image.fromarray(image).resize((across, down), method))
        top, left = round((down - rows) / 2), round((across - columns) / 2)
        return whole[top : top + rows, left : left + columns]

    def _before_crop(self, rows: int, columns: int) -> tuple[float, float]:
        sides = self.shape.rows, self.shape.columns
        down, across = (math.floor(side / self.crop_share + 1e-6) for side in sides)
        if self.fit == "squeeze":
            return down, across
        return max(down, across * rows / columns), max(across, down * columns / rows)

    def tensor(self, fitted: Sequence[Image]) -> Array:
        """Lay out one batch. Copies of the last image fill up a short one."""
        images = [*fitted, *[fitted[-1]] * (self.batch - len(fitted))]
        normal = self.normal or _MEANS_AND_DEVIATIONS[self.scale]
        mean, deviation = (np.array(each, np.float32) for each in normal)
        if self.channels == "grey":
            greys = np.array([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images])
            pixels = (greys[..., None] - mean.mean()) / deviation.mean()
        else:
            pixels = (np.array(images) - mean) / deviation
            pixels = pixels[..., ::-1] if self.channels == "bgr" else pixels
        planes = pixels.transpose(0, 3, 1, 2)
        if self.shape.layout.startswith("flat"):
            return (pixels if self.shape.layout == "flat" else planes).reshape(self.batch, -1)
        layouts = {"NCHW": planes, "NHWC": pixels, "NHW": planes[:, 0]}
        return (layouts | {"CHW": planes[0], "HWC": pixels[0]})[self.shape.layout]


def scale_of(normal: Normal) -> tuple[Scale, Normal | None]:
    """Return the usual name of a mean and deviation, or else "own" with their values."""
    for name in SCALES:
        pairs = zip(normal, _MEANS_AND_DEVIATIONS[name], strict=True)
        if all(np.allclose(given, np.array(usual), atol=0.01) for given, usual in pairs):
            return name, None
    return "own", normal


def shapes_for(axes: Sequence[int | None], sizes: Sequence[tuple[int, int]]) -> list[Shape]:
    """List each reading of an input's axes as images. Free axes try the (rows, columns) `sizes`."""
    found = _flat_shapes(axes, sizes) if len(axes) == 2 else _grid_shapes(axes, sizes)
    return [
        shape
        for shape in dict.fromkeys(found)
        if max(shape.rows, shape.columns) <= MAX_SIDE and shape.batch <= MAX_BATCH
    ]


def _grid_shapes(axes: Sequence[int | None], sizes: Sequence[tuple[int, int]]) -> Iterator[Shape]:
    layouts: tuple[Layout, ...] = ("NCHW", "NHWC", "NHW", "CHW", "HWC")
    for layout in layouts:
        if len(layout) != len(axes):
            continue
        given = dict(zip(layout, axes, strict=True))
        depth = given.get("C", 1)
        if depth not in (1, 3, None) or min(given[side] or 4 for side in "HW") < 4:
            continue
        for rows, columns in sizes:
            for is_grey in (False, True) if depth is None else (depth == 1,):
                batch = given.get("N") or 1
                yield Shape(layout, given["H"] or rows, given["W"] or columns, is_grey, batch)


def _flat_shapes(axes: Sequence[int | None], sizes: Sequence[tuple[int, int]]) -> Iterator[Shape]:
    batch, length = axes
    readings: tuple[tuple[Layout, int], ...] = (("flat", 1), ("flat", 3), ("flat planes", 3))
    for layout, depth in readings:
        side = math.isqrt((length or 0) // depth)
        for rows, columns in [*sizes, (side, side)]:
            if rows > 1 and length in (None, rows * columns * depth):
                yield Shape(layout, rows, columns, depth == 1, batch or 1)
