"""Pairs of images as the edges of a graph."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from bovw_studio.arrays import Array, Bools, Ints, turns_within


def components(pairs: Array, count: int) -> Ints:
    """Return the number of each image's connected component, where the pairs are edges."""
    return connected_components(_graph(pairs, np.ones(len(pairs)), count), directed=False)[1]


def best_pairs(pairs: Ints, scores: Array, count: int, per_image: int) -> Bools:
    """Select each image's best-scoring pairs, and enough others to keep each component connected."""
    order = np.argsort(-scores, kind="stable")
    ranked, kept = pairs[order], np.zeros(len(pairs), bool)
    kept[order] = (turns_within(ranked.ravel()) < per_image).reshape(-1, 2).any(axis=1)
    # A weight of zero would mean no edge.
    forest = minimum_spanning_tree(_graph(ranked, np.arange(1, len(pairs) + 1), count))
    kept[order[forest.data.astype(int) - 1]] = True
    return kept


def _graph(pairs: Array, weights: Array, count: int) -> coo_matrix:
    ends = np.asarray(pairs, np.int32).reshape(-1, 2).T
    return coo_matrix((weights, tuple(ends)), shape=(count, count))
