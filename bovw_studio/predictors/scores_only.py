"""A model of which only the scores of the study's images are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from bovw_studio.arrays import Doubles, Image
from bovw_studio.errors import SettingsError
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.image_predictor import ImagePredictor


@dataclass(frozen=True)
class ScoresOnly(ImagePredictor):
    """A model known only by a table of its predictions. It can be measured, but never run."""

    tag: ClassVar[str] = "scores_only"

    described_as: ClassifierInfo

    @property
    def info(self) -> ClassifierInfo:
        return self.described_as

    @property
    def absence(self) -> str:
        return f"the project holds the scores of {self.info.name}, but not the model itself"

    def predict(self, images: Sequence[Image]) -> Doubles:
        raise SettingsError(f"No image can be scored: {self.absence}. Choose another model.")
