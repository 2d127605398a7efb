"""Which images share keypoints, found without trying every pair.

All descriptors are sorted by their bits, in several orders of the bits. Alike ones then often lie
side by side, and each such meeting is a vote for their two images (Bawa et al., 2005).
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from bovw_studio.arrays import Bytes, Ints
from bovw_studio.datasets.copies.keypoints import DESCRIPTOR_BYTES, Keypoints
from bovw_studio.work.workers import Work, slices

MIN_VOTES = 3
_MOST_DIFFERENT_BITS = 14
_ORDERS = 12
_KEY_BYTES = 4
_AT_ONCE = 2**20


def votes_between(images: Sequence[Keypoints], work: Work) -> tuple[Ints, Ints]:
    """Return pairs of images, shaped (pairs, 2), and how many alike keypoints each pair has."""
    descriptors = np.concatenate([each.descriptors for each in images])
    counts = [len(each.descriptors) for each in images]
    owners = np.repeat(np.arange(len(images), dtype=np.int32), counts)
    random = np.random.default_rng(0)
    orders = [random.permutation(DESCRIPTOR_BYTES)[:_KEY_BYTES] for _ in range(_ORDERS)]

    def vote(order: Ints) -> Ints:
        keypoints, others = _meetings(descriptors, order).T
        return keypoints * len(images) + owners[others]

    # Each keypoint votes once for each image, however many orders it met that in.
    found = work.map("Matching images", vote, orders, local=True)
    ballots = reduce(_union, found, np.zeros(0, np.int64))
    keypoints, others = np.divmod(ballots, len(images))
    pairs, votes = np.unique(owners[keypoints] * np.int64(len(images)) + others, return_counts=True)
    one, other = np.divmod(pairs, len(images))
    kept = (votes >= MIN_VOTES) & (one != other)
    return np.column_stack([one, other])[kept], votes[kept]


def _union(one: Ints, other: Ints) -> Ints:
    """`np.union1d` hashes, which takes several times the time and the memory of a sort."""
    both = np.concatenate([one, other])
    both.sort()
    return both[np.diff(both, prepend=-1) != 0]


def _meetings(descriptors: Bytes, order: Ints) -> Ints:
    """Return the alike descriptors that are neighbours when sorted by these bytes, earlier first."""
    keys = np.ascontiguousarray(descriptors[:, order]).view("<u4").ravel().astype(np.uint64)
    # Sorting values is several times faster than finding their order, so each carries its number.
    keys <<= np.uint64(32)
    keys |= np.arange(len(keys), dtype=np.uint64)
    keys.sort()
    words, found = descriptors.view(np.uint64), [np.zeros((0, 2), np.int64)]
    for part in slices(len(keys), _AT_ONCE):
        numbers = (keys[part] & np.uint64(2**32 - 1)).astype(np.int64)
        run = words.take(numbers, axis=0)
        bits = np.bitwise_count(run[1:] ^ run[:-1])
        alike = np.flatnonzero(bits[:, 0] + bits[:, 1] <= _MOST_DIFFERENT_BITS)
        found.append(np.sort(np.column_stack([numbers[alike], numbers[alike + 1]])))
    return np.concatenate(found)
