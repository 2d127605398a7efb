"""A fitted model: one binary scorer per category, or one scorer for them all."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bovw_studio.arrays import Doubles, Floats, require
from bovw_studio.models.scorers import Scorer


@dataclass(frozen=True, eq=False)
class PerCategory:
    """A one-against-the-rest model, which has a binary scorer for each category."""

    tag: ClassVar[str] = "per_category"

    scorers: tuple[Scorer | None, ...]
    """None for a background class, which has no model and scores 0: the others' boundary."""

    def scores(self, vectors: Floats, examples: Floats) -> Doubles:
        """Score every category, as (images, categories)."""
        columns = [self.score(vectors, examples, at) for at in range(len(self.scorers))]
        return np.column_stack(columns)

    def score(self, vectors: Floats, examples: Floats, category: int) -> Doubles:
        """One category's score, which is above 0 where the model says yes."""
        scorer = self.scorers[category]
        return scorer.score(vectors, examples) if scorer else np.zeros(len(vectors))

    def scorer(self, category: int) -> Scorer | None:
        return self.scorers[category]

    def check(self, dimensions: int, examples: int, categories: int) -> None:
        require(len(self.scorers) == categories, "number of scorers")
        for scorer in filter(None, self.scorers):
            scorer.check(dimensions, examples, ())


@dataclass(frozen=True, eq=False)
class MultiClass:
    """A model with one scorer that scores all categories at once."""

    tag: ClassVar[str] = "multi_class"

    joint: Scorer

    def scores(self, vectors: Floats, examples: Floats) -> Doubles:
        """Score every category, as (images, categories)."""
        return self.joint.score(vectors, examples)

    def score(self, vectors: Floats, examples: Floats, category: int) -> Doubles:
        return self.scores(vectors, examples)[:, category]

    def scorer(self, category: int) -> Scorer | None:
        return self.joint

    def check(self, dimensions: int, examples: int, categories: int) -> None:
        self.joint.check(dimensions, examples, (categories,))


Model = PerCategory | MultiClass
