"""A predictor: it scores an image by its likeness to one small picture of each category."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from bovw_studio.arrays import Bytes, Doubles, Image
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.image_predictor import ImagePredictor


@dataclass(frozen=True, eq=False)
class NearestThumbnail(ImagePredictor):
    tag: ClassVar[str] = "nearest_thumbnail"

    thumbnails: Bytes
    """(categories, side, side, 3)"""

    @property
    def info(self) -> ClassifierInfo:
        return ClassifierInfo(
            id="thumbnail",
            name="Nearest thumbnail",
            description="The category whose picture is most like the image.",
            colour="#882255",
            marker="s",
        )

    def predict(self, images: Sequence[Image]) -> Doubles:
        size = self.thumbnails.shape[1:3]
        small = np.array([cv2.resize(image, size) for image in images], np.float64)
        return -np.abs(small[:, None] - self.thumbnails).mean(axis=(2, 3, 4)) / 255
