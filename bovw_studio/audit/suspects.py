"""Images whose label the study's multi-class model, not having seen them, disagrees with."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.study.study import Study

STRONG_ODDS = 20
"""A suspect is strong where the model finds its suggestion this much likelier than the label."""


@dataclass(frozen=True)
class Suspect:
    row: int
    suggested: str
    probability: float
    """Of the suggested category."""
    label_probability: float

    @property
    def is_strong(self) -> bool:
        return self.probability > max(0.5, STRONG_ODDS * self.label_probability)


def held_out_probabilities(study: Study) -> Doubles:
    """(images, categories): out of fold for training images, and from the final model for others."""
    multiclass = [name for name in study.trained if study.classifier(name).is_multiclass]
    best = max(multiclass, key=lambda name: study.results[name].measures.held_out_map)
    result = study.results[best]
    return result.calibration.probabilities(result.scores)


def find_suspects(study: Study) -> tuple[Suspect, ...]:
    """The most suspect first: by the odds of the suggestion against the label."""
    probabilities, labels = held_out_probabilities(study), study.dataset.labels
    suggested = probabilities.argmax(axis=1)
    rows = np.flatnonzero(suggested != labels)
    own, best = probabilities[rows, labels[rows]], probabilities[rows, suggested[rows]]
    return tuple(
        Suspect(
            int(rows[at]), study.categories[suggested[rows[at]]], float(best[at]), float(own[at])
        )
        for at in np.argsort(own / best, kind="stable")
    )
