"""Visual words of SIFT and colour, learned from a study's training images."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from bovw_studio.arrays import Array, Bytes, Image, require
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.clustering import (
    FULL_PASSES,
    PROJECTED_DIMENSIONS,
    SUBSET,
    SUBSET_PASSES,
    learn_codebook,
)
from bovw_studio.features.codebook import Codebook
from bovw_studio.features.extractor import Colour, FeatureSettings, Workload
from bovw_studio.features.grid import PatchGrid
from bovw_studio.features.sift_descriptor import COLOUR_LENGTH, COLOUR_STRIDE, DenseSift
from bovw_studio.features.vocabulary import CLUSTERING, EXTRACTING, Vocabulary
from bovw_studio.storage.keys import content_key
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, in_chunks

SAMPLING = "Sampling patches"
MAX_SAMPLED_IMAGES = 5_000
MAX_COLOUR_WORDS = 64

_CLUSTERING_COLOURS = "Learning colour words"
_IMAGES_PER_CHUNK = 16
_COLOUR_SAMPLES = 60_000
_BYTES_PER_PIXEL = 80
_SIFT_NANOSECONDS_PER_PIXEL = 11
_SEARCH_NANOSECONDS_PER_PRODUCT = 0.03


@dataclass(frozen=True, eq=False)
class SiftVocabulary(Vocabulary):
    """A bag of visual words over dense SIFT. Colour words, if any, follow the shape words."""

    tag: ClassVar[str] = "sift_vocabulary"
    uses: ClassVar[tuple[str, ...]] = ("words", "step", "sizes", "colour", "max_side")
    colour_modes: ClassVar[dict[Colour, str]] = {
        "words": "Colour words",
        "rgb": "SIFT on R, G and B",
        "none": "Ignore colour",
    }

    sift: DenseSift
    shapes: Codebook
    colours: Codebook | None = None

    def __post_init__(self) -> None:
        require(self.shapes.descriptor_length == self.sift.shape_length, "vocabulary")
        require((self.colours is not None) == (self.sift.colour == "words"), "colour words")
        require(not self.colours or self.colours.descriptor_length == COLOUR_LENGTH, "colour words")

    @classmethod
    def learn_sizes(
        cls,
        root: Path,
        training: Sequence[Entry],
        settings: FeatureSettings,
        sizes: Sequence[int],
        work: Work,
    ) -> list[Self]:
        sift, count, seed = DenseSift.of(settings), settings.samples, settings.seed
        key = content_key(cls.tag, [entry.key for entry in training], sift, count, seed)
        samples = cache(partial(sample_patches, root, training, sift, count, seed, work))
        cluster = partial(learn_codebook, seed=seed, work=work)

        def learn(words: int) -> Any:
            colours = None
            if sift.colour == "words":  # They get an eighth of the vocabulary.
                share = int(np.clip(words // 8, 2, MAX_COLOUR_WORDS))
                colours = cluster(samples().colours, share, root=False, stage=_CLUSTERING_COLOURS)
                words -= len(colours)
            shapes = cluster(samples().shapes, words, root=sift.root, stage=CLUSTERING)
            return cls(sift, shapes, colours)

        return [work.cache.fetch(content_key(key, n), cls, partial(learn, n)) for n in sizes]

    @classmethod
    def estimate(cls, workload: Workload, settings: FeatureSettings) -> dict[str, float]:
        sift, pixels = DenseSift.of(settings), len(settings.sizes) * workload.working_pixels
        channels = 3 if settings.colour == "rgb" else 1
        describing = workload.decoding_nanoseconds + _SIFT_NANOSECONDS_PER_PIXEL * channels * pixels
        reduced = PROJECTED_DIMENSIONS if sift.root else sift.shape_length
        products = reduced * (settings.words + sift.shape_length * sift.root)
        search, points = _SEARCH_NANOSECONDS_PER_PRODUCT * products, pixels / settings.step**2
        samples = min(settings.samples, points / 2)
        sampled_share = min(workload.training_images, MAX_SAMPLED_IMAGES) / workload.images
        return {
            SAMPLING: describing * sampled_share,
            CLUSTERING: search * (SUBSET_PASSES * min(SUBSET, samples) + FULL_PASSES * samples),
            EXTRACTING: describing + search * points,
        }

    @classmethod
    def memory(cls, workload: Workload, settings: FeatureSettings, jobs: int) -> dict[str, float]:
        per_pixel = len(settings.sizes) / settings.step**2
        length = DenseSift.of(settings).shape_length
        word_maps = workload.working_pixels * per_pixel * (1 + (settings.words > 255))
        one_image = workload.largest_pixels * (_BYTES_PER_PIXEL + 1.5 * per_pixel * length)
        return {
            "Raise the step, or lower the working size (max side)": word_maps + jobs * one_image,
            "Use fewer words": 2 * settings.samples * length,
        }

    @classmethod
    def words_under_each(cls, vocabularies: Sequence[Self], image: Image) -> list[Array]:
        sift = vocabularies[0].sift
        shapes = [sift.describe_shapes(image, size) for size in sift.sizes]
        return [vocabulary._assign(shapes, image) for vocabulary in vocabularies]

    def __len__(self) -> int:
        return len(self.shapes) + len(self.colours or ())

    @property
    def max_side(self) -> int:
        return self.sift.max_side

    @property
    def grid(self) -> PatchGrid:
        return self.sift.grid

    def notes(self, settings: FeatureSettings, training_images: int) -> list[str]:
        note = f"The vocabulary comes from {MAX_SAMPLED_IMAGES:,} of the training images."
        sampled = [note] if training_images > MAX_SAMPLED_IMAGES else []
        return super().notes(settings, training_images) + sampled

    def _assign(self, shapes: Sequence[Bytes], image: Image) -> Array:
        words = np.full(self.grid.shape(*image.shape[:2]), len(self), np.min_scalar_type(len(self)))
        for layer, descriptors in enumerate(shapes):
            words[layer] = self.shapes.assign(descriptors).reshape(words.shape[1:])
        if self.colours:
            sparse = words[-1, ::COLOUR_STRIDE, ::COLOUR_STRIDE]
            colours = self.colours.assign(self.sift.describe_colours(image))
            sparse[:] = len(self.shapes) + colours.reshape(sparse.shape)
        return words


@dataclass(frozen=True, eq=False)
class Samples:
    """Descriptors drawn at random from training images."""

    shapes: Bytes
    colours: Bytes


def sample_patches(
    root: Path, entries: Sequence[Entry], sift: DenseSift, count: int, seed: int, work: Work
) -> Samples:
    """Draw up to `count` descriptors, evenly from the images."""
    order = np.random.default_rng(seed).permutation(len(entries))[:MAX_SAMPLED_IMAGES]
    per_image = -(-count // len(order))
    chunks = in_chunks([(index, entries[index]) for index in order.tolist()], _IMAGES_PER_CHUNK)
    colours_per_image = -(-_COLOUR_SAMPLES // len(order))
    draw = partial(_draw, root, sift, per_image, colours_per_image, seed, work.progress)
    # Filled in place: joining the pieces afterwards would need the room twice.
    shapes = np.empty((count, sift.shape_length), np.uint8)
    filled, colours = 0, []
    for drawn in work.map(SAMPLING, draw, chunks):
        fitting = drawn.shapes[: count - filled]
        shapes[filled : filled + len(fitting)] = fitting
        filled += len(fitting)
        colours.append(drawn.colours)
    return Samples(shapes[:filled], np.concatenate(colours))


def _draw(
    root: Path,
    sift: DenseSift,
    shapes_per_image: int,
    colours_per_image: int,
    seed: int,
    progress: Progress,
    chunk: Sequence[tuple[int, Entry]],
) -> Samples:
    shapes, colours = [], [np.empty((0, COLOUR_LENGTH), np.uint8)]
    per_layer = -(-shapes_per_image // len(sift.sizes))
    for index, entry in chunk:
        progress.check()
        random = np.random.default_rng([seed, index])
        image = read_image(root, entry, sift.max_side)
        for size in sift.sizes:
            shapes.append(_some(sift.describe_shapes(image, size), per_layer, random))
        if sift.colour == "words":
            colours.append(_some(sift.describe_colours(image), colours_per_image, random))
    return Samples(np.concatenate(shapes), np.concatenate(colours))


def _some(rows: Bytes, most: int, random: np.random.Generator) -> Bytes:
    return rows[random.choice(len(rows), min(most, len(rows)), replace=False)]
