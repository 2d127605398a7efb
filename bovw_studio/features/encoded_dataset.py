"""The features of every image of a dataset."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw_studio.arrays import Array, Floats, Ints
from bovw_studio.features.extractor import Extractor


@dataclass(frozen=True, eq=False)
class EncodedDataset:
    """An extractor and what it gave for each image. No classifier has been trained on it yet."""

    features: Extractor
    counts: Array
    """Shaped (images, features)."""
    embeddings: Array | None = None
    """Shaped (images, length), where the features have them."""

    @cached_property
    def words_key(self) -> str:
        """Names these words in a project file, so unlike a cache key it outlives a release."""
        return hashlib.sha256(self.counts.astype("<u4").tobytes()).hexdigest()[:16]

    def vectors(self, rows: Ints) -> Floats:
        """Return these images as vectors between which Euclidean distance makes sense."""
        if self.embeddings is None:
            return self.features.comparable(self.counts[rows])
        return self.embeddings[rows].astype(np.float32)
