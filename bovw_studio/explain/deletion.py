"""The deletion curve, which checks that a heat-map points at what the score depends on."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.features.view import View
from bovw_studio.predictors.predictor import Predictor

DELETED_SHARES = np.linspace(0, 0.5, 11)

_RANDOM_ORDERS = 4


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
    predictor: Predictor, category: int, image: View, values: Doubles, seed: int
) -> DeletionCurve:
    """Remove the patches with the highest `values` first, and then patches at random."""
    random, present = np.random.default_rng(seed), image.present
    shuffles = [random.permutation(np.flatnonzero(present)) for _ in range(_RANDOM_ORDERS)]
    strongest_first = shuffles[0][np.argsort(-values.ravel()[shuffles[0]], kind="stable")]
    variants = []
    for order in [strongest_first, *shuffles]:
        for share in DELETED_SHARES:
            hidden = np.zeros(present.size, bool)
            hidden[order[: round(share * len(order))]] = True
            variants.append(image.without(hidden.reshape(present.shape)))
    scores = predictor.score(variants, category).reshape(-1, len(DELETED_SHARES))
    return DeletionCurve(scores[0], scores[1:].mean(axis=0))
