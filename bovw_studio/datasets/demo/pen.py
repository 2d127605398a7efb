"""Drawing shapes on a canvas, in whatever units and position suit the thing being drawn."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Array, Image
from bovw_studio.datasets.demo.colours import INK, Colour, darker
from bovw_studio.datasets.demo.shapes import Shape, mirrored, turn

_FRACTION_BITS = 4
_LINE_WIDTH = 0.022
_TOWARDS_LIGHT = -0.06 - 0.07j


@dataclass(frozen=True, eq=False)
class Pen:
    """A canvas with local coordinates. Edges are hard, since shrinking it later smooths them faster."""

    canvas: Image
    origin: complex = 0
    unit: complex = 1
    """Where a step of 1 along x leads, in pixels: the scale and the tilt in one number."""
    mirror: bool = False

    def at(self, place: complex, size: float, tilt: float = 0, mirror: bool = False) -> "Pen":
        """A pen with its origin at `place`, a unit `size` long, and `tilt` degrees of turn."""
        if self.mirror:
            place, tilt = -place.conjugate(), -tilt
        unit = self.unit * size * turn(tilt)
        return Pen(self.canvas, self.origin + self.unit * place, unit, self.mirror != mirror)

    def fill(self, shape: Shape, colour: Colour) -> None:
        cv2.fillPoly(self.canvas, [self._vertices(shape)], colour, shift=_FRACTION_BITS)

    def fill_apart(self, shapes: Sequence[Shape] | Shape, colour: Colour) -> None:
        """Fill many shapes with as many points each, in one go. Where two overlap is a hole."""
        if len(shapes):
            outlines = list(self._vertices(np.asarray(shapes)))
            cv2.fillPoly(self.canvas, outlines, colour, shift=_FRACTION_BITS)

    def stroke(
        self,
        shape: Shape,
        colour: Colour = INK,
        width: float = _LINE_WIDTH,
        *,
        closed: bool = False,
    ) -> None:
        pixels = max(1, round(width * abs(self.unit)))
        vertices = self._vertices(shape)
        cv2.polylines(self.canvas, [vertices], closed, colour, pixels, shift=_FRACTION_BITS)

    def outlined(self, shape: Shape, colour: Colour) -> None:
        self.fill(shape, colour)
        self.stroke(shape, closed=True)

    def glaze(self, shape: Shape, colour: Colour, opacity: float) -> None:
        """Fill so that what lies beneath shows through."""
        region, vertices = self._region(shape)
        if region.size:
            painted = region.copy()
            cv2.fillPoly(painted, [vertices], colour, shift=_FRACTION_BITS)
            region[:] = cv2.addWeighted(painted, opacity, region, 1 - opacity, 0)

    @contextmanager
    def inside(self, shape: Shape) -> Iterator["Pen"]:
        """Yield a pen whose marks show only within the shape."""
        region, vertices = self._region(shape)
        if not region.size:
            yield Pen(np.zeros((1, 1, 3), np.uint8))
            return
        corner = (self._vertices(shape)[0] - vertices[0]) >> _FRACTION_BITS
        painted = region.copy()
        yield Pen(painted, self.origin - complex(*corner), self.unit, self.mirror)
        mask = np.zeros(region.shape[:2], np.uint8)
        cv2.fillPoly(mask, [vertices], (1,), shift=_FRACTION_BITS)
        cv2.copyTo(painted, mask, region)

    @contextmanager
    def decorated(self, shape: Shape, colour: Colour) -> Iterator["Pen"]:
        """Draw a solid, yielding a pen for the pattern that goes under its shading and outline."""
        with self.inside(shape) as surface:
            surface.fill(shape, colour)
            yield surface
            # Filled together, the shape and its shifted copy leave only the rim between them.
            rim = np.r_[shape, shape[0], shape + _TOWARDS_LIGHT, shape[0] + _TOWARDS_LIGHT]
            surface.glaze(rim, INK, 0.2)
        self.stroke(shape, closed=True)

    def solid(self, shape: Shape, colour: Colour) -> None:
        """An outlined shape, in shadow along the side that faces away from the light."""
        with self.inside(shape) as surface:
            surface.fill(shape, darker(colour))
            surface.fill(shape + _TOWARDS_LIGHT, colour)
        self.stroke(shape, closed=True)

    def _vertices(self, shape: Shape) -> Array:
        """OpenCV's fixed-point (x, y) pairs."""
        pixels = (mirrored(shape) if self.mirror else shape) * self.unit + self.origin
        pairs = (pixels * 2**_FRACTION_BITS).view(np.float64).reshape(*shape.shape, 2)
        return pairs.astype(np.int32)

    def _region(self, shape: Shape) -> tuple[Image, Array]:
        """The part of the canvas that the shape covers, and the shape's vertices within it."""
        vertices = self._vertices(shape)
        x, y, width, height = cv2.boundingRect(vertices >> _FRACTION_BITS)
        left, top, right, bottom = (max(0, edge) for edge in (x, y, x + width + 1, y + height + 1))
        corner = np.array([left, top], np.int32) << _FRACTION_BITS
        return self.canvas[top:bottom, left:right], vertices - corner
