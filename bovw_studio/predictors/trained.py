"""A model that a study trained, on that study's features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from bovw_studio.arrays import Doubles, Floats
from bovw_studio.features.extractor import Extractor
from bovw_studio.features.learned_vocabulary import LearnedMap
from bovw_studio.features.networks.runtime import unit
from bovw_studio.features.subjects import among_like_patches
from bovw_studio.features.vectors import vectors_of
from bovw_studio.features.view import Encoded, View
from bovw_studio.features.word_map import WordMap, histograms
from bovw_studio.models.catalogue import Classifier
from bovw_studio.models.model import Model
from bovw_studio.models.scorers import Linear, Trees
from bovw_studio.predictors.predictor import Encoder, Predictor, falls


@dataclass(frozen=True, eq=False)
class TrainedPredictor(Predictor):
    """A classifier that a study trained, with the features that turn an image into its input."""

    classifier: Classifier
    model: Model
    features: Extractor
    examples: Floats

    @property
    def info(self) -> Classifier:
        return self.classifier

    @property
    def encode(self) -> Encoder:
        return self.features.encode

    def scores(self, views: Sequence[View]) -> Doubles:
        return self.model.scores(self._vectors(views), self.examples)

    def score(self, views: Sequence[View], category: int) -> Doubles:
        return self.model.score(self._vectors(views), self.examples, category)

    def obstacle(self, category: int) -> str:
        return "" if self.model.scorer(category) else "the background class has no model of its own"

    def importances(self, category: int) -> Doubles | None:
        scorer = self.model.scorer(category)
        return scorer.importances if isinstance(scorer, Trees) else None

    def evidence(self, view: View, category: int) -> Doubles:
        """A word's evidence is the fall of the score without it, shared among its patches."""
        scorer, reads = self.model.scorer(category), self.classifier.reads
        if reads == "histogram":
            return self._of_histogram(cast(WordMap, view), category)
        if reads == "pyramid" and isinstance(scorer, Linear):
            return _of_pyramid(scorer.weights[:, category], cast(WordMap, view))
        if reads == "embedding" and isinstance(scorer, Linear):
            return _of_embedding(scorer.weights[:, category], cast(LearnedMap, view))
        return super().evidence(view, category)

    def _vectors(self, views: Sequence[View]) -> Floats:
        return vectors_of(self.classifier.reads, cast(Sequence[Encoded], views))

    def _of_histogram(self, image: WordMap, category: int) -> Doubles:
        counts = image.counts()
        words = np.flatnonzero(counts)
        variants = np.tile(counts, (len(words) + 1, 1))
        variants[np.arange(len(words)), words] = 0
        scores = self.model.score(histograms(variants), self.examples, category)
        per_patch = np.zeros(len(counts))
        per_patch[words] = falls(scores) / counts[words]
        return image.lookup(per_patch)


def _of_embedding(weights: Doubles, image: LearnedMap) -> Doubles:
    """A class activation map (Zhou et al., 2016): the model's weights, applied to each patch token.

    The mean token takes every patch evenly, and is set against the usual patch. The class token has
    no such parts, but gathers patches by attention, and so is set against the usual patch of a subject.
    Both count, since attention alone would hide a backdrop that the model goes by.
    """
    patches, words = unit(image.tokens[1:]), image.vocabulary
    of_class, of_mean = weights.reshape(2, -1)
    direction = of_class + of_mean / np.linalg.norm(patches.mean(axis=0))
    own, usual = patches @ direction, words.centres @ direction
    of_subjects = usual[words.salience >= min(1, words.salience.max())]
    evidence = own - usual.mean() + image.output.attention * (own - of_subjects.mean())
    smooth = among_like_patches(image.tokens, evidence / (2 * len(patches)))
    return smooth.astype(np.float64).reshape(image.words.shape)


def _of_pyramid(weights: Doubles, image: WordMap) -> Doubles:
    """Take each word out of each cell alone, so that evidence knows where it lies.

    With r the cube roots of the counts, the score is w·r/‖r‖ plus a constant. Dropping one entry
    changes one term of each sum, so all the falls come in closed form.
    """
    counts = image.pyramid_counts()
    roots = np.cbrt(counts)
    terms = weights.reshape(counts.shape) * roots
    product, square = terms.sum(), max(np.square(roots).sum(), 1)
    lengths_without = np.sqrt(np.maximum(square - roots**2, 1))
    drops = product / np.sqrt(square) - (product - terms) / lengths_without
    per_patch = np.pad(drops / np.maximum(counts, 1), ((0, 0), (0, 1)))
    return np.sum([per_patch[cells, image.words] for cells in image.pyramid_cells()], axis=0)
