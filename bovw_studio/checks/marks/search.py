"""The search of a whole dataset for the marks that a user has drawn boxes round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Floats, require
from bovw_studio.checks.marks.example import Example
from bovw_studio.checks.marks.ink import guess_inks
from bovw_studio.checks.marks.learning import ROUNDS, LearnedTemplate, Shortlist, learn_template
from bovw_studio.checks.marks.locating import MAX_INSTANCES, Location, locate, read_for
from bovw_studio.checks.marks.template import Template
from bovw_studio.checks.marks.threshold import (
    ABOVE_CHANCE,
    FLOOR,
    UNCONFIRMED_FLOOR,
    chance_level,
    raised_by_rejections,
    valley,
)
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks

SAMPLE = 240
"""The images that a template is learned from. A mark on one in twenty is on a dozen of them."""
SHORTLISTED = 40
CLEAR = 0.6
"""With this separation, no other guess at the ink is tried."""
PROMISING = 0.2
THRESHOLD = 0.5
"""Each example's scores are stretched so that its own threshold lands here."""
SIBLING = 0.85
"""A place that scores this share of its image's best is another instance, whatever the threshold."""

_CHUNK = 16


@dataclass(frozen=True, eq=False)
class Matches:
    """The best match to a mark in each of a dataset's images."""

    scores: Floats
    """(entries,), from 0 to 1. A higher score is a better match."""
    boxes: Floats
    """(entries, 4): the best place's top, bottom, left and right, as shares of the image's sides."""
    threshold: float
    """Scores at or above it are flagged."""
    instances: dict[int, Floats]
    """By row, for the images that are flagged or accepted: the box of every instance in it."""

    def __post_init__(self) -> None:
        require(self.scores.ndim == 1 and self.boxes.shape == (len(self.scores), 4), "matches")


def find_mark(
    dataset: Dataset,
    examples: Sequence[Example],
    rejected: Sequence[int],
    work: Work,
    *,
    accepted: Sequence[int] = (),
) -> Matches:
    """Score every image of a checked dataset by its best match to any of the examples.

    `rejected` are rows of entries that hold no mark, and they score 0. `accepted` ones hold it at
    their best place, whatever that scores. Examples with an obstacle are passed over. Searches are
    cached, so a rejection costs a new one only if that image had helped to shape a template.
    """
    count = len(dataset.entries)
    scores, boxes = np.zeros(count, np.float32), np.zeros((count, 4), np.float32)
    is_rejected = np.isin(np.arange(count), rejected)
    images = content_key([entry.key for entry in dataset.entries])
    searches = []
    for example in examples:
        if example.obstacle or not count:
            continue
        learned = _learned(dataset, example, set(rejected), work)
        search = partial(_search, dataset, example, learned.template, work)
        key = content_key("mark instances", images, example, learned.template)
        found = work.cache.fetch(key, Floats, search)
        best, runners_up, places = found[:, 0, 0], found[:, 1, 0], found[:, 0, 1:]
        floor = FLOOR if learned.is_confirmed else UNCONFIRMED_FLOOR
        chance = chance_level(runners_up, 0.98, learned.template.max_chance)
        threshold = valley(best, max(floor, chance + ABOVE_CHANCE))
        threshold = raised_by_rejections(threshold, best, is_rejected)
        stretched = np.interp(best, [0, threshold, 1], [0, THRESHOLD, 1])
        better = stretched > scores
        scores[better], boxes[better] = stretched[better], places[better]
        searches.append((found, threshold, stretched.astype(np.float32)))
    is_held = ((scores >= THRESHOLD) | np.isin(np.arange(count), accepted)) & ~is_rejected
    instances = {
        row: np.concatenate(
            [
                _instances(found[row], threshold)
                for found, threshold, own in searches
                if own[row] >= min(THRESHOLD, scores[row])
            ]
        )
        for row in np.flatnonzero(is_held & (scores > 0)).tolist()
    }
    scores[is_rejected] = 0
    return Matches(scores, boxes, THRESHOLD, instances)


def _instances(places: Floats, threshold: float) -> Floats:
    """The boxes that hold the mark, among one image's places."""
    scores = places[:, 0]
    return places[scores >= min(threshold, SIBLING * scores[0]), 1:]


def _learned(dataset: Dataset, example: Example, rejected: set[int], work: Work) -> LearnedTemplate:
    """The template that no rejected image has shaped."""
    rows = _sample(dataset, example)
    sample = content_key("mark sample", example, rows, [dataset.entries[row].key for row in rows])

    def improve(template: Template, excluded: set[int]) -> LearnedTemplate:
        draw_up = partial(_shortlist, dataset, rows, example, template, work)
        shortlist = work.cache.fetch(content_key(sample, template), Shortlist, draw_up)
        return learn_template(example, template, shortlist, excluded)

    def learn(excluded: set[int]) -> LearnedTemplate:
        firsts = [Template.of([example.patch], *guess) for guess in guess_inks(example)]
        tries = []
        for first in firsts:
            tries.append(improve(first, excluded))
            if tries[-1].separation >= CLEAR:
                break
        best = max(tries, key=lambda each: each.separation)
        settled = best.separation >= CLEAR and len(best.teachers) >= ROUNDS[-1]
        if best.separation >= PROMISING and not settled:
            # The sample may hold marks that the example alone did not lead to.
            again = improve(best.template, excluded)
            separation = max(again.separation, (again.separation + best.separation) / 2)
            best = LearnedTemplate(
                again.template, np.union1d(best.teachers, again.teachers), separation
            )
        if best.is_confirmed:
            return best
        return LearnedTemplate(replace(firsts[0], strict=True), np.empty(0, np.int64), 0.0)

    excluded: set[int] = set()
    while True:
        key = content_key(sample, sorted(excluded))
        learned = work.cache.fetch(key, LearnedTemplate, partial(learn, excluded))
        wrong = rejected.intersection(learned.teachers.tolist())
        if not wrong:
            return learned
        excluded |= wrong


def _sample(dataset: Dataset, example: Example) -> list[int]:
    """Rows of distinct images, half from the example's category, where its mark is likeliest."""
    entries = dataset.entries
    category = next((entry.category for entry in entries if entry.path == example.path), None)
    # Keys are a shuffle that repeats.
    rows = [row for _, row in sorted({entry.key: row for row, entry in enumerate(entries)}.items())]
    own = (row for row in rows if entries[row].category == category)
    others = (row for row in rows if entries[row].category != category)
    mixed = (row for row in chain.from_iterable(zip_longest(own, others)) if row is not None)
    return sorted(islice(mixed, SAMPLE))


def _shortlist(
    dataset: Dataset, rows: Sequence[int], example: Example, template: Template, work: Work
) -> Shortlist:
    chunks = in_chunks([dataset.entries[row] for row in rows], _CHUNK)
    search = partial(_candidates, dataset.root, example, template)
    found = chain.from_iterable(work.map("Learning the mark", search, chunks))
    images = [(row, places) for row, places in zip(rows, found, strict=True) if places]
    images.sort(key=lambda image: -image[1][0].score)
    kept = [(row, place.patch) for row, places in images[:SHORTLISTED] for place in places[:3]]
    patches = np.array([patch for _, patch in kept], np.uint8).reshape(-1, *example.patch.shape)
    return Shortlist(patches, np.array([row for row, _ in kept], np.int64))


def _search(dataset: Dataset, example: Example, template: Template, work: Work) -> Floats:
    """Return (entries, MAX_INSTANCES, 5): the score and box of each image's places, best first."""
    search = partial(_best_places, dataset.root, example, template)
    chunks = in_chunks(dataset.entries, _CHUNK)
    return np.concatenate(list(work.map("Looking for the mark", search, chunks)))


def _candidates(
    root: Path, example: Example, template: Template, entries: Sequence[Entry]
) -> list[list[Location]]:
    return [locate(template, example, each, read_for(example, root, each)) for each in entries]


def _best_places(
    root: Path, example: Example, template: Template, entries: Sequence[Entry]
) -> Floats:
    found = np.zeros((len(entries), MAX_INSTANCES, 5), np.float32)
    for rows, places in zip(found, _candidates(root, example, template, entries), strict=True):
        for row, place in zip(rows, places, strict=False):
            row[:] = place.score, *place.box
    return found
