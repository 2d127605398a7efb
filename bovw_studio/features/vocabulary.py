"""The visual words of a study, learned from its training images."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Array, Bytes, Image, require
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.clustering import learn_codebook
from bovw_studio.features.codebook import Codebook
from bovw_studio.features.patches import COLOUR_LENGTH, COLOUR_STRIDE, Patches
from bovw_studio.features.sift import grid_shape
from bovw_studio.features.word_map import WordMap
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, slices

SAMPLING = "Sampling patches"
CLUSTERING = "Learning the vocabulary"
MAX_SAMPLED_IMAGES = 5_000
MAX_COLOUR_WORDS = 64

_IMAGES_PER_CHUNK = 16
_COLOUR_SAMPLES = 60_000


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Shape words first, then colour words if there are any."""

    patches: Patches
    shapes: Codebook
    colours: Codebook | None = None

    def __post_init__(self) -> None:
        require(self.shapes.descriptor_length == self.patches.shape_length, "vocabulary")
        require((self.colours is not None) == (self.patches.colour == "words"), "colour words")
        require(not self.colours or self.colours.descriptor_length == COLOUR_LENGTH, "colour words")

    def __len__(self) -> int:
        return len(self.shapes) + len(self.colours or ())

    @property
    def max_side(self) -> int:
        return self.patches.max_side

    def encode(self, image: Image) -> WordMap:
        """The word map of an image that is already at the working size."""
        return map_words([self], image)[0]

    def word_map(self, words: Array, image_shape: tuple[int, int]) -> WordMap:
        return WordMap(words, len(self), image_shape, self.patches)


def map_words(vocabularies: Sequence[Vocabulary], image: Image) -> list[WordMap]:
    """An image's word map under each of several vocabularies over the same patches."""
    patches = vocabularies[0].patches
    rows, columns, _ = image.shape
    shapes = [patches.describe_shapes(image, size) for size in patches.sizes]
    layers = len(patches.widths), *grid_shape(rows, columns, patches.step)
    maps = []
    for vocabulary in vocabularies:
        words = np.full(layers, len(vocabulary), np.min_scalar_type(len(vocabulary)))
        for layer, descriptors in enumerate(shapes):
            words[layer] = vocabulary.shapes.assign(descriptors).reshape(layers[1:])
        if vocabulary.colours:
            sparse = words[-1, ::COLOUR_STRIDE, ::COLOUR_STRIDE]
            colours = vocabulary.colours.assign(patches.describe_colours(image))
            sparse[:] = len(vocabulary.shapes) + colours.reshape(sparse.shape)
        maps.append(vocabulary.word_map(words, (rows, columns)))
    return maps


@dataclass(frozen=True, eq=False)
class Samples:
    """Descriptors drawn at random from training images."""

    patches: Patches
    shapes: Bytes
    colours: Bytes


def sample_patches(
    root: Path, entries: Sequence[Entry], patches: Patches, count: int, seed: int, work: Work
) -> Samples:
    """Draw up to `count` descriptors, evenly from the images."""
    order = np.random.default_rng(seed).permutation(len(entries))[:MAX_SAMPLED_IMAGES]
    per_image = -(-count // len(order))
    chunks = [
        [(int(index), entries[index]) for index in order[chunk]]
        for chunk in slices(len(order), _IMAGES_PER_CHUNK)
    ]
    colours_per_image = -(-_COLOUR_SAMPLES // len(order))
    draw = partial(_draw, root, patches, per_image, colours_per_image, seed, work.progress)
    # Filled in place: joining the pieces afterwards would need the room twice.
    shapes = np.empty((count, patches.shape_length), np.uint8)
    filled, colours = 0, []
    for drawn in work.map(SAMPLING, draw, chunks):
        fitting = drawn.shapes[: count - filled]
        shapes[filled : filled + len(fitting)] = fitting
        filled += len(fitting)
        colours.append(drawn.colours)
    return Samples(patches, shapes[:filled], np.concatenate(colours))


def learn_vocabulary(samples: Samples, words: int, seed: int, work: Work) -> Vocabulary:
    """Cluster the samples. With colour words, an eighth of the vocabulary goes to them."""
    learn = partial(learn_codebook, seed=seed, work=work)
    colours = None
    if samples.patches.colour == "words":
        colour_words = int(np.clip(words // 8, 2, MAX_COLOUR_WORDS))
        colours = learn(samples.colours, colour_words, root=False, stage="Learning colour words")
        words -= len(colours)
    shapes = learn(samples.shapes, words, root=samples.patches.root, stage=CLUSTERING)
    return Vocabulary(samples.patches, shapes, colours)


def _draw(
    root: Path,
    patches: Patches,
    shapes_per_image: int,
    colours_per_image: int,
    seed: int,
    progress: Progress,
    chunk: Sequence[tuple[int, Entry]],
) -> Samples:
    shapes, colours = [], [np.empty((0, COLOUR_LENGTH), np.uint8)]
    per_layer = -(-shapes_per_image // len(patches.sizes))
    for index, entry in chunk:
        progress.check()
        random = np.random.default_rng([seed, index])
        image = read_image(root, entry, patches.max_side)
        for size in patches.sizes:
            shapes.append(_some(patches.describe_shapes(image, size), per_layer, random))
        if patches.colour == "words":
            colours.append(_some(patches.describe_colours(image), colours_per_image, random))
    return Samples(patches, np.concatenate(shapes), np.concatenate(colours))


def _some(rows: Bytes, most: int, random: np.random.Generator) -> Bytes:
    return rows[random.choice(len(rows), min(most, len(rows)), replace=False)]
