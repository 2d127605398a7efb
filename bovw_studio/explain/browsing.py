"""Choosing which of a study's images to look at."""

from typing import Literal

import numpy as np

from bovw_studio.arrays import Bools, Ints
from bovw_studio.study.study import Study

Selection = Literal["all", "hits", "misses", "false_alarms"]


def accepted(study: Study, classifier: str, category: int) -> Bools:
    """Mark which of the study's images the model takes for the category."""
    return study.predictor(classifier).accepts(study.results[classifier].scores, category)


def browse(
    study: Study, classifier: str, category: int, selection: Selection, *, test: bool
) -> Ints:
    """Return rows by score, the highest first. Misses come worst first, and unscored last."""
    own, yes = study.dataset.labels == category, accepted(study, classifier, category)
    scores = study.results[classifier].scores[:, category]
    negative = ~own & study.design.concerns(category)
    no = ~yes & ~np.isnan(scores)
    wanted = {"all": own, "hits": own & yes, "misses": own & no, "false_alarms": negative & yes}
    side = study.design.split.test if test else study.design.split.train
    rows = np.flatnonzero(wanted[selection] & side)
    return rows[np.argsort(scores[rows] * (1 if selection == "misses" else -1), kind="stable")]
