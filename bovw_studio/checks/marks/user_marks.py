"""The marks that a user points at: making one, finding it in every image, and its findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from bovw_studio.arrays import Floats, Ints, Mask, require
from bovw_studio.checks.annotations import Annotations, UserMark
from bovw_studio.checks.artifacts.detector import MIN_J_OF_A_MARK, WORKING_SIDE, Trait
from bovw_studio.checks.artifacts.marks import Mark, Marks
from bovw_studio.checks.artifacts.survey import USER_MARK
from bovw_studio.checks.association import Candidate, Tally
from bovw_studio.checks.findings import Finding, finding_of
from bovw_studio.checks.interventions import HidePart, HideRegion
from bovw_studio.checks.kinds import MARK
from bovw_studio.checks.marks.example import Example
from bovw_studio.checks.marks.search import find_mark
from bovw_studio.datasets.regions import Region
from bovw_studio.errors import SettingsError
from bovw_studio.features.vocabulary import Vocabulary
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

MAX_FIXED_CATEGORIES = 6
"""A fixed part lies in every category, and is tested in this many."""


@dataclass(frozen=True, eq=False)
class MarkMatches:
    """Where a mark was seen in a study's images."""

    mark: UserMark
    scores: Floats
    """How well each entry matches, from 0 to 1."""
    rows: Ints
    """The entries that have it, the best match first."""

    def __post_init__(self) -> None:
        require(self.scores.ndim == self.rows.ndim == 1, "sightings")


def with_example(
    known: Annotations, name: str, study: Study, example: Example, *, fixed: bool
) -> Annotations:
    """A new mark, or one more example of the mark of this name."""
    if example.obstacle and not fixed:
        raise SettingsError(f"That cannot be sought: {example.obstacle}. Draw it round the mark.")
    if why := obstacle_in(study, UserMark((example,), fixed)):
        raise SettingsError(
            f"That cannot be tested: {why}. Mark it in the study before the repair."
        )
    earlier = known.marks.get(_checked(name))
    if earlier and (earlier.words or earlier.fixed != fixed):
        raise SettingsError(f"“{name}” names another sort of mark. Choose a new name.")
    if not earlier:
        return known.with_mark(name, UserMark((example,), fixed))
    others = [
        each for each in earlier.examples if (each.path, each.box) != (example.path, example.box)
    ]
    shown = _digests(study, [example.path])
    rejected = tuple(digest for digest in earlier.rejected if digest not in shown)
    return known.with_mark(name, UserMark((*others, example), fixed, rejected=rejected))


def with_words(known: Annotations, name: str, study: Study, words: Sequence[int]) -> Annotations:
    """A new mark, or more words for the mark of this name."""
    check_words(study, words)
    earlier = known.marks.get(_checked(name))
    if earlier and earlier.words_key != study.words_key:
        raise SettingsError(f"“{name}” names another sort of mark. Choose a new name.")
    mark = earlier or UserMark(words=tuple(words), words_key=study.words_key)
    return known.with_mark(name, replace(mark, words=tuple(sorted({*mark.words, *words}))))


def rejecting(known: Annotations, name: str, study: Study, paths: Sequence[str]) -> Annotations:
    mark = known.marks[name]
    if mark.fixed:
        raise SettingsError(f"“{name}” is the same part of every image, so no match can be wrong.")
    rejected = tuple(sorted({*mark.rejected, *_digests(study, paths)}))
    return known.with_mark(name, replace(mark, rejected=rejected))


def _digests(study: Study, paths: Sequence[str]) -> set[str]:
    entries, positions = study.source.entries, study.source.positions
    return {entries[positions[path]].digest for path in paths if path in positions}


def check_words(study: Study, words: Sequence[int]) -> None:
    if not study.settings.has_words:
        raise SettingsError(f"A study of {study.settings.preset} has no words. Draw a box instead.")
    if not all(0 <= word < len(study.features) for word in words):
        raise SettingsError(f"This study's words run from 0 to {len(study.features) - 1}.")


def obstacle_in(study: Study, mark: UserMark) -> str:
    """Why a mark means nothing in a study, as a clause. Empty where it can be sought."""
    if mark.words and mark.words_key != study.words_key:
        return "it is made of another study's words"
    if mark.fixed and study.design.subject_finder:
        return "this study's images are cut down to their subjects, which moves every part"
    return ""


def marks_for(study: Study, known: Annotations) -> dict[str, UserMark]:
    return {name: mark for name, mark in known.marks.items() if not obstacle_in(study, mark)}


def seek(study: Study, name: str, mark: UserMark, work: Work) -> tuple[MarkMatches, Marks]:
    """Find a mark in every image of the study. A fixed part needs no region for each."""
    count = len(study.dataset.entries)
    if mark.fixed:
        return MarkMatches(mark, np.ones(count, np.float32), np.arange(count)), Marks.of(
            (name,), []
        )
    rejected = [row for row, e in enumerate(study.dataset.entries) if e.digest in mark.rejected]
    with work.progress.titled(f"Mark “{name}”"):
        scores, regions = (_by_words if mark.words else _by_boxes)(study, mark, rejected, work)
    rows = np.array(sorted(regions, key=lambda row: -scores[row]), np.int64)
    marks = [Mark(row, 0, regions[row]) for row in sorted(regions)]
    return MarkMatches(mark, scores, rows), Marks.of((name,), marks)


def mark_candidate(name: str, seen: MarkMatches) -> Candidate:
    rows = np.sort(seen.rows)
    if not seen.mark.fixed:
        trait = Trait(f"have the mark “{name}”", rows, MIN_J_OF_A_MARK)
        return Candidate(MARK.kind, trait, HideRegion(USER_MARK + name, "painting"), name)
    boxes = [_box_mask(example.box, WORKING_SIDE, WORKING_SIDE) for example in seen.mark.examples]
    part = HidePart(Region.of(np.logical_or.reduce(boxes)))
    return Candidate(MARK.kind, Trait(f"have the part “{name}”", rows, 0), part, name)


def findings_anyway(study: Study, name: str, seen: MarkMatches) -> Iterator[Finding]:
    """A mark that goes with no category is still put to the test, since the user asked about it."""
    dataset, candidate = study.dataset, mark_candidate(name, seen)
    labels, names = dataset.labels, dataset.categories
    tally = Tally.of(candidate.trait, labels, np.ones(len(labels), bool), len(names))
    drawn_on = [dataset.positions.get(example.path) for example in seen.mark.examples]
    pointed = {int(labels[row]) for row in drawn_on if row is not None and seen.mark.fixed}
    order = sorted(
        np.flatnonzero(tally.hits).tolist(),
        key=lambda at: (at not in pointed, -tally.prevalence[at], -tally.hits[at]),
    )
    for label in order[: MAX_FIXED_CATEGORIES if seen.mark.fixed else 1]:
        yield finding_of(candidate, labels, names, label, tally)


def _by_boxes(
    study: Study, mark: UserMark, rejected: list[int], work: Work
) -> tuple[Floats, dict[int, Region]]:
    matches, regions = find_mark(study.dataset, mark.examples, rejected, work), {}
    for row in np.setdiff1d(np.flatnonzero(matches.scores >= matches.threshold), rejected).tolist():
        entry = study.dataset.entries[row]
        scale = min(1, WORKING_SIDE / max(entry.rows, entry.columns))
        shape = (max(1, round(scale * side)) for side in (entry.rows, entry.columns))
        regions[row] = Region.of(_box_mask(matches.boxes[row].tolist(), *shape))
    return matches.scores, regions


def _by_words(
    study: Study, mark: UserMark, rejected: list[int], work: Work
) -> tuple[Floats, dict[int, Region]]:
    """A word turns up by chance anywhere, so the images are parted by how much of it they have."""
    assert isinstance(study.features, Vocabulary)
    amounts = np.sqrt(study.examples[:, mark.words].sum(axis=1))
    scores = amounts / (amounts.max() or 1)
    levels = np.rint(255 * scores).astype(np.uint8)
    cut, _ = cv2.threshold(levels[None], 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    _, word_maps = study.features.encode_all(study.dataset.root, study.dataset.entries, work)
    regions = {}
    for row in np.setdiff1d(np.flatnonzero(levels > cut), rejected).tolist():
        work.progress.check()
        covered = word_maps[row].paint(np.isin(word_maps[row].words, mark.words).astype(float)) > 0
        if covered.any():
            regions[row] = Region.of(covered)
    return scores, regions


def _box_mask(box: Sequence[float], rows: int, columns: int) -> Mask:
    top, bottom, left, right = np.multiply(np.clip(box, 0, 1), [rows, rows, columns, columns])
    mask = np.zeros((rows, columns), bool)
    mask[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))] = True
    return mask


def _checked(name: str) -> str:
    if not name.strip():
        raise SettingsError("Give the mark a name, such as “ruler”.")
    return name
