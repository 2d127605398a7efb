"""Outlines to draw. A point is the complex number x + yj, with y pointing down as in SVG.

Adding a number moves a shape, and multiplying by one scales and turns it.
"""

import re
from functools import cache
from typing import Any, TypeAlias

import numpy as np

Shape: TypeAlias = np.ndarray[Any, np.dtype[np.complex128]]

_CIRCLE = np.exp(2j * np.pi * np.arange(36) / 36).astype(np.complex128)
_ALONG_CURVE = np.linspace(0, 1, 11)[1:]


@cache
def path(text: str) -> Shape:
    """Trace an SVG path of absolute M, L, Q and C commands, with points written as "x,y"."""
    points: list[complex] = []
    for command, arguments in re.findall(r"([MLQC])([^MLQC]+)", text):
        given = [complex(*map(float, pair.split(","))) for pair in arguments.split()]
        points.extend(given if command in "ML" else _bezier([points[-1], *given]))
    shape = np.array(points, np.complex128)
    shape.flags.writeable = False  # Every caller shares it.
    return shape


def _bezier(controls: list[complex]) -> Shape:
    """De Casteljau's construction, at every step along the curve at once."""
    rows = np.array(controls, np.complex128)[:, None]
    while len(rows) > 1:
        rows = rows[:-1] + (rows[1:] - rows[:-1]) * _ALONG_CURVE
    return rows[0]


def disc(centre: complex, radius: float) -> Shape:
    """Return the outline of a circle."""
    return centre + radius * _CIRCLE


def oval(centre: complex, half_width: float, half_height: float) -> Shape:
    """Return the outline of an ellipse whose axes lie along x and y."""
    return centre + half_width * _CIRCLE.real + 1j * half_height * _CIRCLE.imag


def box(left: float, top: float, width: float, height: float) -> Shape:
    """Return the four corners of an upright rectangle."""
    return complex(left, top) + np.array([0, width, complex(width, height), 1j * height])


def segment(start: complex, end: complex) -> Shape:
    """Return a straight line, to be stroked."""
    return np.array([start, end], np.complex128)


def star(centre: complex, radius: float, tips: int = 5, waist: float = 0.5) -> Shape:
    """Return a star that points up. `waist` is its inner radius, as a share of the outer."""
    corners = np.arange(2 * tips)
    reach = np.where(corners % 2, waist * radius, radius)
    return centre - 1j * reach * np.exp(1j * np.pi * corners / tips)


def mirrored(shape: Shape) -> Shape:
    """Reflect a shape in the y axis."""
    return -shape.conj()


def turn(degrees: float) -> complex:
    """Return the factor that turns a shape clockwise."""
    return complex(np.exp(1j * np.radians(degrees)))
