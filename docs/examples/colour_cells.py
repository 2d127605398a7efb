"""A feature extractor: the word of each small cell is the nearest of a few learned colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import cv2
import numpy as np
from scipy.cluster.vq import kmeans, vq

from bovw_studio.arrays import Array, Floats, Image, require
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.extractor import FeatureSettings
from bovw_studio.features.grid import SteppedGrid
from bovw_studio.features.vocabulary import Vocabulary
from bovw_studio.work.workers import Work

CELL, SIDE = 8, 128


@dataclass(frozen=True, eq=False)
class ColourCells(Vocabulary):
    tag: ClassVar[str] = "colour_cells"
    uses: ClassVar[tuple[str, ...]] = ("words",)

    colours: Floats

    def __post_init__(self) -> None:
        require(self.colours.shape[1:] == (3,) and len(self.colours), "colours")

    @classmethod
    def learn_sizes(
        cls,
        root: Path,
        training: Sequence[Entry],
        settings: FeatureSettings,
        sizes: Sequence[int],
        work: Work,
    ) -> list[Self]:
        cells = np.concatenate([_cells(read_image(root, each, SIDE)) for each in training[:200]])
        return [cls(kmeans(cells, size, 1, seed=settings.seed)[0]) for size in sizes]

    @classmethod
    def words_under_each(cls, vocabularies: Sequence[Self], image: Image) -> list[Array]:
        cells, shape = _cells(image), vocabularies[0].grid.shape(*image.shape[:2])
        return [vq(cells, each.colours)[0].reshape(shape) for each in vocabularies]

    def __len__(self) -> int:
        return len(self.colours)

    @property
    def max_side(self) -> int:
        return SIDE

    @property
    def grid(self) -> SteppedGrid:
        return SteppedGrid(step=CELL, widths=(CELL,), reaches=(CELL,))


def _cells(image: Image) -> Floats:
    return cv2.blur(image, (CELL, CELL))[::CELL, ::CELL].reshape(-1, 3).astype(np.float32)
