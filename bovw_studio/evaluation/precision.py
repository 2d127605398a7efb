"""Precision, recall and average precision (AP), from continuous scores."""

import numpy as np

from bovw_studio.arrays import Array, Bools, Bytes, Doubles, Ints
from bovw_studio.work.kernels import kernel


def precision_recall(scores: Array, positive: Bools) -> tuple[Doubles, Doubles]:
    """Return the precision and the recall at each distinct score, from the highest down."""
    order, last_of_tie = _ranking(scores)
    hits = np.cumsum(positive[order])[last_of_tie]
    return hits / (np.flatnonzero(last_of_tie) + 1), hits / hits[-1]


def average_precision(scores: Array, positive: Bools) -> float:
    """Return the area under the precision-recall steps: the mean precision at the positives."""
    ranked, hits = np.sort(scores), np.sort(scores[positive])
    precisions = (len(hits) - hits.searchsorted(hits)) / (len(ranked) - ranked.searchsorted(hits))
    return float(precisions.sum()) / len(hits)


def resampled_average_precision(
    scores: Array, positive: Bools, draws: Bytes, rows: Ints
) -> Doubles:
    """Return the AP in each bootstrap sample, or NaN where it holds no positive.

    `draws[rows[i]]` says how often each sample drew the image behind `scores[i]`.
    """
    order, last_of_tie = _ranking(scores)
    sums = np.zeros((4, draws.shape[1]), np.float32)
    _sweep(rows[order], positive[order], last_of_tie, draws, sums)
    _, hits, _, area = sums.astype(np.float64)
    return area / np.where(hits > 0, hits, np.nan)


def _ranking(scores: Array) -> tuple[Ints, Bools]:
    order = np.argsort(-scores, kind="stable")
    return order, np.append(np.diff(scores[order]) != 0, True)


@kernel
def _sweep(rows: Ints, positive: Bools, last_of_tie: Bools, draws: Bytes, sums: Array) -> None:
    seen, hits, new_hits, area = sums[0], sums[1], sums[2], sums[3]
    pending = False
    for rank in range(len(rows)):
        drawn = draws[rows[rank]]
        for sample in range(len(drawn)):
            seen[sample] += np.float32(drawn[sample])
        if positive[rank]:
            pending = True
            for sample in range(len(drawn)):
                new_hits[sample] += np.float32(drawn[sample])
        if pending and last_of_tie[rank]:
            pending = False
            for sample in range(len(drawn)):
                hits[sample] += new_hits[sample]
                area[sample] += new_hits[sample] * hits[sample] / max(seen[sample], np.float32(1))
                new_hits[sample] = 0
