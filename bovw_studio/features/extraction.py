"""The word maps of many images, in cached chunks, so that an interrupted run resumes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Array, Ints
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.sift import grid_shape
from bovw_studio.features.vocabulary import Vocabulary, map_words
from bovw_studio.features.word_map import WordMap
from bovw_studio.storage.cache import content_key
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, in_chunks

EXTRACTING = "Finding words in the images"

_IMAGES_PER_CHUNK = 32


@dataclass(frozen=True, eq=False)
class _Packed:
    """The word maps of one chunk, end to end."""

    words: Array
    image_shapes: Ints

    @staticmethod
    def of(maps: Sequence[WordMap]) -> "_Packed":
        words = np.concatenate([word_map.words.ravel() for word_map in maps])
        return _Packed(words, np.array([word_map.image_shape for word_map in maps], np.int64))

    def unpack(self, vocabulary: Vocabulary) -> list[WordMap]:
        layers, step = len(vocabulary.patches.widths), vocabulary.patches.step
        maps, start = [], 0
        for rows, columns in self.image_shapes.tolist():
            grid = grid_shape(rows, columns, step)
            words = self.words[start : start + layers * grid[0] * grid[1]]
            maps.append(vocabulary.word_map(words.reshape(layers, *grid), (rows, columns)))
            start += len(words)
        return maps


def extract_word_maps(
    root: Path, entries: Sequence[Entry], vocabularies: Sequence[Vocabulary], work: Work
) -> list[list[WordMap]]:
    """For each vocabulary, every entry's word map. One pass over the images serves them all."""
    chunks = in_chunks(entries, _IMAGES_PER_CHUNK)
    vocabulary_key = content_key(vocabularies)
    keys = [content_key(vocabulary_key, [entry.key for entry in chunk]) for chunk in chunks]
    packed: dict[int, tuple[_Packed, ...]] = {}
    for number, key in enumerate(keys):
        work.progress.check()
        if found := work.cache.get(key, tuple[_Packed, ...]):
            packed[number] = found
    missing = [number for number in range(len(chunks)) if number not in packed]
    encode = partial(_encode, root, vocabularies, work.progress)
    fresh = work.map(EXTRACTING, encode, [chunks[number] for number in missing])
    for number, result in zip(missing, fresh, strict=True):
        work.cache.put(keys[number], tuple[_Packed, ...], result)
        packed[number] = result
    return [
        [found for number in range(len(chunks)) for found in packed[number][at].unpack(vocabulary)]
        for at, vocabulary in enumerate(vocabularies)
    ]


def _encode(
    root: Path, vocabularies: Sequence[Vocabulary], progress: Progress, chunk: Sequence[Entry]
) -> tuple[_Packed, ...]:
    maps = []
    for entry in chunk:
        progress.check()
        maps.append(map_words(vocabularies, read_image(root, entry, vocabularies[0].max_side)))
    return tuple(_Packed.of(of_vocabulary) for of_vocabulary in zip(*maps, strict=True))
