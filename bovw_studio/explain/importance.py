"""The paper's explanation: the words on which a category's trees split."""

import numpy as np

from bovw_studio.arrays import Doubles

UPPER_QUARTILE = 0.75


def keep_upper(importances: Doubles, quantile: float = UPPER_QUARTILE) -> Doubles:
    """Zero all but the words at or above the quantile."""
    return np.where(importances >= np.quantile(importances, quantile), importances, 0.0)
