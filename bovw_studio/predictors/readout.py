"""From a model's outputs, of whatever kind, to the log-odds of each of a study's categories."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import expit, softmax

from bovw_studio.arrays import Bools, Doubles, require

Kind = Literal["logits", "probabilities", "sigmoid", "logit"]

NO_CATEGORY = -1
NEVER = -700.0
"""The log-odds of a category that the model does not know. No lower ones fit in a double."""
_ROUNDING = 1e-3
"""A forest's shares are summed in float32, and may come out just below 0."""
_LEAST_PROBABILITY = 1e-7
"""A float32 beside 1 resolves no less, and a forest's exact 0 must not outweigh all other scores."""


@dataclass(frozen=True)
class Readout:
    """How to turn a model's raw outputs into the log-odds of each of a study's categories."""

    kind: Kind
    """Log-probabilities are logits. "sigmoid" and "logit" are one number, for the second label."""
    categories: tuple[int, ...]
    """The category of each of the model's labels. Several may share one."""
    count: int
    """The number of the study's categories."""

    def __post_init__(self) -> None:
        require(all(NO_CATEGORY <= at < self.count for at in self.categories), "labels")

    @property
    def known(self) -> Bools:
        return np.isin(np.arange(self.count), self.categories)

    @property
    def width(self) -> int:
        """How many numbers the model gives for each image."""
        return 1 if self.kind in ("sigmoid", "logit") else len(self.categories)

    def scores(self, outputs: Doubles) -> Doubles:
        """Return (images, categories) log-odds, against all other labels including foreign ones."""
        shares = probabilities(self.kind, outputs)
        sides = (shares @ labels for labels in (self._members, ~self._members))
        own, others = (np.log(side.clip(min=np.exp(NEVER))) for side in sides)
        return np.where(self.known, own - others, NEVER)

    def contrast(self, category: int) -> Doubles:
        """A weight for each of the model's outputs: the category's labels against all others.

        Weighing the others by their probabilities would subtract the nearest rival, which lies on
        the same subject, and leave a map of noise.
        """
        own = self._members[:, category]
        weights = np.where(own, 1 / own.sum(), -1 / max(1, (~own).sum()))
        return weights[1:] if self.kind in ("sigmoid", "logit") else weights

    @cached_property
    def _members(self) -> Bools:
        return np.array(self.categories)[:, None] == np.arange(self.count)


def kind_of(outputs: Doubles, *, said_to_be_logits: bool = False) -> Kind:
    """Tell probabilities from logits by whether all (images, outputs) values lie in [0, 1].

    Logits may do so too, so the model's word counts, unless each row sums to 1.
    """
    are_shares = outputs.min() >= -_ROUNDING and outputs.max() <= 1 + _ROUNDING
    if said_to_be_logits:
        are_shares &= np.allclose(outputs.sum(axis=1), 1, atol=10 * _ROUNDING)
    if outputs.shape[1] == 1:
        return "sigmoid" if are_shares else "logit"
    return "probabilities" if are_shares else "logits"


def probabilities(kind: Kind, outputs: Doubles) -> Doubles:
    """Turn raw outputs into (images, labels) probabilities, of which each row sums to 1."""
    if kind == "logits":
        return softmax(outputs, axis=1)
    if kind == "logit":
        return expit(outputs * [-1, 1])
    shares = np.hstack([1 - outputs, outputs]) if kind == "sigmoid" else outputs
    shares = shares.clip(min=_LEAST_PROBABILITY)
    return shares / shares.sum(axis=1, keepdims=True)


def are_numbers(outputs: Doubles) -> Bools:
    """Mark the images with usable outputs. Some log-probabilities may be −∞, but not all."""
    return np.isfinite(outputs.max(axis=1))
