"""The search for copies: cheap tests propose a few pairs for each image, and the pixels decide."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from bovw_studio.arrays import Bytes, Doubles, Image, Ints, require, within
from bovw_studio.datasets.copies.comparing import Comparison, compare
from bovw_studio.datasets.copies.graphs import best_pairs, components
from bovw_studio.datasets.copies.keypoints import Keypoints, Match, find_keypoints, match_keypoints
from bovw_studio.datasets.copies.lookalikes import Lookalikes
from bovw_studio.datasets.copies.sets import SAME_PLACE, CopySet, Pair, form_sets
from bovw_studio.datasets.copies.thumbnails import (
    ICON_SIDE,
    alike_thumbnails,
    distinct,
    icon_difference,
    thumbnail,
)
from bovw_studio.datasets.copies.voting import votes_between
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.reading import helped_with, read_image
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks

_DRAFT_SIDE = 400
_MATCHED_PER_IMAGE = 4
_COMPARED_PER_IMAGE = 2
_IMAGES_PER_CHUNK = 128
_PAIRS_PER_CHUNK = 16


def find_lookalikes(dataset: Dataset, work: Work) -> Lookalikes:
    """Find the copies and near-copies in a checked dataset, whatever their names and labels."""
    key = content_key("lookalikes", dataset.images_key)
    with helped_with(dataset, work) as helped:
        found = work.cache.fetch(key, Lookalikes, lambda: _search(dataset, helped))
    rows = np.array([row for each in found.copies for row in each.rows], np.int64)
    require(within(np.append(rows, found.links), len(dataset.entries)), "copies")
    return found


def _search(dataset: Dataset, work: Work) -> Lookalikes:
    firsts, file_of_row = distinct(entry.key or entry.path for entry in dataset.entries)
    files, root = [dataset.entries[first] for first in firsts], dataset.root
    proposed = _propose(root, files, work) if files else {}
    jobs = [(files[one], files[other], affine) for (one, other), affine in proposed.items()]
    chunks = in_chunks(jobs, _PAIRS_PER_CHUNK)
    results = work.map("Comparing copies", partial(_compare_all, root), chunks)
    compared = dict(zip(proposed, chain.from_iterable(results), strict=True))
    alike = [pair for pair, found in compared.items() if found.relation != "different"]
    copies = {pair: compared[pair] for pair in alike if compared[pair].relation == "copies"}

    rows_of: defaultdict[int, list[int]] = defaultdict(list)
    for row, file in enumerate(file_of_row.tolist()):
        rows_of[file].append(row)
    sets = _sets(root, files, copies, work)
    in_sets = {file for members in sets for file in members}
    repeated = [file for file, rows in rows_of.items() if len(rows) > 1]
    sets += [{file: SAME_PLACE} for file in repeated if file not in in_sets]
    by_row = [{row: each[file] for file in each for row in rows_of[file]} for each in sets]
    links = firsts[np.array(alike, np.int64).reshape(-1, 2)]
    return Lookalikes(tuple(map(CopySet.of, sorted(by_row, key=min))), links)


def _propose(root: Path, files: Sequence[Entry], work: Work) -> dict[Pair, Doubles]:
    """Return the pairs that may be alike, each with a rough map from the first to the second."""
    chunks = in_chunks(files, _IMAGES_PER_CHUNK)
    described = list(work.map("Looking for copies", partial(_describe, root), chunks))
    pairs, differences, turns = alike_thumbnails(np.concatenate([t for t, _ in described]), work)
    kept = best_pairs(pairs, -differences, len(files), 0)
    by_thumbnail = dict(zip(map(tuple, pairs[kept].tolist()), turns[kept], strict=True))
    return _matched([each for _, some in described for each in some], work) | by_thumbnail


def _matched(keypoints: Sequence[Keypoints], work: Work) -> dict[Pair, Doubles]:
    pairs, votes = votes_between(keypoints, work)
    pairs = pairs[best_pairs(pairs, votes, len(keypoints), _MATCHED_PER_IMAGE)]

    def match(chunk: Sequence[Ints]) -> list[Match | None]:
        return [match_keypoints(keypoints[one], keypoints[other]) for one, other in chunk]

    chunks = in_chunks(pairs.tolist(), _IMAGES_PER_CHUNK)
    found = list(chain.from_iterable(work.map("Aligning images", match, chunks, local=True)))
    pairs, matches = pairs[np.array([*map(bool, found)], bool)], list(filter(None, found))
    inliers = np.array([each.inliers for each in matches])
    kept = np.flatnonzero(best_pairs(pairs, inliers, len(keypoints), _COMPARED_PER_IMAGE))
    return {tuple(pairs[at].tolist()): matches[at].affine for at in kept}


def _sets(
    root: Path, files: Sequence[Entry], copies: dict[Pair, Comparison], work: Work
) -> list[dict[int, Comparison]]:
    joined = components(np.array(list(copies)), len(files))
    families: defaultdict[int, dict[Pair, Comparison]] = defaultdict(dict)
    for pair, found in copies.items():
        families[joined[pair[0]]][pair] = found

    def compare_files(one: int, other: int, affine: Doubles) -> Comparison:
        work.progress.check()
        return _compare(root, files[one], files[other], affine)

    pixels = {at: entry.rows * entry.columns for at, entry in enumerate(files)}
    form = partial(form_sets, pixels=pixels, compare=compare_files)
    formed = work.map("Sorting copies into sets", form, list(families.values()), local=True)
    return list(chain.from_iterable(formed))


def _describe(root: Path, entries: Sequence[Entry]) -> tuple[Bytes, list[Keypoints]]:
    greys = [cv2.cvtColor(read_image(root, e, _DRAFT_SIDE), cv2.COLOR_RGB2GRAY) for e in entries]
    none = Keypoints.none()
    keypoints = [find_keypoints(grey) if max(grey.shape) > ICON_SIDE else none for grey in greys]
    return np.stack([thumbnail(grey) for grey in greys]), keypoints


def _compare_all(root: Path, jobs: Sequence[tuple[Entry, Entry, Doubles]]) -> list[Comparison]:
    return [_compare(root, *job) for job in jobs]


def _compare(root: Path, one: Entry, other: Entry, affine: Doubles) -> Comparison:
    @cache
    def read(side: int) -> tuple[Image, Image]:
        return read_image(root, one, side), read_image(root, other, side)

    if min(max(each.rows, each.columns) for each in (one, other)) > ICON_SIDE:
        return compare(read, affine)
    difference = icon_difference(*read(4 * ICON_SIDE))
    return Comparison("copies" if difference < 1 else "different", affine, difference)
