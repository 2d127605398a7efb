"""A set of cluster centres, and the exact search for the nearest one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw_studio.arrays import Bytes, Floats, Ints, require
from bovw_studio.work.kernels import kernel
from bovw_studio.work.lanes import WIDTH, least, load, minimum, splat
from bovw_studio.work.workers import slices

_BLOCK = 512
"""Descriptors at a time: their floats and their distances stay in the processor's cache."""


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

    def nearest(self, points: Floats) -> Ints:
        """The nearest word to each embedded descriptor: the least ‖c‖²/2 − x·c."""
        columns, half_squares, numbers = self._search
        words = np.empty(len(points), np.int64)
        _smallest_gaps(points @ columns, half_squares, numbers, words)
        return words

    @cached_property
    def _search(self) -> tuple[Floats, Floats, Floats]:
        """The centres as columns, padded to whole registers with words that never win."""
        padding = -len(self) % WIDTH
        columns = np.ascontiguousarray(np.pad(self.centres, ((0, padding), (0, 0))).T)
        half_squares = np.square(columns).sum(axis=0) / 2
        half_squares[len(self) :] = np.inf
        return columns, half_squares, np.arange(len(half_squares), dtype=np.float32)


def embed(descriptors: Bytes, projection: Floats | None) -> Floats:
    """Descriptors as points of the space in which words are found."""
    if projection is None:
        return descriptors.astype(np.float32)
    return root_sift(descriptors) @ projection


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
def _smallest_gaps(products: Floats, half_squares: Floats, numbers: Floats, words: Ints) -> None:
    width = products.shape[1]
    for row in range(len(products)):
        lowest = splat(np.inf)
        for at in range(0, width, WIDTH):
            lowest = minimum(load(half_squares, at) - load(products, row * width + at), lowest)
        lowest = splat(least(lowest))
        # Any excess over the minimum, magnified, lifts a word's number out of range: no branches.
        winner = splat(width - 1)
        for at in range(0, width, WIDTH):
            excess = load(half_squares, at) - load(products, row * width + at) - lowest
            winner = minimum(excess * splat(1e30) + load(numbers, at), winner)
        words[row] = int(least(winner))
