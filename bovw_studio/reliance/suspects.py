"""Images whose label a model disagrees with."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.study.out_of_fold import out_of_fold_probabilities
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


def best_multiclass(study: Study) -> str:
    multiclass = [name for name in study.trained if study.classifier(name).is_multiclass]
    return max(multiclass, key=study.held_out_maps.__getitem__)


def find_suspects(study: Study, classifier: str | None = None) -> tuple[Suspect, ...]:
    """The most suspect first: those whose label the model finds least likely.

    Test images are ranked among the training ones. The default is the best multi-class model.
    """
    name = classifier or best_multiclass(study)
    result, labels = study.results[name], study.dataset.labels
    probabilities = out_of_fold_probabilities(study, name)
    suggested, is_judged = probabilities.argmax(axis=1), ~np.isnan(probabilities[:, 0])
    if result.set_up:
        is_judged &= np.isin(study.categories, list(result.set_up.labels))[labels]
    rows = np.flatnonzero((suggested != labels) & is_judged)
    own, other = probabilities[rows, labels[rows]], probabilities[rows, suggested[rows]]
    return tuple(
        Suspect(
            int(rows[at]), study.categories[suggested[rows[at]]], float(other[at]), float(own[at])
        )
        for at in np.lexsort((-other, own))
    )
