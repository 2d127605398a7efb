"""Each image's probabilities, from a model that was not trained on it."""

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.study.study import Study
from bovw_studio.work.workers import slices

_IMAGES_AT_ONCE = 2_048


def out_of_fold_probabilities(study: Study, classifier: str) -> Doubles:
    """(images, categories). A row is NaN where a table lacks it. A user's model may have seen any."""
    result, trained = study.results[classifier], study.trained.get(classifier)
    scores = result.scores.copy()
    # A binary model has scored only its own training images and the test images.
    for category in study.design.modelled if trained else ():
        unseen = np.flatnonzero(np.isnan(scores[:, category]))
        for rows in (unseen[part] for part in slices(len(unseen), _IMAGES_AT_ONCE)):
            assert trained
            scores[rows, category] = trained.model.score(
                study.examples[rows], study.examples, category
            )
    probabilities = result.calibration.probabilities(np.nan_to_num(scores))
    probabilities[np.isnan(scores).all(axis=1)] = np.nan
    return probabilities
