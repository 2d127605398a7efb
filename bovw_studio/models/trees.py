"""A compiled grower of binary decision trees, and the booster and forest built on it.

Splits are exact and by Gini impurity. With P the positive weight and W the whole weight on a side,
the weighted impurity is 2(P − P²/W), so the best split is the one with the largest

    P_left²/W_left + P_right²/W_right.

That sum is convex along a run of examples of one class, so its maximum lies where the class changes
(Fayyad and Irani, 1992). Each feature is therefore sorted just once, into runs of one class. A node
adds its examples' weights into those runs and tries only their ends: a few dozen places for a
category of twenty images, however many negatives there are.
"""

from typing import NamedTuple

import numpy as np

from bovw_studio.arrays import Array, Bools, Doubles, Floats, Ints
from bovw_studio.work.kernels import kernel

LEAF = -1
MAX_EXAMPLES = 2**16

_BLOCK = 16
"""Features searched together: enough to fill vector registers, few enough to stay in cache."""
_NEGLIGIBLE = 1e-12
_MIN_WEIGHT = float(np.finfo(np.float64).eps)


class Examples(NamedTuple):
    """Training examples that `presort` has prepared for the search for splits."""

    vectors: Floats
    positive: Bools
    runs: Array
    """(examples, features): the run that holds each example, in that feature's sorted order."""
    run_counts: Ints


class Nodes(NamedTuple):
    """Trees, end to end. A node's right child follows its left one."""

    features: Array
    values: Doubles
    """A split's threshold, with "at most" going left, or a leaf's share of positive weight."""
    lefts: Array


def presort(vectors: Floats, positive: Bools) -> Examples:
    """Sort each feature into runs. Equal values cannot be parted, so they share a run."""
    assert len(vectors) <= MAX_EXAMPLES
    columns = np.ascontiguousarray(vectors.T)
    runs = np.empty(vectors.shape, np.uint16)
    _number_runs(columns, np.argsort(columns, axis=1), positive, runs)
    return Examples(vectors, positive, runs, runs.max(axis=0).astype(np.int64) + 1)


@kernel
def _number_runs(columns: Floats, order: Ints, positive: Bools, runs: Array) -> None:
    mixed = 2
    for feature in range(len(columns)):
        values, rows = columns[feature], order[feature]
        run, previous, start = -1, mixed, 0
        while start < len(rows):
            end, kind = start + 1, int(positive[rows[start]])
            while end < len(rows) and values[rows[end]] == values[rows[start]]:
                kind = kind if positive[rows[end]] == positive[rows[start]] else mixed
                end += 1
            run += kind != previous or kind == mixed
            for rank in range(start, end):
                runs[rows[rank], feature] = run
            previous, start = kind, end


@kernel
def _best_split(
    examples: Examples,
    weights: Doubles,
    rows: Ints,
    features: Ints,
    whole_positive: float,
    whole: float,
    sums: Doubles,
) -> tuple[float, int, int]:
    """The largest gain among these features, its feature, and the last run on its left."""
    runs, positive = examples.runs, examples.positive
    best = (0.0, LEAF, 0)
    tiny = _NEGLIGIBLE * whole  # Keeps an empty side from dividing by zero.
    state = np.empty((4, _BLOCK))
    negatives, positives, gains, ends = state[0], state[1], state[2], state[3]
    for start in range(0, len(features), _BLOCK):
        block = features[start : start + _BLOCK]
        run_count = 0
        for feature in block:
            run_count = max(run_count, examples.run_counts[feature])
        for at in range(run_count * 2 * _BLOCK):
            sums[at] = 0.0
        for row in rows:
            weight, side = weights[row], np.uint64(positive[row] * _BLOCK)
            # Unsigned indices spare numba's test for negative ones, in the hottest loop of all.
            for lane in range(len(block)):
                run = runs[np.uint64(row), np.uint64(block[lane])]
                sums[run * np.uint64(2 * _BLOCK) + side + np.uint64(lane)] += weight
        state[:] = 0.0
        for run in range(run_count - 1):
            at = run * 2 * _BLOCK
            for lane in range(len(gains)):
                negatives[lane] += sums[np.uint64(at + lane)]
                positives[lane] += sums[np.uint64(at + _BLOCK + lane)]
                left_positive, right_positive = positives[lane], whole_positive - positives[lane]
                left = negatives[lane] + left_positive + tiny
                right = whole - left + 2 * tiny
                gain = (left_positive**2 * right + right_positive**2 * left) / (left * right)
                ends[lane] = run if gain > gains[lane] else ends[lane]
                gains[lane] = max(gain, gains[lane])
        for lane in range(len(block)):
            gain = gains[lane] - whole_positive**2 / whole
            if gain > best[0] + tiny:
                best = (gain, block[lane], int(ends[lane]))
    return best


@kernel
def _partition(examples: Examples, rows: Ints, feature: int, last_run: int) -> tuple[int, float]:
    """Move the left side's rows to the front. Returns their number, and the threshold."""
    on_left, highest_left, lowest_right = 0, -np.inf, np.inf
    for at in range(len(rows)):
        row = rows[at]
        value = np.float64(examples.vectors[row, feature])
        if examples.runs[row, feature] <= last_run:
            rows[at], rows[on_left] = rows[on_left], row
            on_left += 1
            highest_left = max(highest_left, value)
        else:
            lowest_right = min(lowest_right, value)
    return on_left, (highest_left + lowest_right) / 2


@kernel
def _random_below(state: Array, limit: int) -> int:
    """A linear congruential draw, with Knuth's constants. Its state is ours, not a thread's."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (np.int64(state[0] >> np.uint64(33)) * limit).item() >> 31


@kernel
def grow_tree(
    examples: Examples,
    weights: Doubles,
    max_depth: int,
    features_per_split: int,
    state: Array,
    nodes: Nodes,
    root: int,
    decreases: Doubles,
    shares: Doubles,
) -> int:
    """Grow one tree on the examples that have weight, into `nodes` from `root` on.

    Adds each feature's decrease in impurity to `decreases`, and writes each example's leaf value
    to `shares`. Returns the first free node.
    """
    count, dimensions = examples.vectors.shape
    rows, features = np.empty(count, np.int64), np.empty(dimensions, np.int64)
    used = most_runs = 0
    for row in range(count):
        rows[used] = row
        used += weights[row] > 0
    for feature in range(dimensions):
        features[feature] = feature
        most_runs = max(most_runs, examples.run_counts[feature])
    sums = np.empty(most_runs * 2 * _BLOCK)
    spans = np.empty((2 * count, 3), np.int64)  # Each node's first row, end row and depth.
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, used, 0

    node, free = root, root + 1
    while node < free:
        start, end, depth = spans[node - root]
        own = rows[start:end]
        positive = negative = 0.0
        for row in own:
            positive += weights[row] * examples.positive[row]
            negative += weights[row] * (not examples.positive[row])
        whole = positive + negative
        gain, feature, last_run, drawn = 0.0, LEAF, 0, 0
        while depth < max_depth and positive * negative > 0 and gain == 0 and drawn < dimensions:
            # A random order also settles ties between features without favouring any word.
            stop = min(drawn + features_per_split, dimensions)
            for at in range(drawn, stop):
                other = at + _random_below(state, dimensions - at)
                features[at], features[other] = features[other], features[at]
            gain, feature, last_run = _best_split(
                examples, weights, own, features[drawn:stop], positive, whole, sums
            )
            drawn = stop
        nodes.features[node] = feature
        if feature == LEAF:
            nodes.values[node] = positive / whole
            for row in own:
                shares[row] = positive / whole
        else:
            on_left, nodes.values[node] = _partition(examples, own, feature, last_run)
            nodes.lefts[node] = free
            decreases[feature] += 2 * gain
            left, right = spans[free - root], spans[free - root + 1]
            left[0], left[1], left[2] = start, start + on_left, depth + 1
            right[0], right[1], right[2] = start + on_left, end, depth + 1
            free += 2
        node += 1
    return free


@kernel
def boost(
    examples: Examples,
    weights: Doubles,
    depth: int,
    state: Array,
    nodes: Nodes,
    roots: Ints,
    decreases: Doubles,
    votes: Doubles,
) -> int:
    """Run rounds of discrete AdaBoost (SAMME), one for each of `votes`, updating `weights`.

    `roots[0]` is the first free node. Returns the number of rounds completed. Where that falls
    short, the next tree ended the boosting: it made no mistake, or did no better than chance.
    """
    count, dimensions = examples.vectors.shape
    shares = np.empty(count)
    for tree in range(len(votes)):
        roots[tree + 1] = grow_tree(
            examples, weights, depth, dimensions, state, nodes, roots[tree], decreases[tree], shares
        )
        wrong = right = 0.0
        for row in range(count):
            if (shares[row] > 0.5) == examples.positive[row]:
                right += weights[row]
            else:
                wrong += weights[row]
        if wrong == 0 or wrong >= right:
            votes[tree] = 1.0 if wrong == 0 else 0.0
            return tree
        votes[tree] = np.log(right / wrong)
        for row in range(count):
            is_right = (shares[row] > 0.5) == examples.positive[row]
            weights[row] = max(weights[row] / (2 * (right if is_right else wrong)), _MIN_WEIGHT)
    return len(votes)


@kernel
def grow_forest(
    examples: Examples, per_split: int, state: Array, nodes: Nodes, roots: Ints, decreases: Doubles
) -> None:
    """Grow full trees on bootstrap samples, one for each row of `decreases`, from `roots[0]` on.

    Each split draws `per_split` features.
    """
    count = len(examples.positive)
    shares = np.empty(count)
    for tree in range(len(decreases)):
        weights = np.zeros(count)
        for _ in range(count):
            weights[_random_below(state, count)] += 1
        roots[tree + 1] = grow_tree(
            examples, weights, count, per_split, state, nodes, roots[tree], decreases[tree], shares
        )
