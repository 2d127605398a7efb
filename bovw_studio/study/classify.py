"""Naming images from outside the study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Doubles, Floats, Image, Ints
from bovw_studio.datasets.decoding import decode_image, scale_down
from bovw_studio.errors import ImageError
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work, in_chunks, slices

DEFAULT_CLASSIFIER = "pyramid"

_IMAGES_PER_CHUNK = 8
_ROWS_PER_COMPARISON = 4_000
_FAMILIAR_SAMPLE = 300
_STRANGE = 1.25
"""Times the distance at which the oddest training images lie from their nearest fellows."""


@dataclass(frozen=True)
class Prediction:
    path: str
    label: str | None
    """None where the model is not sure, or the file could not be read."""
    probabilities: dict[str, float]
    """Of every category, the likeliest first."""
    note: str = ""
    """Why there is no label."""


def working_image(study: Study, source: Path | Image) -> Image:
    """A file or an array, as the study's models are to see it."""
    side = study.features.max_side
    image = decode_image(source, side) if isinstance(source, Path) else scale_down(source, side)
    return study.features.prepare(image)


class Labeller:
    """One classifier of a study, and its rules for when to say "not sure"."""

    def __init__(self, study: Study, classifier: str) -> None:
        self._study, self._predictor = study, study.predictor(classifier)
        self._calibration = study.results[classifier].calibration
        familiar = study.design.evenly_shuffled[:_FAMILIAR_SAMPLE]
        self._sample = study.features.comparable(study.counts[familiar])
        gaps = _gaps(self._sample, self._sample)
        np.fill_diagonal(gaps, np.inf)
        self._familiar = _STRANGE * float(gaps.min(axis=1).max())

    def label(self, paths: Sequence[str], images: Sequence[Image]) -> list[Prediction]:
        """A prediction for each image, as `working_image` gives it."""
        features, encode = self._study.features, self._predictor.encode
        encoded = [features.encode(image) for image in images]
        views = encoded if encode == features.encode else [encode(image) for image in images]
        probabilities = self._calibration.probabilities(self._predictor.scores(views))
        own = features.comparable(np.array([image.counts() for image in encoded]))
        strange = _gaps(own, self._sample).min(axis=1) > self._familiar
        # An empty page lies no further from a thin digit than digits lie from each other.
        strange |= [not image.present.any() for image in encoded]
        return list(map(self._prediction, paths, probabilities, strange))

    def label_files(self, paths: Sequence[Path], work: Work) -> Iterator[list[Prediction]]:
        """Predictions in order, a few at a time. An unreadable file gets a note, and no more."""
        work.progress.begin("Classifying", len(paths))
        for predictions in work.spread(self._label_chunk, in_chunks(paths, _IMAGES_PER_CHUNK)):
            work.progress.advance(len(predictions))
            yield predictions

    def _label_chunk(self, paths: Sequence[Path]) -> list[Prediction]:
        images, found = {}, {}
        for path in paths:
            try:
                images[str(path)] = working_image(self._study, path)
            except ImageError as error:
                found[str(path)] = Prediction(str(path), None, {}, f"unreadable: {error.reason}")
        if images:
            found |= zip(images, self.label(list(images), list(images.values())), strict=True)
        return [found[str(path)] for path in paths]

    def _prediction(self, path: str, probabilities: Doubles, strange: bool) -> Prediction:
        order = np.argsort(-probabilities, kind="stable")
        ranked = {self._study.categories[at]: float(probabilities[at]) for at in order}
        if strange:
            return Prediction(path, None, ranked, "not sure: it is unlike the training images")
        # Convincing is halfway from a guess to certainty.
        if probabilities.max() < (1 + 1 / len(ranked)) / 2:
            return Prediction(path, None, ranked, "not sure: no category is convincing")
        return Prediction(path, next(iter(ranked)), ranked)


def similar_images(study: Study, image: Image, count: int) -> Ints:
    """The rows of the training images most like this one, the nearest first."""
    features, rows = study.features, np.flatnonzero(study.design.split.train)
    own = features.comparable(features.encode(image).counts()[None])
    gaps = [
        _gaps(own, features.comparable(study.counts[rows[chunk]]))[0]
        for chunk in slices(len(rows), _ROWS_PER_COMPARISON)
    ]
    return rows[np.argsort(np.concatenate(gaps), kind="stable")[:count]]


def _gaps(left: Floats, right: Floats) -> Floats:
    squares = np.einsum("ij,ij->i", left, left)[:, None] + np.einsum("ij,ij->i", right, right)
    return np.sqrt(np.maximum(squares - 2 * left @ right.T, 1e-6))
