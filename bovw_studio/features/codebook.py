"""A set of cluster centres, and the search for the nearest one.

The search compares every descriptor with every centre, in 16-bit integers. That is quicker than a
product of floats, and rounds a centre by less than a descriptor's own bytes round it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw_studio.arrays import Array, Bytes, Floats, Ints, require
from bovw_studio.work.kernels import kernel
from bovw_studio.work.simd import WIDTH, add_products, load, splat, store
from bovw_studio.work.workers import slices

_BLOCK = 1_024
"""Descriptors that are projected at a time: they stay in the processor's cache."""
_TILE_ROWS, _TILE_WORDS = 4, 2 * WIDTH
"""Eight registers hold the sums of a tile, and leave room for its operands."""
_STEPS_PER_BYTE, _STEPS_PER_UNIT = 8, 2**13
"""The finest scales at which no sum can overflow: for bytes, and for vectors of unit length."""


@dataclass(frozen=True, eq=False)
class Codebook:
    """The cluster centres of a vocabulary, in the space where descriptors are compared."""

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
        if self.projection is None:
            return self.nearest(descriptors)
        words = np.empty(len(descriptors), np.int64)
        for block in slices(len(descriptors), _BLOCK):
            words[block] = self.nearest(embed(descriptors[block], self.projection))
        return words

    def nearest(self, points: Array) -> Ints:
        """The nearest word to each embedded descriptor: the greatest x·c − ‖c‖²/2."""
        tiles, biases = self._tiles
        words = np.empty(len(points), np.int64)
        whole = np.zeros((_TILE_ROWS, 2 * tiles.shape[1]), np.int16)
        _search(points, self._steps, whole, whole.view(np.int32), tiles, biases, words)
        return words

    @property
    def _steps(self) -> np.float32:
        return np.float32(_STEPS_PER_BYTE if self.projection is None else _STEPS_PER_UNIT)

    @cached_property
    def _tiles(self) -> tuple[Array, Array]:
        """The centres as (tile, pair of dimensions, word), and each word's −‖c‖²/2."""
        words, dimensions = self.centres.shape
        padding = (0, -words % _TILE_WORDS), (0, dimensions % 2)
        whole = np.pad(np.rint(self.centres * self._steps), padding).astype(np.int16, order="C")
        biases = (np.square(whole, dtype=np.int64).sum(axis=1) // -2).astype(np.int32)
        biases[words:] = np.iinfo(np.int32).min  # Padding never wins.
        tiles = whole.view(np.int32).reshape(len(whole) // _TILE_WORDS, _TILE_WORDS, -1)
        return np.ascontiguousarray(tiles.transpose(0, 2, 1)), biases


def embed(descriptors: Bytes, projection: Floats | None) -> Array:
    """Map descriptors to the space of the words: by RootSIFT and a projection, if there is one."""
    return descriptors if projection is None else root_sift(descriptors) @ projection


def root_sift(descriptors: Bytes) -> Floats:
    """Take square roots of L1-normalised descriptors (Arandjelović and Zisserman, 2012)."""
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
def _search(
    points: Array,
    steps: np.float32,
    whole: Array,
    paired: Array,
    tiles: Array,
    biases: Array,
    words: Ints,
) -> None:
    """`whole` is room for a few points as int16, and `paired` is the same memory as int32."""
    pairs, width = paired.shape[1], len(biases)
    scores = np.empty((_TILE_ROWS, width), np.int32)
    p, q, r, s = paired[0], paired[1], paired[2], paired[3]
    for first in range(0, len(points), _TILE_ROWS):
        rows = min(_TILE_ROWS, len(points) - first)
        for row in range(rows):
            _round(points[first + row], steps, whole[row])
        for word in range(0, width, _TILE_WORDS):
            a = c = e = g = load(biases, word)
            b = d = f = h = load(biases, word + WIDTH)
            for pair in range(pairs):
                at = word * pairs + pair * _TILE_WORDS
                low, high = load(tiles, at), load(tiles, at + WIDTH)
                a, b = add_products(a, splat(p[pair]), low), add_products(b, splat(p[pair]), high)
                c, d = add_products(c, splat(q[pair]), low), add_products(d, splat(q[pair]), high)
                e, f = add_products(e, splat(r[pair]), low), add_products(f, splat(r[pair]), high)
                g, h = add_products(g, splat(s[pair]), low), add_products(h, splat(s[pair]), high)
            for row, (low, high) in enumerate(((a, b), (c, d), (e, f), (g, h))):
                store(scores, row * width + word, low)
                store(scores, row * width + word + WIDTH, high)
        for row in range(rows):
            words[first + row] = _argmax(scores[row])


@kernel
def _round(point: Array, steps: np.float32, whole: Array) -> None:
    for at in range(len(point)):
        whole[at] = np.int32(np.rint(np.float32(point[at]) * steps))


@kernel
def _argmax(values: Array) -> int:
    """Two passes that vectorise beat one that branches."""
    greatest, first = values[0], np.int32(len(values))
    for at in range(len(values)):
        greatest = max(greatest, values[at])
    for at in range(len(values)):
        first = min(first, np.int32(at if values[at] == greatest else len(values)))
    return int(first)
