"""The user's own models: an ONNX file, or a Python function."""

import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import cv2
import numpy as np

from bovw_studio.arrays import Doubles, Image
from bovw_studio.datasets.decoding import resized
from bovw_studio.errors import CancelledError, ModelError, SettingsError
from bovw_studio.features.view import View
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.image_predictor import ImagePredictor, TiledImage
from bovw_studio.predictors.onnx_files import runner
from bovw_studio.predictors.onnx_files.input_spec import InputSpec
from bovw_studio.predictors.onnx_files.signature import OnnxFile
from bovw_studio.predictors.readout import Readout, are_numbers
from bovw_studio.wording import counted
from bovw_studio.work.workers import in_chunks

BATCH = 16
"""The most images that a model is handed at once."""


@dataclass(frozen=True)
class OwnModel(ImagePredictor):
    """A user's model that can be run, whose outputs are checked and read as log-odds."""

    takes_originals: ClassVar[bool] = True

    described_as: ClassifierInfo
    readout: Readout

    @property
    def info(self) -> ClassifierInfo:
        return self.described_as

    @abstractmethod
    def outputs(self, images: Sequence[Image]) -> Doubles:
        """Run the model, and return its raw outputs as (images, outputs)."""

    def obstacle(self, category: int) -> str:
        unknown = f"{self.info.name} has no label for this category"
        return self.absence or ("" if self.readout.known[category] else unknown)

    def predict(self, images: Sequence[Image]) -> Doubles:
        if self.absence:
            raise ModelError(f"No image can be scored: {self.absence}. Add the model again.")
        batches = in_chunks(images, BATCH)
        return self.readout.scores(np.concatenate([self._checked(batch) for batch in batches]))

    def scores(self, views: Sequence[View]) -> Doubles:
        """Where the model fails, the error names the first image on which it also fails alone."""
        batches = in_chunks(cast(Sequence[TiledImage], views), BATCH)
        return np.concatenate([self._scores_of_batch(batch) for batch in batches])

    def _scores_of_batch(self, views: Sequence[TiledImage]) -> Doubles:
        try:
            return self.predict([view.pixels for view in views])
        except ModelError:
            for view in (each for each in views if each.path):
                try:
                    self.predict([view.pixels])
                except ModelError as error:
                    raise ModelError(f"{error} (In an experiment on {view.path}.)") from error
            raise

    def _checked(self, images: Sequence[Image]) -> Doubles:
        outputs, name = self.outputs(images), self.info.name
        if outputs.shape[1] != self.readout.width:
            given = counted(outputs.shape[1], "score")
            raise ModelError(f"{name} gives {given} for an image, and not {self.readout.width}.")
        if not are_numbers(outputs).all():
            raise ModelError(f"{name} gives NaN or infinity in place of a score.")
        return outputs


@dataclass(frozen=True)
class OnnxModel(OwnModel):
    """An ONNX classifier. The project holds the path and digest of its file, and not the file."""

    tag: ClassVar[str] = "onnx_model"

    file: OnnxFile
    feed: InputSpec
    """How images become its input. Project files know the field by this name."""
    has_activation_maps: bool

    @property
    def absence(self) -> str:
        gone = f"the file of {self.info.name} is no longer at {self.file.path}"
        return "" if self.file.is_there else gone

    @property
    def is_slow_to_explain(self) -> bool:
        return not self.has_activation_maps

    def outputs(self, images: Sequence[Image]) -> Doubles:
        return runner.outputs(self.file, self.feed, images)

    def evidence_in_steps(self, view: View, category: int) -> Iterator[Doubles]:
        image = cast(TiledImage, view)
        has_maps = self.has_activation_maps and self.readout.known[category]
        maps = runner.activation_maps(self.file, self.feed, image.pixels) if has_maps else None
        if maps is None:
            yield from super().evidence_in_steps(view, category)
            return
        shares = np.tensordot(self.readout.contrast(category), maps, 1)
        heat = np.zeros(image.mask_shape)
        seen = heat[self.feed.window(*heat.shape)]
        seen[:] = cv2.resize(shares, seen.shape[::-1]) * shares.size / seen.size
        yield image.gather(heat)


class Function:
    """A user's callable. It is called by one thread at a time, and need not expect more."""

    def __init__(self, name: str, call: Callable[[Any], Any], size: tuple[int, int] | None) -> None:
        """With a `size` in rows and columns it gets one array, and otherwise a list of them."""
        self._call, self._size, self._lock = call, size, threading.Lock()
        self.name = name

    def outputs(self, images: Sequence[Image]) -> Doubles:
        size = self._size
        batch = np.array([resized(i, *size) for i in images]) if size else [*map(np.copy, images)]
        try:
            with self._lock:
                outputs = np.array(self._call(batch), np.float64)
        except CancelledError:
            raise
        except Exception as error:
            raise ModelError(f"{self.name} failed: {type(error).__name__}: {error}") from error
        if outputs.shape[:1] != (len(images),) or outputs.ndim > 2 or not outputs.size:
            raise ModelError(
                f"For {counted(len(images), 'image')}, {self.name} gave an array shaped "
                f"{outputs.shape}. It must give a row of scores for each image."
            )
        return outputs.reshape(len(images), -1)


@dataclass(frozen=True)
class PastFunction(OwnModel):
    """What a project file holds of a function, which is none of its code."""

    tag: ClassVar[str] = "function"

    nonce: str
    """Stands for the function in the cache's keys: two with equal scores may still differ."""

    @property
    def absence(self) -> str:
        return f"{self.info.name} was a Python function, of which the project holds only results"

    def outputs(self, images: Sequence[Image]) -> Doubles:
        raise ModelError(self.absence)


class LiveFunction(PastFunction):
    """A function that is still in memory. It adds no field, and so is saved as a `PastFunction`."""

    def __init__(
        self, described_as: ClassifierInfo, readout: Readout, nonce: str, function: Function
    ) -> None:
        super().__init__(described_as, readout, nonce)
        self._function = function

    @property
    def absence(self) -> str:
        return ""

    def outputs(self, images: Sequence[Image]) -> Doubles:
        return self._function.outputs(images)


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
