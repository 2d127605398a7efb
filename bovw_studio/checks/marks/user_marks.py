"""The marks that a user has pointed at, found in every image."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bovw_studio.arrays import Floats, Ints, Mask, require, within
from bovw_studio.checks.annotations import UserMark
from bovw_studio.checks.artifacts.detector import MIN_J_OF_A_MARK, WORKING_SIDE, Trait
from bovw_studio.checks.artifacts.hide_region import HideRegion
from bovw_studio.checks.artifacts.marks import Mark, Marks, Regions
from bovw_studio.checks.association import Candidate
from bovw_studio.checks.check import Check, CheckInput
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.intervention import MOST_PAINTED, Intervention
from bovw_studio.checks.kind import Kind
from bovw_studio.checks.marks.search import find_mark
from bovw_studio.checks.marks.word_amounts import word_amounts
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.retouches import PaintOver
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.features.vocabulary import Vocabulary
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work

MARK = Kind(
    kind="mark",
    title="Mark",
    treatment="the mark hidden",
    repair="Paints over the mark, and over like places in every other category.",
)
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
    regions: Marks
    """A fixed part has none, since it is the same in every image."""
    boxes: Floats | None = None
    """(entries, 4), for a mark that was drawn: the best place in each entry, match or not."""

    def __post_init__(self) -> None:
        require(self.scores.ndim == self.rows.ndim == 1, "matches")
        require(self.boxes is None or self.boxes.shape == (len(self.scores), 4), "matches")

    def nearest_place(self, row: int, shape: Sequence[int]) -> Mask:
        """Mark where an image of this shape has the mark, or else what is most like it."""
        masks = [each.region.mask(*shape) for each in self.regions.on(row)]
        boxes = [] if self.boxes is None else [self.boxes[row].tolist()]
        return masks[0] if masks else _boxes_mask(boxes, *shape)

    def as_json(self, dataset: Dataset) -> dict[str, Any]:
        found = [(dataset.entries[row], float(self.scores[row])) for row in self.rows]
        counts = Counter(entry.category for entry, _ in found)
        return {
            "fixed": self.mark.fixed,
            "categories": {name: counts[name] for name in dataset.categories},
            "matches": [{"path": e.path, "label": e.category, "score": s} for e, s in found],
        }


@dataclass(frozen=True)
class HidePart(Intervention):
    """Hide the same part of every image."""

    tag: ClassVar[str] = "hide_part"
    is_local: ClassVar[bool] = True
    region: Region

    def region_in(self, regions: Regions, row: int) -> Region:
        return self.region

    def treatment(self, given: CheckInput) -> PaintOver:
        return PaintOver(self.region)

    def warning(self, findings: Sequence[Finding], given: CheckInput) -> str:
        if self.region.area <= MOST_PAINTED:
            return ""
        return f"Painting over “{findings[0].name}” takes {self.region.area:.0%} of every image."


@dataclass(frozen=True, eq=False)
class UserMarks(Check):
    """The matches of each of the user's marks, by its name."""

    tag: ClassVar[str] = "marks"
    title: ClassVar[str] = "Your marks"
    kinds: ClassVar[tuple[Kind, ...]] = (MARK,)
    needs_features: ClassVar[bool] = True
    matches: dict[str, MarkMatches]

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "UserMarks":
        return cls({name: seek(given, name, work) for name in marks_for(given)})

    def is_current(self, given: CheckInput) -> bool:
        sought = sorted((name, seen.mark) for name, seen in self.matches.items())
        wanted = sorted(marks_for(given).items())
        return sought == wanted or content_key(sought) == content_key(wanted)

    def validate(self, data: SplitDataset) -> None:
        count = len(data.dataset.entries)
        for seen in self.matches.values():
            require(len(seen.scores) == count and within(seen.rows, count), "matches")
            require(within(seen.regions.images, count), "matches")

    def regions(self) -> dict[str, Marks]:
        return {f"{MARK.kind}:{name}": seen.regions for name, seen in self.matches.items()}

    def describe(self, data: SplitDataset, row: int) -> list[tuple[str, str]]:
        return [
            (MARK.title, t) for seen in self.matches.values() for t in seen.regions.describe(row)
        ]

    def candidates(self, data: SplitDataset) -> Iterator[Candidate]:
        for name, seen in self.matches.items():
            rows, asked = np.sort(seen.rows), _likeliest_categories(data.dataset, seen)
            hiding: Intervention = HideRegion(f"{MARK.kind}:{name}", "painting")
            trait = Trait(f"have the mark “{name}”", rows, MIN_J_OF_A_MARK)
            if seen.mark.fixed:
                boxes = [each.box for each in seen.mark.examples]
                hiding = HidePart(Region.of(_boxes_mask(boxes, WORKING_SIDE, WORKING_SIDE)))
                trait = Trait(f"have the part “{name}”", rows, 0)
            yield Candidate(MARK.kind, trait, hiding, name, asked_about=asked)

    def not_checked(self, given: CheckInput) -> Iterator[str]:
        for name, mark in given.annotations.marks.items():
            if why := obstacle_in(given, mark):
                yield f"The mark “{name}”, as {why}."
        yield "Marks that move about or lie on the subject, unless you point at one."

    def as_json(self, data: SplitDataset) -> dict[str, Any]:
        return {self.tag: {name: seen.as_json(data.dataset) for name, seen in self.matches.items()}}


def obstacle_in(given: CheckInput, mark: UserMark) -> str:
    """Say in a clause why a mark means nothing here, or return "" if it can be sought."""
    if mark.words and not (given.encoded and mark.words_key == given.encoded.words_key):
        return "it is made of another study's words"
    if mark.fixed and given.cut_out_by:
        return "this study's images are cut down to their subjects, which moves every part"
    return ""


def marks_for(given: CheckInput) -> dict[str, UserMark]:
    """Return those of the user's marks that can be sought here, by name."""
    return {n: mark for n, mark in given.annotations.marks.items() if not obstacle_in(given, mark)}


def seek(given: CheckInput, name: str, work: Work) -> MarkMatches:
    """Find one of the user's marks in every image."""
    dataset, mark = given.data.dataset, given.annotations.marks[name]
    if mark.fixed:
        rows = np.arange(len(dataset.entries))
        return MarkMatches(mark, np.ones(len(rows), np.float32), rows, Marks.of((name,), []))
    with work.progress.titled(f"Mark “{name}”"):
        return (_by_words if mark.words else _by_boxes)(given, name, mark, work)


def _likeliest_categories(dataset: Dataset, seen: MarkMatches) -> tuple[int, ...]:
    """Choose where to test a mark that goes with no category: where it was drawn, or is commonest."""
    labels = dataset.labels
    hits = np.bincount(labels[seen.rows], minlength=len(dataset.categories))
    shares = hits / np.bincount(labels)
    drawn_on = [dataset.positions.get(example.path) for example in seen.mark.examples]
    pointed = {int(labels[row]) for row in drawn_on if row is not None and seen.mark.fixed}
    order = sorted(
        np.flatnonzero(hits).tolist(), key=lambda at: (at not in pointed, -shares[at], -hits[at])
    )
    return tuple(order[: MAX_FIXED_CATEGORIES if seen.mark.fixed else 1])


def _by_boxes(given: CheckInput, name: str, mark: UserMark, work: Work) -> MarkMatches:
    dataset, marks = given.data.dataset, []
    rejected, accepted = (_rows_of(dataset, each) for each in (mark.rejected, mark.accepted))
    found = find_mark(dataset, mark.examples, rejected, work, accepted=accepted)
    for row, boxes in found.instances.items():
        entry = dataset.entries[row]
        scale = min(1, WORKING_SIDE / max(entry.rows, entry.columns))
        shape = (max(1, round(scale * side)) for side in (entry.rows, entry.columns))
        marks.append(Mark(row, 0, Region.of(_boxes_mask(boxes.tolist(), *shape))))
    rows = _best_first(found.instances, found.scores)
    return MarkMatches(mark, found.scores, rows, Marks.of((name,), marks), found.boxes)


def _by_words(given: CheckInput, name: str, mark: UserMark, work: Work) -> MarkMatches:
    """Every patch of the words is in a region, but only images with enough of them are matches."""
    assert given.encoded
    dataset, features, marks = given.data.dataset, given.encoded.features, []
    assert isinstance(features, Vocabulary)
    shares = features.examples(given.encoded.counts)
    scores, is_match = word_amounts(shares, mark.words, given.data.split.train)
    is_match[_rows_of(dataset, mark.accepted)] = True
    _, word_maps = features.encode_all(dataset.root, dataset.entries, work)
    for row in np.setdiff1d(np.flatnonzero(scores), _rows_of(dataset, mark.rejected)).tolist():
        work.progress.check()
        covered = word_maps[row].paint(np.isin(word_maps[row].words, mark.words).astype(float)) > 0
        if covered.any():
            marks.append(Mark(row, 0, Region.of(covered)))
    rows = _best_first((each.image for each in marks if is_match[each.image]), scores)
    traces = tuple(each.image for each in marks if not is_match[each.image])
    return MarkMatches(mark, scores, rows, Marks.of((name,), marks, traces))


def _rows_of(dataset: Dataset, digests: Sequence[str]) -> list[int]:
    return [row for row, entry in enumerate(dataset.entries) if entry.digest in digests]


def _best_first(rows: Iterable[int], scores: Floats) -> Ints:
    return np.array(sorted(rows, key=lambda row: -scores[row]), np.int64)


def _boxes_mask(boxes: Iterable[Sequence[float]], rows: int, columns: int) -> Mask:
    mask = np.zeros((rows, columns), bool)
    for box in boxes:
        top, bottom, left, right = np.multiply(np.clip(box, 0, 1), [rows, rows, columns, columns])
        mask[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))] = True
    return mask
