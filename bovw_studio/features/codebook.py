"""A set of cluster centres, and the search for the nearest one.

The search compares every descriptor with every centre, in 16-bit integers. That is quicker than a
product of floats, and rounds a centre by less than a descriptor's own bytes round it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw_studio.arrays import Array, Bytes, Floats, Ints, require
from bovw_studio.work.kernels import kernel
from bovw_studio.work.lanes import WIDTH, add_products, load, splat, store
from bovw_studio.work.workers import slices

_BLOCK = 512
"""Descriptors at a time: they stay in the processor's cache."""
_TILE_ROWS, _TILE_WORDS = 4, 2 * WIDTH
"""Eight registers hold the sums of a tile, and leave room for its operands."""
_STEPS_PER_BYTE, _STEPS_PER_UNIT = 8, 2**13
"""The finest scales at which no sum can overflow: for bytes, and for vectors of unit length."""


@dataclass(frozen=True, eq=False)
class Codebook:
    centres: Floats
    """(words, dimensions)"""
    projection: Floats | None = None
    """(descriptor length, dimensions): applied after the RootSIFT mapping, where there is one."""

    def __post_init__(self) -> None:
        require(self.centres.ndim == 2 and self.centres.size, "words")
        require(np.isfinite(self.centres).all(), "words")
        if self.projection is not None:
            require(self.projection.shape[1:] == self.centres.shape[1:], "projection")

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def descriptor_length(self) -> int:
        return self.centres.shape[1] if self.projection is None else len(self.projection)

    def assign(self, descriptors: Bytes) -> Ints:
        """The nearest word to each descriptor."""
        words = np.empty(len(descriptors), np.int64)
        for block in slices(len(descriptors), _BLOCK):
            words[block] = self.nearest(embed(descriptors[block], self.projection))
        return words

    def nearest(self, points: Array) -> Ints:
        """The nearest word to each embedded descriptor: the greatest x·c − ‖c‖²/2."""
        words = np.empty(len(points), np.int64)
        _search(self._in_pairs(points, _TILE_ROWS), *self._tiles, words)
        return words

    @cached_property
    def _tiles(self) -> tuple[Array, Array]:
        """The centres as (tile, pair of dimensions, word), and each word's −‖c‖²/2."""
        pairs = self._in_pairs(self.centres, _TILE_WORDS)
        handicaps = (np.square(pairs.view(np.int16), dtype=np.int64).sum(axis=1) // -2).astype(
            np.int32
        )
        handicaps[len(self) :] = np.iinfo(np.int32).min  # Padding never wins.
        tiles = pairs.reshape(-1, _TILE_WORDS, pairs.shape[1]).transpose(0, 2, 1)
        return np.ascontiguousarray(tiles), handicaps

    def _in_pairs(self, points: Array, multiple: int) -> Array:
        """Scaled to int16, two to an int32, and padded with zeros to a multiple of rows."""
        rows, dimensions = points.shape
        whole = np.zeros((rows + -rows % multiple, dimensions + dimensions % 2), np.int16)
        steps = _STEPS_PER_BYTE if self.projection is None else _STEPS_PER_UNIT
        if points.dtype == np.uint8:
            np.multiply(points, np.int16(steps), out=whole[:rows, :dimensions])
        else:
            whole[:rows, :dimensions] = np.rint(points * steps)
        return whole.view(np.int32)


def embed(descriptors: Bytes, projection: Floats | None) -> Array:
    """Descriptors as points of the space in which words are found."""
    return descriptors if projection is None else root_sift(descriptors) @ projection


def root_sift(descriptors: Bytes) -> Floats:
    """Square roots of L1-normalised descriptors (Arandjelović and Zisserman, 2012)."""
    roots = np.empty(descriptors.shape, np.float32)
    _take_roots(descriptors, roots)
    return roots


@kernel
def _take_roots(descriptors: Bytes, roots: Floats) -> None:
    for row in range(len(descriptors)):
        mass = 0
        for column in range(descriptors.shape[1]):
            mass += descriptors[row, column]
        scale = np.float32(1 / max(mass, 1))
        for column in range(descriptors.shape[1]):
            roots[row, column] = np.sqrt(np.float32(descriptors[row, column]) * scale)


@kernel
def _search(points: Array, tiles: Array, handicaps: Array, words: Ints) -> None:
    pairs, width = points.shape[1], len(handicaps)
    merits = np.empty((_TILE_ROWS, width), np.int32)
    for first in range(0, len(points), _TILE_ROWS):
        p, q, r, s = points[first], points[first + 1], points[first + 2], points[first + 3]
        for word in range(0, width, _TILE_WORDS):
            a = c = e = g = load(handicaps, word)
            b = d = f = h = load(handicaps, word + WIDTH)
            for pair in range(pairs):
                at = word * pairs + pair * _TILE_WORDS
                low, high = load(tiles, at), load(tiles, at + WIDTH)
                a, b = add_products(a, splat(p[pair]), low), add_products(b, splat(p[pair]), high)
                c, d = add_products(c, splat(q[pair]), low), add_products(d, splat(q[pair]), high)
                e, f = add_products(e, splat(r[pair]), low), add_products(f, splat(r[pair]), high)
                g, h = add_products(g, splat(s[pair]), low), add_products(h, splat(s[pair]), high)
            for row, (low, high) in enumerate(((a, b), (c, d), (e, f), (g, h))):
                store(merits, row * width + word, low)
                store(merits, row * width + word + WIDTH, high)
        for row in range(min(_TILE_ROWS, len(words) - first)):
            words[first + row] = _first_greatest(merits[row])


@kernel
def _first_greatest(values: Array) -> int:
    """Two passes that vectorise beat one that branches."""
    greatest, first = values[0], np.int32(len(values))
    for at in range(len(values)):
        greatest = max(greatest, values[at])
    for at in range(len(values)):
        first = min(first, np.int32(at if values[at] == greatest else len(values)))
    return int(first)
