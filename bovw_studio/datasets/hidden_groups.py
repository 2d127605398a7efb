"""Hidden groups: images of one clip or one patient, too unlike each other to be near-copies.

A candidate, such as the start of the file name, marks groups if an image's nearest neighbour in its
category shares it far more often than by chance. Thumbnails serve, so no network is needed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Array, Bools, Floats, Ints, require, turns_within
from bovw_studio.datasets.copies.search import find_lookalikes
from bovw_studio.datasets.copies.thumbnails import thumbnail
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.group_candidates import NO_GROUP, group_candidates
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.splits import given_test_images, group_numbers
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks

MIN_EFFECT = 0.2
"""The share of the way from chance to every nearest neighbour being of the same group."""
MIN_GROUPS = 5
"""In a category. Fewer are the values of an attribute, such as the source."""
MAX_SHARE = 0.25
"""Of a category. An id that holds more is a common prefix, and no split could keep it together."""

_SHUFFLES = 1_999
_PER_GROUP, _PER_CATEGORY, _IN_ALL = 12, 300, 1_500
"""The most images in a sample."""
_DRAFT_SIDE, _CHUNK = 64, 64


@dataclass(frozen=True, eq=False)
class Grouping:
    """The hidden groups that one candidate marks."""

    by: str
    """As in "the subfolder". It never holds an id, which may be a patient's."""
    ids: Ints
    """For each entry, the number of its group, or NO_GROUP."""

    def __post_init__(self) -> None:
        require(self.ids.ndim == 1, "hidden groups")

    @cached_property
    def sets(self) -> list[list[int]]:
        """The rows of each group."""
        members: dict[int, list[int]] = {}
        for row, group in enumerate(self.ids.tolist()):
            members.setdefault(group, []).append(row)
        return [rows for group, rows in members.items() if group != NO_GROUP and len(rows) > 1]


def sets_of(groupings: Iterable[Grouping]) -> list[list[int]]:
    """Return the rows of every group of these groupings."""
    return [rows for each in groupings for rows in each.sets]


def find_hidden_groups(source: Dataset, dataset: Dataset, work: Work) -> tuple[Grouping, ...]:
    """Find the hidden groups of a checked `source`, as rows of `dataset`, which is a subset of it.

    No edit therefore repeats the search or changes its outcome.
    """
    if source.choices.subtypes:
        return ()
    texts = "\0".join(
        text for e in source.entries for text in (e.path, e.part or "", e.group or "", *e.cells)
    )
    table = source.labels, source.other_columns, texts
    key = content_key("hidden groups", source.images_key, table)
    found = work.cache.fetch(key, _Found, lambda: _Found((*_search(source, work),))).groupings
    rows = [source.positions[path] for path in dataset.positions] if found else []
    groupings = (Grouping(each.by, each.ids[rows]) for each in found)
    return tuple(each for each in groupings if each.sets)


@dataclass(frozen=True, eq=False)
class _Found:
    groupings: tuple[Grouping, ...]


def _search(dataset: Dataset, work: Work) -> Iterator[Grouping]:
    """Test the finest candidate first. A coarser one must then join groups that are alike."""
    labels, given = dataset.labels, given_test_images(dataset)
    candidates = [
        (by, np.where(_shares(ids, labels) <= MAX_SHARE, ids, NO_GROUP))
        for by, ids in group_candidates(dataset, work)
    ]
    candidates = [(by, ids) for by, ids in candidates if _in_many_groups(ids, labels).any()]
    if not candidates:
        return
    candidates.sort(key=lambda each: _shares(each[1], labels)[each[1] != NO_GROUP].mean())
    test = _NeighbourTest(dataset, work)
    together = list[Sequence[int]](find_lookalikes(dataset, work).kept_together(dataset, dataset))
    for by, ids in candidates:
        # One image stands for each set that is known already, or copies alone would pass the test.
        known = group_numbers(dataset, together)
        unknown = np.where(turns_within(_paired(known, labels)) == 0, ids, NO_GROUP)
        rows = np.flatnonzero(_in_many_groups(unknown, labels))
        if test.effect(rows, ids, labels) < MIN_EFFECT:
            continue
        ids = test.parted(ids, np.zeros_like(labels), labels)
        if given is not None:
            ids = test.parted(ids, labels, given.astype(np.int64))
        grouping = Grouping(by, ids)
        # Groups that cut across the known ones would chain a category into one.
        joined = group_numbers(dataset, [*together, *grouping.sets])
        chained = (_shares(joined, labels) > 2 * MAX_SHARE) & (_shares(known, labels) <= MAX_SHARE)
        if 2 * chained.sum() < np.count_nonzero(ids != NO_GROUP):
            together += grouping.sets
            yield grouping


@dataclass(frozen=True, eq=False)
class _NeighbourTest:
    """A permutation test of whether images lie nearest to others of their own id."""

    dataset: Dataset
    work: Work
    _vectors: dict[int, Floats] = field(default_factory=dict)

    def effect(self, rows: Ints, ids: Ints, within: Ints, across: Ints | None = None) -> float:
        """Return the share of the way from chance to certainty, or 0 if any shuffle does as well.

        A neighbour has the image's value of `within`, and another value of `across`.
        """
        random = np.random.default_rng(0)
        hits, images = np.zeros(1 + _SHUFFLES), 0
        for block in _sample(rows, ids, within, random):
            vectors, own = self._describe(block), ids[block]
            strata = np.zeros_like(block) if across is None else across[block]
            apart = block if across is None else strata
            nearest = np.where(apart[:, None] == apart, -np.inf, vectors @ vectors.T).argmax(axis=1)
            dealt = np.tile(own, (1 + _SHUFFLES, 1))
            for stratum in np.unique(strata):
                at = strata == stratum
                dealt[1:, at] = random.permuted(dealt[1:, at], axis=1)
            hits += (dealt == dealt[:, nearest]).sum(axis=1)
            images += len(block)
        chance = hits[1:].mean()
        self.work.progress.check()
        return float((hits[0] - chance) / (images - chance)) if hits[0] > hits[1:].max() else 0.0

    def parted(self, ids: Ints, within: Ints, across: Ints) -> Ints:
        """Part the ids if they are numbered anew for each value of `across`, such as the category.

        Then most of them recur, and on images that are not alike. A few that recur are taken for
        one patient with two labels, since a wrong join costs less than a leak.
        """
        whole, pieces = _paired(ids, within), _paired(ids, across)
        recurs = (_sizes(whole) > _sizes(_paired(pieces, within))) & (ids != NO_GROUP)
        is_usual = 2 * recurs.sum() > np.count_nonzero(ids != NO_GROUP)
        if is_usual and not self.effect(np.flatnonzero(recurs), ids, within, across):
            return np.where(ids == NO_GROUP, NO_GROUP, pieces)
        return ids

    def _describe(self, rows: Ints) -> Floats:
        if new := [row for row in rows.tolist() if row not in self._vectors]:
            chunks = in_chunks([self.dataset.entries[row] for row in new], _CHUNK)
            read = partial(_unit_thumbnails, self.dataset.root)
            found = self.work.map("Looking for groups", read, chunks)
            self._vectors.update(zip(new, chain.from_iterable(found), strict=True))
        return np.array([self._vectors[row] for row in rows.tolist()])


def _unit_thumbnails(root: Path, entries: Sequence[Entry]) -> Floats:
    """Return vectors whose products are correlations, which exposure leaves alone."""
    small = [thumbnail(read_image(root, entry, _DRAFT_SIDE)).ravel() for entry in entries]
    centred = np.array(small, np.float32)
    centred -= centred.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1))


def _sample(rows: Ints, ids: Ints, within: Ints, random: np.random.Generator) -> Iterator[Ints]:
    """Yield a block of rows for some values of `within`. It draws groups, to keep their members."""
    rows = random.permutation(rows)  # So that ties do not go to the next file in order.
    groups = _paired(ids, within)[rows]
    ranks = random.permutation(len(ids))[groups]
    rows = rows[np.argsort(ranks, kind="stable")][turns_within(np.sort(ranks)) < _PER_GROUP]
    room = _IN_ALL
    for value in random.permutation(np.unique(within[rows])):
        block = rows[within[rows] == value][:_PER_CATEGORY]
        yield random.permutation(block)
        if (room := room - len(block)) <= 0:
            return


def _in_many_groups(ids: Ints, labels: Ints) -> Bools:
    """Mark the images that share their id within a category that has enough such ids."""
    groups = _paired(ids, labels)
    is_shared = (ids != NO_GROUP) & (_sizes(groups) > 1)
    counts = np.bincount(labels, is_shared & (turns_within(groups) == 0))
    return is_shared & (counts[labels] >= MIN_GROUPS)


def _shares(ids: Ints, labels: Ints) -> Array:
    """Return the share of each image's category that has its id."""
    return _sizes(_paired(ids, labels)) / _sizes(labels)


def _sizes(numbers: Ints) -> Ints:
    return np.bincount(numbers)[numbers]


def _paired(ones: Ints, others: Ints) -> Ints:
    """Number the distinct pairs of values from 0."""
    return np.unique(ones * (others.max() + 1) + others, return_inverse=True)[1]
