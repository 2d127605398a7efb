"""Heat-maps: what one classifier looked at, when asked about one category."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from bovw_studio.arrays import Doubles, Floats, Image
from bovw_studio.errors import ImageError, SettingsError
from bovw_studio.explain.deletion import DeletionCurve, deletion_curve
from bovw_studio.features.view import View
from bovw_studio.features.word_map import WordMap
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress

UPPER_QUARTILE = 0.75
DEFAULT_CLASSIFIER = "adaboost"

Method = Literal["importance", "evidence"]

_SCALE_IMAGES = 6
_MEAN_IMAGES = 60
_MEAN_SIDE = 192


@dataclass(frozen=True, eq=False)
class HeatMap:
    """How much each pixel of one image matters to one classifier's score for a category."""

    image: Image
    """The image as the model saw it."""
    heat: Floats
    """(rows, columns). Importance is never negative. Evidence is, where it speaks against."""
    scale: float
    """The size of heat that gets the strongest colour."""
    method: Method
    model: str
    """The classifier's name."""
    subject: str
    """What is shown, such as "evidence for minaret"."""
    score: float | None = None
    view: View | None = None
    evidence: Doubles | None = None
    """The evidence of each of the view's parts, if the heat was spread from that."""

    @property
    def title(self) -> str:
        return f"{self.model}: {self.subject}"


class Explainer:
    """Draws one classifier's heat-maps for one category. Only trees can give importance."""

    def __init__(
        self,
        study: Study,
        classifier: str,
        category: int,
        method: Method = "importance",
        quantile: float = UPPER_QUARTILE,
        *,
        final: bool = False,
    ) -> None:
        self.study, self.classifier, self.category = study, classifier, category
        self._predictor, name = study.predictor(classifier, final=final), study.categories[category]
        if obstacle := self._predictor.obstacle(category):
            raise SettingsError(
                f"There is no heat-map for “{name}”: {obstacle}. Choose another category or model."
            )
        self._importances = self._predictor.importances(category)
        self.method: Method = "evidence" if self._importances is None else method
        self._quantile = quantile
        self._model, self._subject = study.classifier(classifier).name, f"{self.method} for {name}"

    @property
    def is_slow(self) -> bool:
        return self._predictor.is_slow_to_explain

    def explain(self, source: Image | int) -> HeatMap:
        """The heat-map of an image at the working size, or of a row, whose tokens may be cached."""
        *_, last = self.explain_in_steps(source)
        return last

    def explain_in_steps(self, source: Image | int) -> Iterator[HeatMap]:
        """A slow model gives a coarse map first, and then ever sharper ones."""
        image, view = self._seen(source)
        seen, score = view.picture(image), float(self._predictor.score([view], self.category)[0])
        about = self.method, self._model, self._subject, score, view
        if self.method == "importance":
            # Importance has one scale for the whole category. Evidence varies too much for that.
            heat = self.heat(view)
            yield HeatMap(seen, heat, self._category_scale or _robust_peak(heat) or 1.0, *about)
            return
        for values in self._predictor.evidence_in_steps(view, self.category):
            heat = view.spread(values)
            yield HeatMap(seen, heat, _robust_peak(heat) or 1.0, *about, values)

    def heat(self, view: View) -> Floats:
        """Return the heat on each pixel. A slow model gives only its first, coarse estimate."""
        if self.method == "evidence":
            return view.spread(next(self._predictor.evidence_in_steps(view, self.category)))
        assert isinstance(view, WordMap)
        return view.paint(self.patch_values(view))

    def patch_values(self, view: View) -> Doubles:
        if self.method == "evidence":
            return self._predictor.evidence(view, self.category)
        assert isinstance(view, WordMap)
        assert self._importances is not None
        return view.lookup(keep_upper(self._importances, self._quantile))

    def deletion_curve(self, view: View, evidence: Doubles | None = None) -> DeletionCurve:
        values = self._predictor.evidence(view, self.category) if evidence is None else evidence
        seed = self.study.settings.seed
        return deletion_curve(self._predictor, self.category, view, values, seed)

    def mean(self, progress: Progress) -> HeatMap:
        """The category's mean training image and mean heat-map, stretched to a common shape."""
        images, heats = [], []
        for image, view in self._examples(_MEAN_IMAGES):
            progress.check()
            images.append(view.picture(image))
            heats.append(self.heat(view))
        if not images:
            raise ImageError(str(self.study.dataset.root), "none of its images can be read")
        shape = np.median([heat.shape for heat in heats], axis=0)
        rows, columns = np.maximum(1, shape * min(1, _MEAN_SIDE / shape.max())).astype(int).tolist()
        image, heat = (
            np.mean([cv2.resize(a, (columns, rows), interpolation=cv2.INTER_AREA) for a in each], 0)
            for each in (images, heats)
        )
        subject, scale = f"{self._subject}, mean of {len(images)} images", _robust_peak(heat) or 1.0
        return HeatMap(image.astype(np.uint8), heat, scale, self.method, self._model, subject)

    def word_importances(self) -> Doubles:
        """Each word's share: of the trees' splits, or else of the evidence in a few images."""
        if self._importances is not None:
            return self._importances
        totals = np.zeros(len(self.study.features) + 1)
        for _, view in self._examples(2 * _SCALE_IMAGES):
            assert isinstance(view, WordMap)
            totals += np.bincount(view.words.ravel(), self.patch_values(view).ravel(), len(totals))
        return np.abs(totals[:-1]) / (np.abs(totals).sum() or 1)

    @cached_property
    def _category_scale(self) -> float:
        heats = [self.heat(view).ravel() for _, view in self._examples(_SCALE_IMAGES)]
        return _robust_peak(np.concatenate(heats)) if heats else 0.0

    def _examples(self, most: int) -> Iterator[tuple[Image, View]]:
        """Some of the category's training images: those that are still there."""
        rows = self.study.design.evenly_shuffled
        for row in rows[self.study.dataset.labels[rows] == self.category][:most]:
            with suppress(ImageError):
                yield self._seen(row)

    def _seen(self, source: Image | int) -> tuple[Image, View]:
        if isinstance(source, np.ndarray):
            return source, self._predictor.encode(source)
        study, image = self.study, self.study.read(source)
        if self._predictor.encode != study.features.encode:
            return image, self._predictor.encode(image)
        entry = study.dataset.entries[source]
        return image, study.features.encode_entry(study.dataset.root, entry, image)


def _robust_peak(heat: Floats) -> float:
    """Return the 98th percentile of the heat, so that one hot speck does not wash out the rest."""
    sizes = np.abs(heat[heat != 0])
    return float(np.quantile(sizes, 0.98)) if len(sizes) else 0.0


def keep_upper(importances: Doubles, quantile: float = UPPER_QUARTILE) -> Doubles:
    """Zero all but the words at or above the quantile."""
    return np.where(importances >= np.quantile(importances, quantile), importances, 0.0)
