"""Models that take plain images. A region is hidden from them by painting it grey."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from bovw_studio.arrays import Bools, Doubles, Floats, Image, Ints, Mask
from bovw_studio.datasets.retouches import HIDDEN_GREY
from bovw_studio.features.view import View
from bovw_studio.predictors.predictor import Encoder, Predictor

TILES_PER_SIDE = 8


@dataclass(frozen=True, eq=False)
class TiledImage(View):
    """Its parts are the tiles of a coarse grid, but a region is hidden to the pixel."""

    pixels: Image

    @property
    def mask_shape(self) -> tuple[int, ...]:
        return self.pixels.shape[:2]

    @property
    def present(self) -> Bools:
        return self.touching((self.pixels != HIDDEN_GREY).any(axis=-1))

    def hiding(self, mask: Mask) -> "TiledImage":
        return TiledImage(np.where(mask[..., None], np.uint8(HIDDEN_GREY), self.pixels))

    def without(self, hidden: Bools) -> "TiledImage":
        return self.hiding(hidden[self._tiles])

    def touching(self, mask: Mask) -> Bools:
        return np.bincount(self._tiles[mask], minlength=TILES_PER_SIDE**2) > 0

    def spread(self, values: Doubles) -> Floats:
        tiles = self._tiles
        return (values[tiles] / np.bincount(tiles.ravel())[tiles]).astype(np.float32)

    @property
    def _tiles(self) -> Ints:
        """The number of each pixel's tile."""
        down, across = (np.arange(side) * TILES_PER_SIDE // side for side in self.mask_shape)
        return down[:, None] * TILES_PER_SIDE + across


class ImagePredictor(Predictor):
    """A subclass only scores images, and gets heat-maps, deletion curves and verdicts."""

    @abstractmethod
    def predict(self, images: Sequence[Image]) -> Doubles:
        """A table of (images, the study's categories), in which higher means likelier."""

    @property
    def encode(self) -> Encoder:
        return TiledImage

    def scores(self, views: Sequence[View]) -> Doubles:
        return self.predict([view.pixels for view in cast(Sequence[TiledImage], views)])
