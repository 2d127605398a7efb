"""Every detector, run over every image of a dataset."""

import pickle
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from bovw_studio.arrays import Bytes, Floats, require, within
from bovw_studio.checks.artifacts import DETECTORS, REGION_DETECTORS, TRAIT_DETECTORS
from bovw_studio.checks.artifacts.blind_inputs import BlindInputs, Tags, read_tags, thumbnail_of
from bovw_studio.checks.artifacts.borders import find_border
from bovw_studio.checks.artifacts.detector import WORKING_SIDE, DetectorInput, Readings, Search
from bovw_studio.checks.artifacts.hide_region import HideRegion
from bovw_studio.checks.artifacts.marks import Mark, Marks
from bovw_studio.checks.artifacts.overlay import MAX_OVERLAYS, OVERLAY
from bovw_studio.checks.artifacts.size import SIZE
from bovw_studio.checks.association import Candidate
from bovw_studio.checks.check import Check, CheckInput
from bovw_studio.checks.kind import Kind
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.reading import helped_with, read_image
from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.storage.cache import Cache
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work

SURVEYING = "Looking for artifacts"
MEAN_SIDE = 64

_IMAGES_PER_CHUNK, _MOST_PER_CHUNK = 48, 128


@dataclass(frozen=True, eq=False)
class Survey(Check):
    """What the detectors saw in each entry of a dataset. An old survey lacks newer detectors."""

    tag: ClassVar[str] = "artifacts"
    title: ClassVar[str] = "Artifacts"
    kinds: ClassVar[tuple[Kind, ...]] = tuple(DETECTORS.values())
    count: int
    readings: dict[str, Readings]
    """By kind, for the trait detectors."""
    marks: dict[str, Marks]
    """By kind, for the region detectors."""
    mean_images: Bytes
    """Each category's, stretched to a square: (categories, MEAN_SIDE, MEAN_SIDE, 3)."""
    blind: BlindInputs | None = None
    """None in a survey of release 1.0.0."""

    def __post_init__(self) -> None:
        require(self.readings.keys() <= TRAIT_DETECTORS.keys(), "survey readings")
        require(self.marks.keys() <= REGION_DETECTORS.keys(), "survey marks")
        require(not self.blind or len(self.blind.rims) == self.count, "survey rims")
        for kind, readings in self.readings.items():
            shapes = {name: values.shape for name, values in readings.items()}
            fields = TRAIT_DETECTORS[kind].fields
            require(shapes == dict.fromkeys(fields, (self.count,)), "survey readings")
        for marks in self.marks.values():
            require(within(marks.images, self.count), "survey marks")
        require(self.mean_images.shape[1:] == (MEAN_SIDE, MEAN_SIDE, 3), "mean images")

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "Survey":
        return survey_images(given.data.dataset, work)

    def lacking(self) -> dict[str, str]:
        sought = {*self.readings, *self.marks}
        return {kind: each.title for kind, each in DETECTORS.items() if kind not in sought}

    def validate(self, data: SplitDataset) -> None:
        require(self.count == len(data.dataset.entries), "audit")
        require(len(self.mean_images) == len(data.dataset.categories), "mean images")

    def regions(self) -> dict[str, Marks]:
        return self.marks

    def not_checked(self, given: CheckInput) -> Iterator[str]:
        if len(self.marks[OVERLAY.kind].variant_names) >= MAX_OVERLAYS:
            yield f"Watermarks beyond the first {MAX_OVERLAYS} that were found."

    def reading(self, kind: str, field: str) -> Floats:
        """One number for each entry, which is NaN where it is unknown."""
        return self.readings.get(kind, {}).get(field, np.full(self.count, np.nan, np.float32))

    def describe(self, data: SplitDataset, row: int) -> Iterator[tuple[str, str]]:
        for kind, marks in self.marks.items():
            yield from ((DETECTORS[kind].title, text) for text in marks.describe(row))
        for kind, readings in self.readings.items():
            yield TRAIT_DETECTORS[kind].describe({name: own[row] for name, own in readings.items()})

    def candidates(self, data: SplitDataset | None = None) -> Iterator[Candidate]:
        for kind, marks in self.marks.items():
            hiding = HideRegion(kind, REGION_DETECTORS[kind].erased_by)
            yield from (Candidate(kind, t, hiding) for t in REGION_DETECTORS[kind].traits(marks))
        for kind, readings in self.readings.items():
            if kind == SIZE.kind and data and data.dataset.choices.crop_boxes:
                continue  # A box's size is its object's.
            detector = TRAIT_DETECTORS[kind]
            traits = list(detector.traits(readings))
            if any(len(trait.images) for trait in traits):  # Or there is no level to equalise to.
                equalising = detector.equalise(readings)
                yield from (Candidate(kind, trait, equalising) for trait in traits)


@dataclass(frozen=True, eq=False)
class _Seen:
    """The survey of one chunk."""

    readings: dict[str, Floats]
    """Shaped (entries, fields)."""
    marks: list[tuple[str, int, int, Region]]
    """The kind, the entry within the chunk, the variant and the region."""
    squares: Bytes
    thumbnails: Bytes
    tags: list[Tags]


def survey_images(dataset: Dataset, work: Work) -> Survey:
    """Run every detector over a checked dataset.

    Its labels only choose which images are averaged, and which an overlay is learned from.
    """
    key = content_key("survey with thumbnails", list(DETECTORS), dataset.images_key, dataset.labels)
    with helped_with(dataset, work) as helped:
        return work.cache.fetch(key, Survey, lambda: _survey(dataset, helped))


def _survey(dataset: Dataset, work: Work) -> Survey:
    searches = {kind: each.prepare(dataset, work) for kind, each in REGION_DETECTORS.items()}
    look = partial(
        _remembered, dataset.root, searches, content_key(pickle.dumps(searches)), work.cache
    )
    starts = _chunk_starts(dataset.entries)
    chunks = [dataset.entries[start:stop] for start, stop in pairwise([*starts, None])]
    tables: dict[str, list[Floats]] = {kind: [] for kind in TRAIT_DETECTORS}
    marks: dict[str, list[Mark]] = {kind: [] for kind in searches}
    thumbnails, tags = list[Bytes](), list[Tags]()
    totals = np.zeros((len(dataset.categories), MEAN_SIDE, MEAN_SIDE, 3), np.uint32)
    for start, seen in zip(starts, work.map(SURVEYING, look, chunks), strict=True):
        for kind, values in seen.readings.items():
            tables[kind].append(values)
        for kind, at, variant, region in seen.marks:
            marks[kind].append(Mark(start + at, variant, region))
        thumbnails.append(seen.thumbnails)
        tags += seen.tags
        for row, square in enumerate(seen.squares, start):
            totals[dataset.labels[row]] += square

    counts = np.array(list(dataset.counts.values()), np.uint32).reshape(-1, 1, 1, 1)
    return Survey(
        count=len(dataset.entries),
        readings={
            kind: dict(zip(detector.fields, np.concatenate(tables[kind]).T.copy(), strict=True))
            for kind, detector in TRAIT_DETECTORS.items()
        },
        marks={kind: Marks.of(searches[kind].variants, found) for kind, found in marks.items()},
        mean_images=(totals // counts).astype(np.uint8),
        blind=BlindInputs.of(np.concatenate(thumbnails), tags),
    )


def _chunk_starts(entries: Sequence[Entry]) -> list[int]:
    """The images' own digests cut the chunks, so that excluding one image changes only its chunk."""
    starts = [0]
    for row, entry in enumerate(entries[1:], 1):
        if (
            zlib.crc32(entry.digest.encode()) % _IMAGES_PER_CHUNK == 0
            or row - starts[-1] == _MOST_PER_CHUNK
        ):
            starts.append(row)
    return starts


def _remembered(
    root: Path, searches: dict[str, Search], searches_key: str, cache: Cache, chunk: Sequence[Entry]
) -> _Seen:
    key = content_key("survey of a chunk", list(DETECTORS), searches_key, [e.key for e in chunk])
    return cache.fetch(key, _Seen, partial(_look_at, root, searches, chunk))


def _look_at(root: Path, searches: dict[str, Search], chunk: Sequence[Entry]) -> _Seen:
    readings: dict[str, list[Sequence[float]]] = {kind: [] for kind in TRAIT_DETECTORS}
    marks: list[tuple[str, int, int, Region]] = []
    squares, thumbnails = [], []
    for index, entry in enumerate(chunk):
        image = read_image(root, entry, WORKING_SIDE)
        given = DetectorInput.of(root, entry, image, find_border(image))
        for kind, search in searches.items():
            marks += [(kind, index, at, Region.of(mask)) for at, mask in search.find(given)]
        for kind, detector in TRAIT_DETECTORS.items():
            readings[kind].append(detector.measure(given))
        squares.append(cv2.resize(image, (MEAN_SIDE, MEAN_SIDE)))
        thumbnails.append(thumbnail_of(image))
    arrays = {kind: np.array(values, np.float32) for kind, values in readings.items()}
    return _Seen(
        arrays, marks, np.array(squares), np.array(thumbnails), [read_tags(root, e) for e in chunk]
    )
