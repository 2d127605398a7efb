"""Models that take plain images. A region is hidden from them by painting it grey."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from bovw_studio.arrays import Bools, Doubles, Floats, Image, Ints, Mask
from bovw_studio.datasets.retouches import HIDDEN_GREY
from bovw_studio.features.view import View
from bovw_studio.predictors.occlusion import occlusion_steps
from bovw_studio.predictors.predictor import Encoder, Predictor

TILES_PER_SIDE = 8


@dataclass(frozen=True, eq=False)
class TiledImage(View):
    """An image whose parts are the tiles of a coarse grid. A region is hidden to the pixel."""

    pixels: Image
    path: str = ""
    """The dataset's image that this was made from, to name if a model fails on it."""

    @property
    def mask_shape(self) -> tuple[int, ...]:
        return self.pixels.shape[:2]

    @property
    def present(self) -> Bools:
        return self.touching((self.pixels != HIDDEN_GREY).any(axis=-1))

    def hiding(self, mask: Mask) -> "TiledImage":
        return replace(self, pixels=np.where(mask[..., None], np.uint8(HIDDEN_GREY), self.pixels))

    def without(self, hidden: Bools) -> "TiledImage":
        return self.hiding(hidden[self._tiles])

    def touching(self, mask: Mask) -> Bools:
        return np.bincount(self._tiles[mask], minlength=TILES_PER_SIDE**2) > 0

    def spread(self, values: Doubles) -> Floats:
        """Smoothly, since the tiles are ours and not the model's."""
        rows, columns = self.mask_shape
        grid = values.reshape(TILES_PER_SIDE, TILES_PER_SIDE).astype(np.float32)
        heat = cv2.resize(grid, (columns, rows), interpolation=cv2.INTER_CUBIC)
        return np.asarray(heat * grid.size / heat.size, np.float32)

    def gather(self, heat: Doubles) -> Doubles:
        """The heat on each tile."""
        return np.bincount(self._tiles.ravel(), heat.ravel(), TILES_PER_SIDE**2).astype(np.float64)

    @cached_property
    def _tiles(self) -> Ints:
        """The number of each pixel's tile."""
        down, across = (np.arange(side) * TILES_PER_SIDE // side for side in self.mask_shape)
        return down[:, None] * TILES_PER_SIDE + across


class ImagePredictor(Predictor):
    """A model that takes pixels. A subclass implements `predict`, and is explained by occlusion."""

    @abstractmethod
    def predict(self, images: Sequence[Image]) -> Doubles:
        """A table of (images, the study's categories), in which higher means likelier."""

    @property
    def encode(self) -> Encoder:
        return TiledImage

    def scores(self, views: Sequence[View]) -> Doubles:
        return self.predict([view.pixels for view in cast(Sequence[TiledImage], views)])

    @property
    def is_slow_to_explain(self) -> bool:
        return True

    def evidence(self, view: View, category: int) -> Doubles:
        *_, last = self.evidence_in_steps(view, category)
        return last

    def evidence_in_steps(self, view: View, category: int) -> Iterator[Doubles]:
        def score(hidden: Bools) -> Doubles:
            return self.score([view.without(each) for each in hidden], category)

        return occlusion_steps(score, TILES_PER_SIDE)
