"""The paper's explanation: the words on which a category's trees split."""

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.models.scorers import Trees
from bovw_studio.study.study import Study

UPPER_QUARTILE = 0.75


def tree_importances(study: Study, classifier: str, category: int) -> Doubles | None:
    """Each word's mean decrease in impurity, or None where the model has no trees."""
    scorer = study.results[classifier].trained.model.scorer(category)
    return scorer.importances if isinstance(scorer, Trees) else None


def keep_upper(importances: Doubles, quantile: float = UPPER_QUARTILE) -> Doubles:
    """Zero all but the words at or above the quantile."""
    return np.where(importances >= np.quantile(importances, quantile), importances, 0.0)
