"""What Compare, Inspect, Audit and Classify need of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

import numpy as np

from bovw_studio.arrays import Array, Bools, Doubles, Image
from bovw_studio.features.view import View
from bovw_studio.models.catalogue import ClassifierInfo

Encoder = Callable[[Image], View]


class Predictor(ABC):
    """Any model that scores images. It sees each as a `View`, in which a region can be hidden."""

    tag: ClassVar[str]
    """Names the class in project files, for good. A stored predictor is a frozen dataclass."""
    takes_originals: ClassVar[bool] = False
    """Whether it resizes an image itself, and so is fed the original and not the working size."""

    @property
    @abstractmethod
    def info(self) -> ClassifierInfo:
        """Its id, its name and its look."""

    @property
    @abstractmethod
    def encode(self) -> Encoder:
        """From an image at the working size to its view. Equal encoders give equal views."""

    @abstractmethod
    def scores(self, views: Sequence[View]) -> Doubles:
        """A table of (views, the study's categories), in which higher means likelier."""

    def score(self, views: Sequence[View], category: int) -> Doubles:
        """One column of `scores`."""
        return self.scores(views)[:, category]

    def judge(self, views: Sequence[View], category: int) -> tuple[Doubles, Bools]:
        """Return each view's score for the category, and whether the model accepts it."""
        if not self.info.is_multiclass:
            scores = self.score(views, category)
            return scores, scores > 0
        table = self.scores(views)
        return table[:, category], self.accepts(table, category)

    def accepts(self, table: Array, category: int) -> Bools:
        """Which rows of a table of scores the model takes for the category."""
        if self.info.is_multiclass:
            return table.argmax(axis=1) == category
        return table[:, category] > 0

    @property
    def absence(self) -> str:
        """Why it can score no new image at all, as a clause. Empty where the model is at hand."""
        return ""

    def obstacle(self, category: int) -> str:
        """Why it cannot score new images for the category, as a clause. Empty where it can."""
        return self.absence

    @property
    def is_slow_to_explain(self) -> bool:
        """Whether a heat-map takes so many passes that only one which is asked for is drawn."""
        return False

    def evidence_in_steps(self, view: View, category: int) -> Iterator[Doubles]:
        """Ever better estimates of `evidence`, the first of them soon."""
        yield self.evidence(view, category)

    def evidence(self, view: View, category: int) -> Doubles:
        """How far the score falls when each part is hidden, in the shape of `view.present`."""
        present = view.present
        places = np.arange(present.size).reshape(present.shape)
        variants = [view.without(places == place) for place in places[present]]
        values = np.zeros(present.shape)
        values[present] = falls(self.score([*variants, view], category))
        return values

    def importances(self, category: int) -> Doubles | None:
        """Each word's mean decrease in impurity, where the model is made of trees."""
        return None


def falls(scores: Doubles) -> Doubles:
    """Return how far each score lies below the last, which is the whole image's."""
    below = scores[-1] - scores[:-1]
    return np.where(np.abs(below) > 1e-12, below, 0)
