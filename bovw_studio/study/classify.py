"""Naming images from outside the study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Doubles, Image
from bovw_studio.datasets.decoding import decode_image, scale_down
from bovw_studio.datasets.retouches import SUBJECT_ZOOM, retouched
from bovw_studio.errors import ImageError
from bovw_studio.features.subjects import SubjectFinder
from bovw_studio.study.novelty import NoveltyScore, is_blank
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work, in_chunks

_IMAGES_PER_CHUNK = 8


@dataclass(frozen=True)
class Prediction:
    """What a model makes of one image from outside the study."""

    path: str
    label: str | None
    """None where the model is not sure, or the file could not be read."""
    probabilities: dict[str, float]
    """Of every category, the likeliest first."""
    reason: str = ""
    """Why there is no label."""

    @property
    def note(self) -> str:
        state = "not sure" if self.probabilities else "unreadable"
        return f"{state}: {self.reason}" if self.reason else ""


def default_classifier(study: Study) -> str:
    """The one that names new images, unless the user chooses another."""
    return study.choose_classifier(None, "embedding" if "embedding" in study.trained else "pyramid")


def working_image(study: Study, source: Path | Image) -> Image:
    """A file or an array, as the study's models are to see it."""
    side, treatment = study.features.max_side, study.design.treatment
    detail = side * (SUBJECT_ZOOM if study.design.subject_finder else 1)
    if isinstance(source, Path):
        source = decode_image(source, detail, study.dataset.rendering)
    image = scale_down(source, detail)
    for step in treatment:
        image = (
            step.apply(image)
            if isinstance(step, SubjectFinder)
            else retouched(image, (step,), side)
        )
    return study.features.prepare(scale_down(image, side))


class Labeller:
    """One classifier of a study, and its rules for when to say "not sure"."""

    def __init__(self, study: Study, classifier: str) -> None:
        self._study, self._predictor = study, study.predictor(classifier, final=True)
        self._calibration = study.results[classifier].calibration
        self._novelty = NoveltyScore(study)

    def label(self, paths: Sequence[str], images: Sequence[Image]) -> list[Prediction]:
        """A prediction for each image, as `working_image` gives it."""
        features, encode = self._study.features, self._predictor.encode
        encoded = [features.encode(image) for image in images]
        views = encoded if encode == features.encode else [encode(image) for image in images]
        probabilities = self._calibration.probabilities(self._predictor.scores(views))
        blank, strange = map(is_blank, images, encoded), self._novelty.strange(encoded)
        return list(map(self._prediction, paths, probabilities, blank, strange))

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
                found[str(path)] = Prediction(str(path), None, {}, error.reason)
        if images:
            found |= zip(images, self.label(list(images), list(images.values())), strict=True)
        return [found[str(path)] for path in paths]

    def _prediction(
        self, path: str, probabilities: Doubles, blank: bool, strange: bool
    ) -> Prediction:
        order = np.argsort(-probabilities, kind="stable")
        ranked = {self._study.categories[at]: float(probabilities[at]) for at in order}
        if blank or strange:
            doubt = "it is blank" if blank else "it is unlike the training images"
            return Prediction(path, None, ranked, doubt)
        # Convincing is halfway from a guess to certainty.
        if probabilities.max() < (1 + 1 / len(ranked)) / 2:
            return Prediction(path, None, ranked, "no category is convincing")
        return Prediction(path, next(iter(ranked)), ranked)
