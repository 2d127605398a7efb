"""Features that are words on a grid, whatever describes the patches, and finding them in images."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from bovw_studio.arrays import Array, Floats, Image, Ints
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.extractor import Extractor, FeatureSettings, Reads, Workload
from bovw_studio.features.grid import PatchGrid
from bovw_studio.features.word_map import WordMap, histograms
from bovw_studio.storage.keys import content_key
from bovw_studio.wording import counted
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, in_chunks

CLUSTERING = "Learning the vocabulary"
EXTRACTING = "Finding words in the images"

_IMAGES_PER_CHUNK = 32


class Vocabulary(Extractor):
    """Features that are visual words. A subclass gets the paper's classifiers and heat-maps."""

    reads: ClassVar[tuple[Reads, ...]] = ("histogram", "pyramid")
    uses: ClassVar[tuple[str, ...]] = ("words", "max_side")
    context: ClassVar[float] = 1
    """How many times its own width is shown of a patch, for a person to recognise its word."""

    @classmethod
    @abstractmethod
    def learn_sizes(
        cls,
        root: Path,
        training: Sequence[Entry],
        settings: FeatureSettings,
        sizes: Sequence[int],
        work: Work,
    ) -> list[Self]:
        """A vocabulary of each size, or of fewer words where the images hold no more."""

    @classmethod
    @abstractmethod
    def words_under_each(cls, vocabularies: Sequence[Self], image: Image) -> list[Array]:
        """The word of each patch, in the grid's shape, under each vocabulary of one `learn_sizes`.

        They come together so that a sweep describes each image once.
        """

    @property
    @abstractmethod
    def grid(self) -> PatchGrid:
        """Where its patches lie."""

    @classmethod
    def learn(
        cls, root: Path, training: Sequence[Entry], settings: FeatureSettings, work: Work
    ) -> Self:
        return cls.learn_sizes(root, training, settings, [settings.words], work)[0]

    @classmethod
    def planned_length(cls, settings: FeatureSettings) -> int:
        return settings.words

    @classmethod
    def estimate(cls, workload: Workload, settings: FeatureSettings) -> dict[str, float]:
        return {EXTRACTING: workload.decoding_nanoseconds}

    @classmethod
    def encode_under_each(
        cls, vocabularies: Sequence[Self], root: Path, entries: Sequence[Entry], work: Work
    ) -> list[tuple[Array, Sequence[WordMap]]]:
        """What `encode_all` gives under each vocabulary, from one pass over the images."""
        # Chunks are cached, so that an interrupted run resumes.
        chunks, own_key = in_chunks(entries, _IMAGES_PER_CHUNK), content_key(vocabularies)
        keys = [content_key(own_key, [entry.key for entry in chunk]) for chunk in chunks]
        packed = []
        for key in keys:
            work.progress.check()
            packed.append(work.cache.get(key, tuple[_Packed, ...]) or ())
        missing = [at for at, found in enumerate(packed) if not found]
        encode = partial(_encode, root, vocabularies, work.progress)
        fresh = work.map(EXTRACTING, encode, [chunks[at] for at in missing])
        for at, result in zip(missing, fresh, strict=True):
            work.cache.put(keys[at], tuple[_Packed, ...], result)
            packed[at] = result
        return [
            with_counts([found for chunk in packed for found in chunk[at].unpack(vocabulary)])
            for at, vocabulary in enumerate(vocabularies)
        ]

    def encode(self, image: Image) -> WordMap:
        (words,) = self.words_under_each([self], image)
        return WordMap(words, len(self), image.shape[:2], self.grid)

    def encode_all(
        self, root: Path, entries: Sequence[Entry], work: Work
    ) -> tuple[Array, Sequence[WordMap]]:
        return self.encode_under_each([self], root, entries, work)[0]

    def comparable(self, counts: Array) -> Floats:
        return np.sqrt(histograms(counts))  # Which makes the distance Hellinger's.

    def examples(self, counts: Array) -> Floats:
        return histograms(counts)

    def notes(self, settings: FeatureSettings, training_images: int) -> list[str]:
        if len(self) >= settings.words:
            return []
        return [
            f"The images hold so few distinct patches that the vocabulary has "
            f"{counted(len(self), 'word')}, not {settings.words:,}."
        ]


@dataclass(frozen=True, eq=False)
class _Packed:
    """The word maps of one chunk, end to end."""

    words: Array
    image_shapes: Ints

    def unpack(self, vocabulary: Vocabulary) -> list[WordMap]:
        maps, start, grid, size = [], 0, vocabulary.grid, len(vocabulary)
        for rows, columns in self.image_shapes.tolist():
            shape = grid.shape(rows, columns)
            words = self.words[start : start + prod(shape)]
            maps.append(WordMap(words.reshape(shape), size, (rows, columns), grid))
            start += len(words)
        return maps


def with_counts(word_maps: Sequence[WordMap]) -> tuple[Array, Sequence[WordMap]]:
    """Return the (images, words) counts of these word maps, together with the maps."""
    counts = np.empty((len(word_maps), word_maps[0].vocabulary_size), np.uint32)
    for row, word_map in zip(counts, word_maps, strict=True):
        row[:] = word_map.counts()
    return counts, word_maps


def _encode(
    root: Path, vocabularies: Sequence[Vocabulary], progress: Progress, chunk: Sequence[Entry]
) -> tuple[_Packed, ...]:
    first, words, shapes = vocabularies[0], [], []
    for entry in chunk:
        progress.check()
        image = read_image(root, entry, first.max_side)
        words.append(first.words_under_each(vocabularies, image))
        shapes.append(image.shape[:2])
    joined = (np.concatenate(under_one, axis=None) for under_one in zip(*words, strict=True))
    return tuple(_Packed(each, np.array(shapes, np.int64)) for each in joined)
