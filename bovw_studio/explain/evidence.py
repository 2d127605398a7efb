"""Signed evidence for any classifier, and the deletion curve that checks it.

A word's evidence in an image is how far the score falls when that word is taken out, shared among
its patches. A pixel's is how far the score falls when it is blanked.
"""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.features.pixels import PixelMap
from bovw_studio.features.word_map import WordMap, histograms
from bovw_studio.models.scorers import Linear
from bovw_studio.study.inputs import Encoded
from bovw_studio.study.study import Study

DELETED_SHARES = np.linspace(0, 0.5, 11)

_RANDOM_ORDERS = 4


def evidence(study: Study, classifier: str, category: int, image: Encoded) -> Doubles:
    """For each patch or pixel, in the shape of `image.present`."""
    if isinstance(image, PixelMap):
        return _of_pixels(study, classifier, category, image)
    model = study.results[classifier].trained.model
    if study.classifier(classifier).reads == "pyramid":
        scorer = model.scorer(category)
        assert isinstance(scorer, Linear)
        return _of_pyramid(scorer.weights[:, category], image)
    counts = image.counts()
    words = np.flatnonzero(counts)
    variants = np.tile(counts, (len(words) + 1, 1))
    variants[np.arange(len(words)), words] = 0
    scores = model.score(histograms(variants), study.examples, category)
    per_patch = np.zeros(len(counts))
    per_patch[words] = _falls(scores) / counts[words]
    return image.lookup(per_patch)


def _of_pixels(study: Study, classifier: str, category: int, image: PixelMap) -> Doubles:
    present = image.present
    places = np.arange(present.size).reshape(present.shape)
    variants = [image.without(places == place) for place in places[present]]
    values = np.zeros(present.shape)
    values[present] = _falls(study.score(classifier, [*variants, image], category))
    return values


def _falls(scores: Doubles) -> Doubles:
    """From the last score, which is the whole image's, to each of the others."""
    falls = scores[-1] - scores[:-1]
    return np.where(np.abs(falls) > 1e-12, falls, 0)


def _of_pyramid(weights: Doubles, image: WordMap) -> Doubles:
    """Take each word out of each cell alone, so that evidence knows where it lies.

    With r the cube roots of the counts, the score is w·r/‖r‖ plus a constant. Dropping one entry
    changes one term of each sum, so all the falls come in closed form.
    """
    counts = image.pyramid_counts()
    roots = np.cbrt(counts)
    terms = weights.reshape(counts.shape) * roots
    product, square = terms.sum(), max(np.square(roots).sum(), 1)
    falls = product / np.sqrt(square) - (product - terms) / np.sqrt(
        np.maximum(square - roots**2, 1)
    )
    per_patch = np.pad(falls / np.maximum(counts, 1), ((0, 0), (0, 1)))
    return np.sum([per_patch[cells, image.words] for cells in image.pyramid_cells()], axis=0)


@dataclass(frozen=True, eq=False)
class DeletionCurve:
    """The score as each of DELETED_SHARES of the patches is removed."""

    by_evidence: Doubles
    at_random: Doubles

    @property
    def advantage(self) -> float:
        """How much lower the score runs when evidence picks the patches. Above 0 is good."""
        return float(np.mean(self.at_random - self.by_evidence))


def deletion_curve(
    study: Study, classifier: str, category: int, image: Encoded, values: Doubles
) -> DeletionCurve:
    """Remove the patches with the highest `values` first, and then patches at random."""
    random, present = np.random.default_rng(study.settings.seed), image.present
    shuffles = [random.permutation(np.flatnonzero(present)) for _ in range(_RANDOM_ORDERS)]
    strongest_first = shuffles[0][np.argsort(-values.ravel()[shuffles[0]], kind="stable")]
    variants = []
    for order in [strongest_first, *shuffles]:
        for share in DELETED_SHARES:
            hidden = np.zeros(present.size, bool)
            hidden[order[: round(share * len(order))]] = True
            variants.append(image.without(hidden.reshape(present.shape)))
    scores = study.score(classifier, variants, category).reshape(-1, len(DELETED_SHARES))
    return DeletionCurve(scores[0], scores[1:].mean(axis=0))
