"""The demo's paint box. Every category dips into the same one, so colour gives little away."""

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

from numpy.random import Generator

T = TypeVar("T")

Colour: TypeAlias = tuple[float, ...]
"""Red, green and blue, from 0 to 255."""


def colours(codes: str) -> tuple[Colour, ...]:
    """Parse hexadecimal RGB codes that are separated by spaces."""
    return tuple(tuple(bytes.fromhex(code)) for code in codes.split())


INK, WHITE, CREAM, GLASS, STEEL = colours("33294d ffffff fff5e1 b5e6f7 9aa5bd")
GOLD, FLAME, WOOD, LEAF, WATER = colours("ffd04d ff7a3d 96603f 4fb068 4ba0e4")
BRIGHTS = colours("ef4f55 ff8a3d ffc53d 6cc551 1fb8a6 3d9df2 5f6fe8 a468e0 f56fa8")


def pick(rng: Generator, options: Sequence[T]) -> T:
    """Return one of the options at random. Unlike `rng.choice`, this makes no array of them."""
    return options[int(rng.integers(len(options)))]


def two_brights(rng: Generator) -> tuple[Colour, Colour]:
    """Return two bright colours that are not neighbours on the colour wheel."""
    first = rng.integers(len(BRIGHTS))
    second = (first + rng.integers(2, len(BRIGHTS) - 1)) % len(BRIGHTS)
    return BRIGHTS[first], BRIGHTS[second]


def mix(colour: Colour, other: Colour, share: float) -> Colour:
    """Return the colour that lies this share of the way to the other."""
    return tuple([own + share * (new - own) for own, new in zip(colour, other, strict=True)])


def darker(colour: Colour, share: float = 0.2) -> Colour:
    """Mix a colour with the ink of the outlines."""
    return mix(colour, INK, share)


def lighter(colour: Colour, share: float = 0.4) -> Colour:
    """Mix a colour with white."""
    return mix(colour, WHITE, share)
