"""Every detector, run over every image of a dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from bovw_studio.arrays import Bytes, Floats, Ints, require, within
from bovw_studio.audit.detectors import DETECTORS, REGION_DETECTORS, TRAIT_DETECTORS
from bovw_studio.audit.detectors.borders import find_border
from bovw_studio.audit.detectors.detector import (
    WORKING_SIDE,
    DetectorInput,
    Readings,
    Search,
    Trait,
)
from bovw_studio.audit.interventions import HideRegion, Intervention
from bovw_studio.audit.marks import Mark, Marks
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.regions import Region
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks

MEAN_SIDE = 64

_IMAGES_PER_CHUNK = 64


@dataclass(frozen=True, eq=False)
class Survey:
    """What the detectors saw in each entry of a dataset. An old survey lacks newer detectors."""

    count: int
    readings: dict[str, Readings]
    """By kind, for the trait detectors."""
    marks: dict[str, Marks]
    """By kind, for the region detectors."""
    mean_images: Bytes
    """Each category's, stretched to a square: (categories, MEAN_SIDE, MEAN_SIDE, 3)."""

    def __post_init__(self) -> None:
        require(self.readings.keys() <= TRAIT_DETECTORS.keys(), "survey readings")
        require(self.marks.keys() <= REGION_DETECTORS.keys(), "survey marks")
        for kind, readings in self.readings.items():
            shapes = {name: values.shape for name, values in readings.items()}
            fields = TRAIT_DETECTORS[kind].fields
            require(shapes == dict.fromkeys(fields, (self.count,)), "survey readings")
        for marks in self.marks.values():
            require(within(marks.images, self.count), "survey marks")
        require(self.mean_images.shape[1:] == (MEAN_SIDE, MEAN_SIDE, 3), "mean images")

    @property
    def kinds(self) -> set[str]:
        """The kinds that were looked for."""
        return {*self.readings, *self.marks}

    def marked(self, kind: str) -> Ints:
        """The entries that have a region of this kind."""
        return np.unique(self.marks[kind].images) if kind in self.marks else np.zeros(0, np.int64)

    def region(self, kind: str, index: int) -> Region | None:
        """What artifacts of this kind cover of an entry, if it has any."""
        regions = [mark.region for mark in self.marks[kind].on(index)] if kind in self.marks else []
        if len(regions) < 2:
            return regions[0] if regions else None
        masks = [region.mask(regions[0].rows, regions[0].columns) for region in regions]
        return Region.of(np.logical_or.reduce(masks))

    def reading(self, kind: str, field: str) -> Floats:
        """One number for each entry, which is NaN where it is unknown."""
        return self.readings.get(kind, {}).get(field, np.full(self.count, np.nan, np.float32))

    def describe(self, index: int) -> list[tuple[str, str]]:
        """An entry's artifacts and then its measurements, as labels and values in plain words."""
        artifacts = [
            (DETECTORS[kind].title, f"{marks.variant_names[mark.variant]}, {_share(mark.region)}")
            for kind, marks in self.marks.items()
            for mark in marks.on(index)
        ]
        return artifacts + [
            TRAIT_DETECTORS[kind].describe({name: each[index] for name, each in readings.items()})
            for kind, readings in self.readings.items()
        ]

    def traits(self) -> Iterator[tuple[str, Trait]]:
        """Everything that an image may have or lack, and that could go with a category."""
        for kind, marks in self.marks.items():
            yield from ((kind, trait) for trait in REGION_DETECTORS[kind].traits(marks))
        for kind, readings in self.readings.items():
            yield from ((kind, trait) for trait in TRAIT_DETECTORS[kind].traits(readings))

    def intervention(self, kind: str) -> Intervention:
        """How a finding of this kind is taken out of this dataset."""
        if kind in self.marks:
            return HideRegion(kind, REGION_DETECTORS[kind].erased_by)
        return TRAIT_DETECTORS[kind].equalise(self.readings[kind])


@dataclass(frozen=True, eq=False)
class _Seen:
    """The survey of one chunk."""

    readings: dict[str, Floats]
    """Shaped (entries, fields)."""
    marks: list[tuple[str, Mark]]
    squares: Bytes


def survey_images(dataset: Dataset, work: Work) -> Survey:
    """Run every detector over a checked dataset.

    Its labels only choose which images are averaged, and which an overlay is learned from.
    """
    key = content_key("survey", list(DETECTORS), dataset.images_key, dataset.labels)
    return work.cache.fetch(key, Survey, lambda: _survey(dataset, work))


def _survey(dataset: Dataset, work: Work) -> Survey:
    searches = {kind: each.prepare(dataset, work) for kind, each in REGION_DETECTORS.items()}
    look = partial(_look_at, dataset.root, searches)
    chunks = in_chunks(list(enumerate(dataset.entries)), _IMAGES_PER_CHUNK)
    tables: dict[str, list[Floats]] = {kind: [] for kind in TRAIT_DETECTORS}
    marks: dict[str, list[Mark]] = {kind: [] for kind in searches}
    totals = np.zeros((len(dataset.categories), MEAN_SIDE, MEAN_SIDE, 3), np.uint32)
    for chunk, seen in zip(chunks, work.map("Looking for artifacts", look, chunks), strict=True):
        for kind, values in seen.readings.items():
            tables[kind].append(values)
        for kind, mark in seen.marks:
            marks[kind].append(mark)
        for (index, _), square in zip(chunk, seen.squares, strict=True):
            totals[dataset.labels[index]] += square
    counts = np.array(list(dataset.counts.values()), np.uint32).reshape(-1, 1, 1, 1)
    return Survey(
        count=len(dataset.entries),
        readings={
            kind: dict(zip(detector.fields, np.concatenate(tables[kind]).T.copy(), strict=True))
            for kind, detector in TRAIT_DETECTORS.items()
        },
        marks={kind: Marks.of(searches[kind].variants, found) for kind, found in marks.items()},
        mean_images=(totals // counts).astype(np.uint8),
    )


def _look_at(root: Path, searches: dict[str, Search], chunk: Sequence[tuple[int, Entry]]) -> _Seen:
    readings: dict[str, list[Sequence[float]]] = {kind: [] for kind in TRAIT_DETECTORS}
    marks: list[tuple[str, Mark]] = []
    squares = []
    for index, entry in chunk:
        image = read_image(root, entry, WORKING_SIDE)
        given = DetectorInput.of(root, entry, image, find_border(image))
        for kind, search in searches.items():
            marks += [(kind, Mark(index, at, Region.of(mask))) for at, mask in search.find(given)]
        for kind, detector in TRAIT_DETECTORS.items():
            readings[kind].append(detector.measure(given))
        squares.append(cv2.resize(image, (MEAN_SIDE, MEAN_SIDE)))
    arrays = {kind: np.array(values, np.float32) for kind, values in readings.items()}
    return _Seen(arrays, marks, np.array(squares))


def _share(region: Region) -> str:
    return f"{region.area:.0%} of the image" if region.area >= 0.01 else "under 1% of the image"
