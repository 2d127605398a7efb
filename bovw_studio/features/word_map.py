"""The word at each grid point of an image. Histograms, pyramids and heat-maps derive from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from bovw_studio.arrays import Array, Bools, Doubles, Floats, Ints, Mask
from bovw_studio.features.grid import PatchGrid
from bovw_studio.features.view import Encoded

PYRAMID_LEVELS = (1, 2, 4)
PYRAMID_CELLS = sum(side * side for side in PYRAMID_LEVELS)


@dataclass(frozen=True, eq=False)
class WordMap(Encoded):
    """The visual word of each patch of one image."""

    words: Array
    """(layers, grid rows, grid columns). A hidden or absent patch holds `vocabulary_size`."""
    vocabulary_size: int
    image_shape: tuple[int, ...]
    grid: PatchGrid

    @property
    def mask_shape(self) -> tuple[int, ...]:
        return self.image_shape

    @property
    def present(self) -> Bools:
        return self.words != self.vocabulary_size

    def counts(self) -> Ints:
        """How often each word occurs."""
        return np.bincount(self.words.ravel(), minlength=self.vocabulary_size + 1)[:-1]

    def pyramid_counts(self) -> Ints:
        """Count words in the image, its quarters and sixteenths, as (PYRAMID_CELLS, words)."""
        bins = self.vocabulary_size + 1
        slots = self.pyramid_cells()[-1] * bins + self.words
        counts = np.bincount(slots.ravel(), minlength=PYRAMID_CELLS * bins).reshape(-1, bins)
        counts[1:5] = counts[5:].reshape(2, 2, 2, 2, bins).sum(axis=(1, 3)).reshape(4, bins)
        counts[0] = counts[1:5].sum(axis=0)
        return counts[:, :-1]

    def pyramid_cells(self) -> Ints:
        """Return the cell that holds each grid point, as (levels, grid rows, grid columns)."""
        return _pyramid_cells(*self.words.shape[1:])

    def without(self, hidden: Bools) -> Self:
        words = self.words.copy()
        words[hidden] = self.vocabulary_size
        return replace(self, words=words)

    def touching(self, mask: Mask) -> Bools:
        return self.grid.touching(mask)

    def lookup(self, per_word: Array) -> Doubles:
        """Give each patch the value of its word, and 0 where it has no word."""
        return np.append(per_word, 0.0)[self.words]

    def spread(self, values: Doubles) -> Floats:
        return self.paint(values / self.grid.areas(self.image_shape))

    def paint(self, values: Doubles) -> Floats:
        """Add each patch's value to every pixel that supports it. `values` is shaped as `words`."""
        return self.grid.paint(values, self.image_shape)


@lru_cache(256)
def _pyramid_cells(rows: int, columns: int) -> Ints:
    sides = np.array(PYRAMID_LEVELS)[:, None, None]
    first_cells = np.cumsum(sides**2, axis=0) - sides**2
    cell_rows = np.arange(rows)[:, None] * sides // rows
    return first_cells + cell_rows * sides + np.arange(columns) * sides // columns


def histograms(counts: Array) -> Floats:
    """Normalise word counts to sum to 1 along the last axis."""
    totals = np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return counts.astype(np.float32) / totals.astype(np.float32)


def pyramid_vectors(word_maps: Sequence[WordMap]) -> Floats:
    """Return the cube roots of each spatial pyramid's counts, at unit length.

    Roots keep one word that fills a sky from drowning the rest. Cube roots do so a little better
    than square roots.
    """
    roots = np.empty((len(word_maps), PYRAMID_CELLS, word_maps[0].vocabulary_size), np.float32)
    for row, word_map in zip(roots, word_maps, strict=True):
        row[:] = word_map.pyramid_counts()
    vectors = np.cbrt(roots, out=roots).reshape(len(roots), -1)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(min=1)[:, None]
    return vectors
