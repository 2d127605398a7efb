"""Choosing which of a study's images to look at."""

from typing import Literal

import numpy as np

from bovw_studio.arrays import Bools, Ints
from bovw_studio.study.study import Study

Outcome = Literal["all", "hits", "misses", "false_alarms"]


def accepted(study: Study, classifier: str, category: int) -> Bools:
    """Which of the study's images the model takes for the category."""
    return study.predictor(classifier).accepts(study.results[classifier].scores, category)


def browse(study: Study, classifier: str, category: int, outcome: Outcome, *, test: bool) -> Ints:
    """Rows by score, the highest first. Misses come worst first, and unscored images last."""
    own, yes = study.dataset.labels == category, accepted(study, classifier, category)
    scores = study.results[classifier].scores[:, category]
    negative = ~own & study.design.concerns(category)
    no = ~yes & ~np.isnan(scores)
    wanted = {"all": own, "hits": own & yes, "misses": own & no, "false_alarms": negative & yes}[
        outcome
    ]
    rows = np.flatnonzero(wanted & (study.design.split.test if test else study.design.split.train))
    return rows[np.argsort(scores[rows] * (1 if outcome == "misses" else -1), kind="stable")]
