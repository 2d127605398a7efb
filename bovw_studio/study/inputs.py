"""What each kind of classifier is fed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw_studio.arrays import Array, Floats, Ints
from bovw_studio.features.pixels import PixelMap, Pixels, intensities
from bovw_studio.features.vocabulary import Vocabulary
from bovw_studio.features.word_map import PYRAMID_CELLS, WordMap, histograms, pyramid_vectors
from bovw_studio.models.catalogue import Reads

Features = Vocabulary | Pixels

Encoded = WordMap | PixelMap
"""An image as `Features.encode` gives it."""


def dimensions(reads: Reads, features: Features) -> int:
    return len(features) * (PYRAMID_CELLS if reads == "pyramid" else 1)


def vector_of(reads: Reads, encoded: Encoded) -> Floats:
    if isinstance(encoded, PixelMap):
        return intensities(encoded.counts())
    return pyramid_vectors([encoded])[0] if reads == "pyramid" else histograms(encoded.counts())


@dataclass(frozen=True, eq=False)
class Inputs:
    """Every image of a study, encoded."""

    features: Features
    counts: Array
    """(images, words) word counts, or (images, pixels) bytes."""
    word_maps: tuple[WordMap, ...] = ()

    @staticmethod
    def of_words(vocabulary: Vocabulary, word_maps: Sequence[WordMap]) -> "Inputs":
        counts = np.empty((len(word_maps), len(vocabulary)), np.uint32)
        for row, word_map in zip(counts, word_maps, strict=True):
            row[:] = word_map.counts()
        return Inputs(vocabulary, counts, tuple(word_maps))

    @cached_property
    def examples(self) -> Floats:
        return examples_of(self.features, self.counts)

    def vectors(self, reads: Reads, rows: Ints) -> Floats:
        if reads == "pixels":
            return intensities(self.counts[rows])
        if reads == "histogram":
            return self.examples[rows]
        return pyramid_vectors([self.word_maps[row] for row in rows])


def examples_of(features: Features, counts: Array) -> Floats:
    """The rows that kernel and neighbour scorers refer to. No scorer of pixels needs any."""
    return histograms(counts if isinstance(features, Vocabulary) else counts[:0])
