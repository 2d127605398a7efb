"""The vectors that each kind of classifier takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self, cast

import numpy as np

from bovw_studio.arrays import Array, Floats, Ints
from bovw_studio.features.dinov2.shapes import EMBEDDING
from bovw_studio.features.encoded_dataset import EncodedDataset
from bovw_studio.features.extractor import Extractor, Reads
from bovw_studio.features.pixels import intensities
from bovw_studio.features.view import Encoded
from bovw_studio.features.word_map import PYRAMID_CELLS, WordMap, histograms, pyramid_vectors


class Embedded(Protocol):
    """An encoded image that carries the network's embedding of it."""

    @property
    def embedding(self) -> Array: ...


_OF_COUNTS = {"histogram": histograms, "pixels": intensities}


def dimensions(reads: Reads, features: Extractor) -> int:
    """Return the length of this kind of vector under these features."""
    if reads == "embedding":
        return EMBEDDING
    return len(features) * (PYRAMID_CELLS if reads == "pyramid" else 1)


def vectors_of(reads: Reads, images: Sequence[Encoded]) -> Floats:
    """Return (images, dimensions) vectors, of a kind that the images' extractor offers."""
    if reads == "embedding":
        return np.array([each.embedding for each in cast(Sequence[Embedded], images)], np.float32)
    if reads == "pyramid":
        return pyramid_vectors(cast(Sequence[WordMap], images))
    return _OF_COUNTS[reads](np.array([image.counts() for image in images]))


@dataclass(frozen=True, eq=False)
class Inputs(EncodedDataset):
    """Every image of a study, as its classifiers take them."""

    encoded: Sequence[Encoded] = ()
    """Only the pyramid needs these, and a study does not keep them."""

    @classmethod
    def of(cls, features: Extractor, counts: Array, encoded: Sequence[Encoded]) -> Self:
        """Take what `Extractor.encode_all` gives."""
        return cls(features, counts, features.embeddings(encoded), encoded)

    @cached_property
    def examples(self) -> Floats:
        return self.features.examples(self.counts)

    def read_as(self, reads: Reads, rows: Ints) -> Floats:
        if reads == "pyramid":
            return vectors_of(reads, [self.encoded[row] for row in rows])
        return self.vectors(rows) if reads == "embedding" else _OF_COUNTS[reads](self.counts[rows])
