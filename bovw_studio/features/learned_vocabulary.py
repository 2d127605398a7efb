"""Learned words: clusters of a network's patch tokens, where a word means "beak" or "waves"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import ClassVar, Self, cast

import numpy as np

from bovw_studio.arrays import Array, Bools, Floats, Image, Mask, require
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.regions import stretched
from bovw_studio.datasets.retouches import HIDDEN_GREY
from bovw_studio.features.clustering import learn_directions
from bovw_studio.features.dinov2 import network
from bovw_studio.features.dinov2.shapes import CELLS, SIDE, WIDTH
from bovw_studio.features.dinov2.token_cache import WORKING_SIDE, output_of_entry, reduce_tokens
from bovw_studio.features.extractor import FeatureSettings, Reads, Workload
from bovw_studio.features.grid import PatchGrid, StretchedGrid
from bovw_studio.features.networks.runtime import Bits, best_bits, unit
from bovw_studio.features.networks.weights import DINOV2
from bovw_studio.features.vectors import Embedded
from bovw_studio.features.view import Encoded
from bovw_studio.features.vocabulary import CLUSTERING, EXTRACTING, Vocabulary, with_counts
from bovw_studio.features.word_map import WordMap
from bovw_studio.storage.cache import Cache
from bovw_studio.storage.keys import content_key
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, slices

SAMPLING = "Running the network on a sample"
MAX_SAMPLED_IMAGES = 2_000

_GRID = StretchedGrid(CELLS)
_NANOSECONDS_PER_IMAGE = 45e6
_NANOSECONDS_PER_SAMPLE_AND_WORD = 200


@dataclass(frozen=True, eq=False)
class _StudiedMap(WordMap):
    """A word map with the image's embedding, which is all that a study keeps of each image."""

    embedding: Array


@dataclass(frozen=True, eq=False)
class LearnedMap(WordMap):
    """A word map that hides a region on the pixels, since every token has seen the whole image."""

    vocabulary: "LearnedVocabulary"
    square: Image
    known_output: network.NetworkOutput | None
    """None where the square has been painted on, until a model asks for the embedding."""

    @cached_property
    def output(self) -> network.NetworkOutput:
        return self.known_output or self.vocabulary.output_of(self.square)

    @property
    def tokens(self) -> network.Tokens:
        return self.output.tokens

    @property
    def embedding(self) -> Array:
        return network.embedding_of(self.tokens)

    def hiding(self, mask: Mask) -> Self:
        painted = replace(self, square=self._painted(mask), known_output=None)
        words = self.vocabulary.assign(painted.tokens)
        return replace(painted, words=words, known_output=painted.output)

    def without(self, hidden: Bools) -> Self:
        return replace(super().without(hidden), square=self._painted(hidden[0]), known_output=None)

    def _painted(self, mask: Mask) -> Image:
        return np.where(stretched(mask, SIDE, SIDE)[..., None], np.uint8(HIDDEN_GREY), self.square)


@dataclass(frozen=True, eq=False)
class LearnedVocabulary(Vocabulary):
    """Visual words that are spherical k-means clusters of DINOv2's patch tokens."""

    tag: ClassVar[str] = "dinov2_small_vocabulary"
    reads: ClassVar[tuple[Reads, ...]] = (*Vocabulary.reads, "embedding")
    uses: ClassVar[tuple[str, ...]] = ("words",)
    context: ClassVar[float] = 3

    centres: Floats
    """(words, WIDTH), of unit length."""
    bits: Bits
    """The precision of the network's products on the machine that learned the words."""
    salience: Floats
    """The mean attention that each word's patches got in training. An even spread is 1."""

    def __post_init__(self) -> None:
        require(self.centres.shape[1:] == (WIDTH,) and len(self.centres), "words")
        require(self.salience.shape == (len(self),), "salience")

    @classmethod
    def fetch(cls, progress: Progress) -> None:
        if not DINOV2.is_here:
            DINOV2.download(progress)

    @classmethod
    def learn_sizes(
        cls,
        root: Path,
        training: Sequence[Entry],
        settings: FeatureSettings,
        sizes: Sequence[int],
        work: Work,
    ) -> list[Self]:
        bits, random = best_bits(), np.random.default_rng(settings.seed)
        chosen = [training[at] for at in random.permutation(len(training))[:MAX_SAMPLED_IMAGES]]
        images = [each.key for each in chosen]
        key = content_key(cls.tag, bits, images, settings.samples, settings.seed)

        @cache
        def samples() -> tuple[Floats, Floats]:
            """Tokens, and the attention on each."""
            per_image = min(CELLS**2, -(-settings.samples // len(chosen)))
            tokens, attention = [], []
            for output in reduce_tokens(SAMPLING, _whole, root, chosen, bits, work):
                patches = random.choice(CELLS**2, per_image, replace=False)
                tokens.append(output.tokens[1 + patches])
                attention.append(output.attention[patches])
            return unit(np.concatenate(tokens)), np.concatenate(attention)

        def learn(words: int) -> tuple[Floats, Floats]:
            tokens, attention = samples()
            centres = learn_directions(tokens, words, settings.seed, work, CLUSTERING)
            return centres, _means_by_word(centres, tokens, attention)

        found = (
            work.cache.fetch(
                content_key(key, "salience", n), tuple[Floats, Floats], partial(learn, n)
            )
            for n in sizes
        )
        return [cls(centres, bits, salience) for centres, salience in found]

    @classmethod
    def estimate(cls, workload: Workload, settings: FeatureSettings) -> dict[str, float]:
        per_image = _NANOSECONDS_PER_IMAGE + workload.decoding_nanoseconds / workload.images
        sampled = min(workload.training_images, MAX_SAMPLED_IMAGES)
        samples = min(settings.samples, sampled * CELLS**2)
        return {
            SAMPLING: per_image * sampled,
            CLUSTERING: _NANOSECONDS_PER_SAMPLE_AND_WORD * samples * settings.words,
            EXTRACTING: per_image * (workload.images - sampled),
        }

    @classmethod
    def preview(cls, root: Path, entry: Entry, settings: FeatureSettings) -> Image:
        return network.squeezed(read_image(root, entry, WORKING_SIDE))

    @classmethod
    def words_under_each(cls, vocabularies: Sequence[Self], image: Image) -> list[Array]:
        tokens = vocabularies[0].output_of(network.squeezed(image)).tokens
        return [vocabulary.assign(tokens) for vocabulary in vocabularies]

    @classmethod
    def encode_under_each(
        cls, vocabularies: Sequence[Self], root: Path, entries: Sequence[Entry], work: Work
    ) -> list[tuple[Array, Sequence[WordMap]]]:
        reduce, bits = partial(_studied_maps, vocabularies), vocabularies[0].bits_here
        maps = reduce_tokens(EXTRACTING, reduce, root, entries, bits, work)
        return [with_counts(under_one) for under_one in zip(*maps, strict=True)]

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def max_side(self) -> int:
        return WORKING_SIDE

    @property
    def grid(self) -> PatchGrid:
        return _GRID

    def encode(self, image: Image) -> LearnedMap:
        return self._map_of(image, self.output_of(network.squeezed(image)))

    def encode_entry(self, root: Path, entry: Entry, image: Image) -> LearnedMap:
        return self._map_of(image, output_of_entry(root, entry, self.bits_here, Cache())[0])

    def _map_of(self, image: Image, output: network.NetworkOutput) -> LearnedMap:
        words, square = self.assign(output.tokens), network.squeezed(image)
        return LearnedMap(words, len(self), image.shape[:2], _GRID, self, square, output)

    def embeddings(self, encoded: Sequence[Encoded]) -> Array:
        return np.array([each.embedding for each in cast(Sequence[Embedded], encoded)])

    def output_of(self, square: Image) -> network.NetworkOutput:
        return network.network_output(square, self.bits_here)

    def assign(self, tokens: network.Tokens) -> Array:
        """The nearest word to each patch token."""
        words = (tokens[1:].astype(np.float32) @ self.centres.T).argmax(axis=1)
        return words.astype(np.min_scalar_type(len(self))).reshape(1, CELLS, CELLS)

    @property
    def bits_here(self) -> Bits:
        return max(self.bits, best_bits())


def _whole(output: network.NetworkOutput, _: tuple[int, ...]) -> network.NetworkOutput:
    return output


def _means_by_word(centres: Floats, tokens: Floats, values: Floats) -> Floats:
    parts = [(tokens[part] @ centres.T).argmax(axis=1) for part in slices(len(tokens), 4_096)]
    words, size = np.concatenate(parts), len(centres)
    patches = np.bincount(words, minlength=size).clip(min=1)
    return (np.bincount(words, values, size) / patches).astype(np.float32)


def _studied_maps(
    vocabularies: Sequence[LearnedVocabulary], output: network.NetworkOutput, shape: tuple[int, ...]
) -> list[WordMap]:
    tokens, embedding = output.tokens, network.embedding_of(output.tokens)
    return [_StudiedMap(v.assign(tokens), len(v), shape, _GRID, embedding) for v in vocabularies]
