"""Boxes that a dataset's makers drew round its objects, and the paths of boxes taken as images."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

_CROP = re.compile(r"#box\d+$")
_LEAST_INSIDE = 0.5
"""Tools often let a box overhang a little. One that lies mostly outside is of another image."""
_SAME_SHAPE = 0.05


class BadBoxError(Exception):
    """A box that cannot be of its image. The message says why, to follow "it"."""


@dataclass(frozen=True, slots=True)
class Box:
    """One object's label and edges, in the units of the file that it came from."""

    label: str
    number: int
    """Its place among its image's annotations, from 1."""
    left: float
    top: float
    right: float
    bottom: float
    width: float = 0
    height: float = 0
    """Of the image, in those units: 1 where the edges are shares, and 0 where the file does not say."""

    @property
    def edges(self) -> str:
        return " ".join(f"{each:.0f}" for each in (self.left, self.top, self.right, self.bottom))

    def fitted(self, rows: int, columns: int) -> "Box":
        """Return the box in pixels, and cut to an upright image of this shape. Raises BadBoxError."""
        across, down = (columns, rows) if (self.width, self.height) == (1, 1) else (1, 1)
        width, height = across * self.width or columns, down * self.height or rows
        stated, real = math.log(width / height), math.log(columns / rows)
        if abs(stated + real) < _SAME_SHAPE < abs(real):
            raise BadBoxError("was drawn on the image lying on its side")
        left, right = sorted((across * self.left, across * self.right))
        top, bottom = sorted((down * self.top, down * self.bottom))
        if not (area := (right - left) * (bottom - top)) > 0:
            raise BadBoxError("has no area")
        left, top, right, bottom = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
        if not max(right - left, 0) * max(bottom - top, 0) >= _LEAST_INSIDE * area:
            raise BadBoxError("lies outside its image")
        edges = {"left": left, "top": top, "right": right, "bottom": bottom}
        return replace(self, width=width, height=height, **edges)  # type: ignore[arg-type]

    def window(self, rows: int, columns: int) -> tuple[slice, slice]:
        """Return the pixels that a fitted box covers, at any size of its image. There is at least one."""

        def span(start: float, stop: float, length: int) -> slice:
            first = min(round(start * length), length - 1)
            return slice(first, max(first + 1, round(stop * length)))

        down = span(self.top / self.height, self.bottom / self.height, rows)
        return down, span(self.left / self.width, self.right / self.width, columns)


def around(points: Sequence[float]) -> tuple[float, float, float, float]:
    """Return the left, top, right and bottom of a polygon that is given as x, y, x, y and so on."""
    return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])


def crop_path(source: str, number: int) -> str:
    """Return the path by which one box of an image is known."""
    return f"{source}#box{number}"


def source_of(path: str) -> str:
    """Return the image that a box's path is cut from. Any other path is its own source."""
    return _CROP.sub("", path) if "#" in path else path
