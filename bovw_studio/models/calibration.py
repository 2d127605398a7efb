"""From scores to probabilities, fitted on scores of images that the model had not seen."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, log_softmax, softmax

from bovw_studio.arrays import Array, Bools, Doubles, Ints


@dataclass(frozen=True, eq=False)
class Calibration:
    """softmax(sharpness · asinh(slope · score + offset)), with a slope and offset per category.

    The asinh keeps the order of the scores, and tames those of naive Bayes, which reach millions.
    """

    slopes: Doubles
    offsets: Doubles
    sharpness: float = 1.0
    takes_log_odds: bool = False
    """A user's model keeps its own probabilities: it may have seen any image that we could fit to."""

    @staticmethod
    def plain(categories: int) -> "Calibration":
        return Calibration(np.ones(categories), np.zeros(categories))

    def probabilities(self, scores: Array) -> Doubles:
        return softmax(self.sharpness * self._logits(scores), axis=-1)

    def labels(self, scores: Array) -> Ints:
        """The likeliest category of each row. A background class has no model, and so scores 0."""
        return self._logits(np.nan_to_num(scores)).argmax(axis=-1)

    def sharpened_to(self, scores: Array, labels: Ints) -> "Calibration":
        """Fit the sharpness to held-out scores, by temperature scaling (Guo et al., 2017)."""
        logits = self._logits(scores)
        count, categories = logits.shape
        # As Platt does: a few images that are all right do not prove certainty.
        doubt = 1 / (count + 2)

        def loss(log_sharpness: float) -> float:
            logs = log_softmax(np.exp(log_sharpness) * logits, axis=1)
            right = logs[np.arange(count), labels]
            wrong = (logs.sum(axis=1) - right) / (categories - 1)
            return -float(np.mean((1 - doubt) * right + doubt * wrong))

        found = minimize_scalar(loss, bounds=(-8, 6), method="bounded", options={"xatol": 1e-3})
        return replace(self, sharpness=float(np.exp(found.x)))

    def _logits(self, scores: Array) -> Doubles:
        if self.takes_log_odds:
            return log_expit(scores)
        return np.arcsinh(scores * self.slopes + self.offsets)


def log_odds_line(scores: Array, positive: Bools) -> tuple[float, float]:
    """Return the slope and offset that put one binary scorer on a scale that all share.

    They give the log-odds if each side's scores are normal, with a common variance.
    """
    sides = scores[positive], scores[~positive]
    high, low = (float(side.mean()) for side in sides)
    variance = float(np.mean([side.var() for side in sides])) + (high - low) ** 2 / 100
    slope = (high - low) / variance if high > low else 0.0
    return slope, -slope * (high + low) / 2
