"""Naming images from outside the study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from bovw_studio.arrays import Doubles, Floats, Image
from bovw_studio.datasets.decoding import decode_image, reading_from, resized, scale_down
from bovw_studio.datasets.reading import digest_of
from bovw_studio.datasets.retouches import SUBJECT_ZOOM, retouched
from bovw_studio.errors import ImageError
from bovw_studio.features.subjects import SubjectFinder
from bovw_studio.study.novelty import NoveltyScore, is_blank, vectors_of_new
from bovw_studio.study.study import Study
from bovw_studio.wording import named
from bovw_studio.work.workers import Work, in_chunks

Doubt = Literal["unreadable", "blank", "novel", "between", "unconvincing"]

_IMAGES_PER_CHUNK = 8
_LOOK_SIDE = 160


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a model makes of one image from outside the study."""

    path: str
    probabilities: dict[str, float]
    """Of every category, the likeliest first."""
    doubt: Doubt | None
    """Why it gets no label."""
    fault: str = ""
    """Why the file cannot be read. The fields below are of one that can."""
    novelty: float | None = None
    """Above 1, it is unlike anything in training."""
    vector: Floats | None = None
    look: Floats | None = None
    """As `look_of` gives it."""
    digest: str = ""

    @property
    def label(self) -> str | None:
        return None if self.doubt else next(iter(self.probabilities))

    @property
    def state(self) -> str:
        return "" if not self.doubt else "unreadable" if self.fault else "not sure"

    @property
    def reason(self) -> str:
        return {
            None: "",
            "unreadable": self.fault,
            "blank": "it is blank",
            "novel": "it is unlike anything in training",
            "between": f"it lies between {' and '.join(map(named, list(self.probabilities)[:2]))}",
            "unconvincing": "no category is convincing",
        }[self.doubt]

    @property
    def note(self) -> str:
        return self.reason and f"{self.state}: {self.reason}"

    @property
    def caption(self) -> str:
        """Its label, or in a few words why it has none."""
        if self.doubt == "between":
            return " or ".join(list(self.probabilities)[:2]) + "?"
        return "unlike training" if self.doubt == "novel" else self.label or self.state


def default_classifier(study: Study) -> str:
    """The one that names new images, unless the user chooses another."""
    return study.choose_classifier(None, "embedding" if "embedding" in study.trained else "pyramid")


def working_image(study: Study, source: Path | Image) -> Image:
    """A file or an array, as the study's models are to see it."""
    return study.features.prepare(_repaired(study, source, study.features.max_side))


def _repaired(study: Study, source: Path | Image, side: int | None) -> Image:
    detail = side and side * (SUBJECT_ZOOM if study.design.subject_finder else 1)
    if isinstance(source, Path):
        source = decode_image(source, detail, study.dataset.rendering)
    image = scale_down(source, detail)
    for step in study.design.treatment:
        image = (
            step.apply(image)
            if isinstance(step, SubjectFinder)
            else retouched(image, (step,), side)
        )
    return scale_down(image, side)


class Labeller:
    """One classifier of a study, and its rules for when to say "not sure"."""

    def __init__(self, study: Study, classifier: str) -> None:
        self._study, self._predictor = study, study.predictor(classifier, final=True)
        self._calibration = study.results[classifier].calibration
        self._novelty = NoveltyScore(study)

    def label_files(self, paths: Sequence[Path], work: Work) -> Iterator[list[Prediction]]:
        """Predictions in order, a few at a time. An unreadable file gets a note, and no more."""
        work.progress.begin("Classifying", len(paths))
        for predictions in work.spread(self._label_chunk, in_chunks(paths, _IMAGES_PER_CHUNK)):
            work.progress.advance(len(predictions))
            yield predictions

    def _label_chunk(self, paths: Sequence[Path]) -> list[Prediction]:
        return [*map(self._label_file, paths)]

    def _label_file(self, path: Path) -> Prediction:
        study, encode = self._study, self._predictor.encode
        try:
            image = working_image(study, path)
            fed = _repaired(study, path, None) if self._predictor.takes_originals else image
            with reading_from(str(path)):
                digest = digest_of(path.read_bytes())
        except ImageError as error:
            return Prediction(str(path), {}, "unreadable", error.reason)
        encoded = study.features.encode(image)
        view = encoded if encode == study.features.encode else encode(fed)
        (probabilities,) = self._calibration.probabilities(self._predictor.scores([view]))
        order = np.argsort(-probabilities, kind="stable")
        ranked = {study.categories[at]: float(probabilities[at]) for at in order}
        vectors = vectors_of_new(study, [encoded])
        novelty = float(self._novelty.of_vectors(vectors)[0])
        doubt = "blank" if is_blank(image, encoded) else _doubt(probabilities[order], novelty)
        return Prediction(str(path), ranked, doubt, "", novelty, vectors[0], look_of(image), digest)


def look_of(image: Image) -> Floats:
    """Measure an image's brightness, colourfulness and sharpness, at one size for all."""
    small = resized(image, _LOOK_SIDE, _LOOK_SIDE)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    detail = cv2.Laplacian(grey, cv2.CV_32F).std() / max(float(grey.std()), 1)
    return np.array([grey.mean(), np.ptp(small, axis=2).mean(), detail], np.float32)


def _doubt(descending: Doubles, novelty: float) -> Doubt | None:
    convincing = (1 + 1 / len(descending)) / 2  # Halfway from a guess to certainty.
    if novelty > 1:
        return "novel"
    if descending[0] >= convincing:
        return None
    return "between" if descending[:2].sum() >= convincing else "unconvincing"
