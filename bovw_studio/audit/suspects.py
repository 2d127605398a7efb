"""Images whose label a multi-class model disagrees with."""

from dataclasses import dataclass

import numpy as np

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


def find_suspects(study: Study, classifier: str | None = None) -> tuple[Suspect, ...]:
    """The most suspect first: by the odds of the suggestion against the label.

    The study's own models score a training image out of fold. The best multi-class one is the default.
    """
    multiclass = [name for name in study.trained if study.classifier(name).is_multiclass]
    best = max(multiclass, key=lambda name: study.results[name].measures.held_out_map)
    result, labels = study.results[classifier or best], study.dataset.labels
    probabilities = result.calibration.probabilities(np.nan_to_num(result.scores))
    suggested = probabilities.argmax(axis=1)
    is_judged = ~np.isnan(result.scores[:, 0])
    if result.set_up:
        is_judged &= np.isin(study.categories, list(result.set_up.labels))[labels]
    rows = np.flatnonzero((suggested != labels) & is_judged)
    own, other = probabilities[rows, labels[rows]], probabilities[rows, suggested[rows]]
    return tuple(
        Suspect(
            int(rows[at]), study.categories[suggested[rows[at]]], float(other[at]), float(own[at])
        )
        for at in np.argsort(own / other, kind="stable")
    )
