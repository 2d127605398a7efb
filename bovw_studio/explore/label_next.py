"""Which new images are best labelled next: the uncertain ones, and no two alike."""

from collections.abc import Sequence

import numpy as np

from bovw_studio.arrays import Doubles, Floats, Ints
from bovw_studio.features.networks.runtime import unit
from bovw_studio.study.classify import Prediction

_MOST_PICKED, _MOST_WEIGHED = 500, 4_000
"""So many are picked with care, from so many of the most uncertain. The rest follow by their doubt."""


def label_next(predictions: Sequence[Prediction]) -> list[int | None]:
    """Rank each prediction from 1. A blank image comes last, and an unreadable one has no rank."""
    readable = [each for each in predictions if each.vector is not None]
    if not readable:
        return [None] * len(predictions)
    likeliest = np.array([list(each.probabilities.values())[:2] for each in readable])
    margins = np.where([each.doubt == "blank" for each in readable], 1, np.subtract(*likeliest.T))
    order = labelling_order(np.array([each.vector for each in readable]), margins)
    ranks = iter((1 + np.argsort(order)).tolist())
    return [None if each.vector is None else next(ranks) for each in predictions]


def labelling_order(vectors: Floats, margins: Doubles) -> Ints:
    """Order images greedily by their doubt, times their distance from the nearest one before them.

    A margin is the probability of the likeliest category, less that of the next.
    """
    by_doubt = np.argsort(margins, kind="stable")
    rows = by_doubt[:_MOST_WEIGHED]
    directions, doubts = unit(vectors[rows] - vectors.mean(axis=0)), 1 - margins[rows]
    distances, picked = np.ones(len(rows)), list[int]()
    for _ in range(min(len(rows), _MOST_PICKED)):
        worth = doubts * distances
        worth[picked] = -1
        picked.append(int(worth.argmax()))
        distances = np.minimum(distances, (1 - directions @ directions[picked[-1]]).clip(min=0))
    return np.append(by_doubt[picked], np.delete(by_doubt, picked))
