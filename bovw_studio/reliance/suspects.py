"""Images whose label a model disagrees with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from bovw_studio.arrays import Doubles
from bovw_studio.study.study import Study
from bovw_studio.work.workers import slices

STRONG_ODDS = 20
"""A suspect is strong where the model finds its suggestion this much likelier than the label."""
GOOD_JUDGE = 0.85
"""The accuracy under which most of a model's doubts are its own mistakes, however sure it is."""
MANY = 0.02
"""Of all images. A few wrong labels turn up in any dataset."""
OWN_TYPICAL = 0.3
"""At most this share of a good judge's own mistakes are typical. Of flipped labels, most are."""
_IMAGES_AT_ONCE = 2_048


@dataclass(frozen=True)
class Suspect:
    """An image that a model would put in another category."""

    row: int
    suggested: str
    probability: float
    """Of the suggested category."""
    label_probability: float
    is_typical: bool = False
    """Whether the model is surer of it than of a quarter of the images that it names rightly."""

    @property
    def is_strong(self) -> bool:
        return self.probability > max(0.5, STRONG_ODDS * self.label_probability)


def best_multiclass(study: Study) -> str:
    """Return the study's own multi-class model that did best in cross-validation."""
    multiclass = [name for name in study.trained if study.classifier(name).is_multiclass]
    return max(multiclass, key=study.held_out_maps.__getitem__)


def find_suspects(study: Study, classifier: str | None = None) -> tuple[Suspect, ...]:
    """Return the images whose label the model disagrees with, the least likely label first.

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
    second, first = np.partition(np.nan_to_num(probabilities), -2, axis=1)[:, -2:].T
    doubts = second / first.clip(min=1e-12)
    is_typical = doubts <= np.quantile(
        doubts[is_judged & (suggested == labels)].tolist() or 0, 0.75
    )
    suspects = [
        Suspect(
            row,
            study.categories[suggested[row]],
            float(other[at]),
            float(own[at]),
            bool(is_typical[row]),
        )
        for at, row in enumerate(rows.tolist())
    ]
    return tuple(suspects[at] for at in np.lexsort((-other, own)))


def is_good_judge(suspects: Sequence[Suspect], images: int) -> bool:
    """Say whether a model agrees with enough labels for its doubts to be told from its mistakes."""
    return len(suspects) <= (1 - GOOD_JUDGE) * images


def likely_wrong_labels(suspects: Sequence[Suspect], images: int) -> int:
    """Count the typical suspects, or return 0 if the judge's own mistakes could explain them.

    Those lie near the boundary between two categories, and a wrong label may lie anywhere.
    """
    typical = sum(each.is_typical for each in suspects)
    chance = bdtrc(typical - 1, len(suspects), OWN_TYPICAL)
    are_many = typical > max(1, MANY * images) and chance < 0.05
    return typical if is_good_judge(suspects, images) and are_many else 0


def out_of_fold_probabilities(study: Study, classifier: str) -> Doubles:
    """Return each image's probabilities, from a model that was not trained on it.

    They are shaped (images, categories), with NaN in a row that a table lacks. A model of the user's
    may have seen any image.
    """
    result, trained = study.results[classifier], study.trained.get(classifier)
    scores = result.scores.copy()
    # A binary model has scored only its own training images and the test images.
    if trained:
        for at in study.design.modelled:
            unseen = np.flatnonzero(np.isnan(scores[:, at]))
            for rows in (unseen[part] for part in slices(len(unseen), _IMAGES_AT_ONCE)):
                scores[rows, at] = trained.model.score(study.examples[rows], study.examples, at)
    probabilities = result.calibration.probabilities(np.nan_to_num(scores))
    probabilities[np.isnan(scores).all(axis=1)] = np.nan
    return probabilities
