"""What a study needs of its features. A preset names the extractor that it uses."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np

from bovw_studio.arrays import Array, Floats, Image
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.view import Encoded
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work

Colour = Literal["words", "rgb", "none"]
Reads = Literal["histogram", "pyramid", "pixels", "embedding"]
"""The kind of vector that a classifier takes."""


@dataclass(frozen=True, kw_only=True)
class FeatureSettings:
    """The part of a study's settings, and of its preset, that decides its features."""

    words: int
    step: int
    sizes: tuple[float, ...]
    colour: Colour
    max_side: int
    pixel_side: int
    root_sift: bool
    samples: int
    seed: int


@dataclass(frozen=True, kw_only=True)
class Workload:
    """The size of a dataset, for an estimate of time or memory."""

    images: int
    training_images: float
    working_pixels: float
    """The pixels in all the images together, at the working size."""
    largest_pixels: float
    """The pixels in the largest image, at the working size."""
    decoding_nanoseconds: float


class Extractor(ABC):
    """Turns images into features. A subclass is stored in the project, so is a frozen dataclass."""

    tag: ClassVar[str]
    """Names the class in project files, for good."""
    reads: ClassVar[tuple[Reads, ...]]
    """The vectors that it gives, which decide the classifiers on offer."""
    uses: ClassVar[tuple[str, ...]]
    """The settings that matter to it. The window shows no others."""
    colour_modes: ClassVar[dict[Colour, str]] = {}
    """The values of the setting `colour` that it tells apart, with their names."""

    @classmethod
    @abstractmethod
    def learn(
        cls, root: Path, training: Sequence[Entry], settings: FeatureSettings, work: Work
    ) -> Self:
        """Fit the features to the training images."""

    @classmethod
    @abstractmethod
    def planned_length(cls, settings: FeatureSettings) -> int:
        """Roughly the number of features that `learn` will give."""

    @classmethod
    @abstractmethod
    def estimate(cls, workload: Workload, settings: FeatureSettings) -> dict[str, float]:
        """Processor nanoseconds for each stage of `learn` and `encode_all`, in order."""

    @classmethod
    def memory(cls, workload: Workload, settings: FeatureSettings, jobs: int) -> dict[str, float]:
        """The bytes that it needs beyond the counts, by what the user could do to need fewer."""
        return {}

    @classmethod
    def fetch(cls, progress: Progress) -> None:
        """Download whatever it needs and this machine lacks."""
        return

    @classmethod
    def preview(cls, root: Path, entry: Entry, settings: FeatureSettings) -> Image:
        """An image as the features would see it, before any have been learned."""
        return read_image(root, entry, settings.max_side)

    @abstractmethod
    def __len__(self) -> int:
        """The number of features."""

    @property
    @abstractmethod
    def max_side(self) -> int:
        """The working size: larger images are scaled down to it."""

    @abstractmethod
    def encode(self, image: Image) -> Encoded:
        """The features of an image that is already at the working size."""

    @abstractmethod
    def encode_all(
        self, root: Path, entries: Sequence[Entry], work: Work
    ) -> tuple[Array, Sequence[Encoded]]:
        """The counts, (entries, features), and the encoded images if a vector needs more."""

    @abstractmethod
    def comparable(self, counts: Array) -> Floats:
        """Counts as vectors between which Euclidean distance makes sense."""

    def encode_entry(self, root: Path, entry: Entry, image: Image) -> Encoded:
        """The same as `encode`, for an entry that has been read, and whose features may be cached."""
        return self.encode(image)

    def embeddings(self, encoded: Sequence[Encoded]) -> Array | None:
        """A vector for each image that says more than its counts do, where the features have one."""
        return None

    def examples(self, counts: Array) -> Floats:
        """The rows that kernel and neighbour scorers refer to, where it has such scorers."""
        return np.empty((0, len(self)), np.float32)

    def prepare(self, image: Image) -> Image:
        """Make an image from outside the dataset look like those inside, where that is known."""
        return image

    @property
    def tolerance(self) -> float:
        """How many times as far as usual an image may lie from the training images, after `prepare`."""
        return 1

    def notes(self, settings: FeatureSettings, training_images: int) -> list[str]:
        """A sentence for each cap or shortfall that learning met."""
        return []
