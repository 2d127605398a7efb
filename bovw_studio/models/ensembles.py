"""AdaBoost and the random forest. One fit serves every number of trees, as its first trees."""

import math

import numpy as np

from bovw_studio.arrays import Array, Doubles, Ints
from bovw_studio.models.scorers import Trees
from bovw_studio.models.trees import LEAF, Examples, Nodes, boost, empty_nodes, grow_forest
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import slices

_TREES_BETWEEN_CHECKS = 25


def fit_adaboost(
    examples: Examples, sizes: list[int], depth: int, seed: int, progress: Progress
) -> list[Trees]:
    """A booster for each number of trees in `sizes`. It scores its weighted vote, in [−1, 1]."""
    count, dimensions = examples.vectors.shape
    most = max(sizes)
    nodes, roots = empty_nodes(most * 2 ** (depth + 1)), np.zeros(most + 1, np.int64)
    decreases, votes = np.zeros((most, dimensions)), np.zeros(most)
    weights, state = np.full(count, 1 / count), _random_state(seed)
    for batch in slices(most, _TREES_BETWEEN_CHECKS):
        progress.check()
        ahead = roots[batch.start :]
        done = boost(examples, weights, depth, state, nodes, ahead, decreases[batch], votes[batch])
        if batch.start + done < batch.stop:
            most = batch.start + done + 1
            break
    leaves = nodes.features == LEAF
    nodes.values[leaves] = np.where(nodes.values[leaves] > 0.5, 1, -1)
    return [_first_trees(min(size, most), nodes, roots, votes, decreases) for size in sizes]


def fit_forest(examples: Examples, sizes: list[int], seed: int, progress: Progress) -> list[Trees]:
    """A forest for each number of trees in `sizes`. It scores its mean probability, less a half."""
    count, dimensions = examples.vectors.shape
    most = max(sizes)
    nodes, roots = empty_nodes(most * 2 * count), np.zeros(most + 1, np.int64)
    decreases, state = np.zeros((most, dimensions)), _random_state(seed)
    for batch in slices(most, _TREES_BETWEEN_CHECKS):
        progress.check()
        grow_forest(
            examples, math.isqrt(dimensions), state, nodes, roots[batch.start :], decreases[batch]
        )
    nodes.values[: roots[-1]][nodes.features[: roots[-1]] == LEAF] -= 0.5
    return [_first_trees(size, nodes, roots, np.ones(most), decreases) for size in sizes]


def _random_state(seed: int) -> Array:
    return np.random.default_rng(seed).integers(2**63, size=1, dtype=np.uint64)


def _first_trees(size: int, nodes: Nodes, roots: Ints, votes: Doubles, decreases: Doubles) -> Trees:
    shares = _normalised(votes[:size])
    importances = _normalised(shares @ _normalised(decreases[:size]))
    features, values, lefts = Nodes(*(array[: roots[size]].copy() for array in nodes))
    return Trees(features, values, lefts, roots[:size].copy(), shares, importances)


def _normalised(values: Doubles) -> Doubles:
    sums = values.sum(axis=-1, keepdims=True)
    return values / np.where(sums > 0, sums, 1)
