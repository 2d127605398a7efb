"""Every detector, run over every image of a dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from bovw_studio.arrays import Bytes, Floats, Ints, require, within
from bovw_studio.checks.artifacts import DETECTORS, REGION_DETECTORS, TRAIT_DETECTORS
from bovw_studio.checks.artifacts.blind_inputs import BlindInputs, Tags, read_tags, rim_of
from bovw_studio.checks.artifacts.borders import find_border
from bovw_studio.checks.artifacts.detector import (
    WORKING_SIDE,
    DetectorInput,
    Readings,
    Search,
)
from bovw_studio.checks.artifacts.marks import Mark, Marks
from bovw_studio.checks.association import Candidate
from bovw_studio.checks.interventions import HideRegion
from bovw_studio.checks.kinds import KINDS
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.reading import helped_with, read_image
from bovw_studio.datasets.regions import Region
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks

MEAN_SIDE = 64
USER_MARK = "mark:"

_IMAGES_PER_CHUNK = 64


@dataclass(frozen=True, eq=False)
class Survey:
    """What the detectors saw in each entry of a dataset. An old survey lacks newer detectors."""

    count: int
    readings: dict[str, Readings]
    """By kind, for the trait detectors."""
    marks: dict[str, Marks]
    """By kind for the region detectors, and then the user's, each under USER_MARK and its name."""
    mean_images: Bytes
    """Each category's, stretched to a square: (categories, MEAN_SIDE, MEAN_SIDE, 3)."""
    blind: BlindInputs | None = None
    """None in a survey of release 1.0.0."""

    def __post_init__(self) -> None:
        require(self.readings.keys() <= TRAIT_DETECTORS.keys(), "survey readings")
        require(self._detected.keys() <= REGION_DETECTORS.keys(), "survey marks")
        require(not self.blind or len(self.blind.rims) == self.count, "survey rims")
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
        return {*self.readings, *self._detected}

    @property
    def _detected(self) -> dict[str, Marks]:
        return {kind: each for kind, each in self.marks.items() if not kind.startswith(USER_MARK)}

    def with_user_marks(self, marks: dict[str, Marks]) -> "Survey":
        """These, by name, replace any that it had."""
        named = {USER_MARK + name: each for name, each in marks.items()}
        return replace(self, marks=self._detected | named)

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
            (
                KINDS[kind.partition(":")[0]].title,
                f"{marks.variant_names[mark.variant]}, {_share(mark.region)}",
            )
            for kind, marks in self.marks.items()
            for mark in marks.on(index)
        ]
        return artifacts + [
            TRAIT_DETECTORS[kind].describe({name: each[index] for name, each in readings.items()})
            for kind, readings in self.readings.items()
        ]

    def candidates(self) -> Iterator[Candidate]:
        """Everything that the detectors saw in some images, and that could go with a category."""
        for kind, marks in self._detected.items():
            hiding = HideRegion(kind, REGION_DETECTORS[kind].erased_by)
            yield from (Candidate(kind, t, hiding) for t in REGION_DETECTORS[kind].traits(marks))
        for kind, readings in self.readings.items():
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
    marks: list[tuple[str, Mark]]
    squares: Bytes
    rims: list[Bytes]
    tags: list[Tags]


def survey_images(dataset: Dataset, work: Work) -> Survey:
    """Run every detector over a checked dataset.

    Its labels only choose which images are averaged, and which an overlay is learned from.
    """
    key = content_key("survey with rims", list(DETECTORS), dataset.images_key, dataset.labels)
    with helped_with(dataset, work) as helped:
        return work.cache.fetch(key, Survey, lambda: _survey(dataset, helped))


def _survey(dataset: Dataset, work: Work) -> Survey:
    searches = {kind: each.prepare(dataset, work) for kind, each in REGION_DETECTORS.items()}
    look = partial(_look_at, dataset.root, searches)
    chunks = in_chunks(list(enumerate(dataset.entries)), _IMAGES_PER_CHUNK)
    tables: dict[str, list[Floats]] = {kind: [] for kind in TRAIT_DETECTORS}
    marks: dict[str, list[Mark]] = {kind: [] for kind in searches}
    rims, tags = list[Bytes](), list[Tags]()
    totals = np.zeros((len(dataset.categories), MEAN_SIDE, MEAN_SIDE, 3), np.uint32)
    for chunk, seen in zip(chunks, work.map("Looking for artifacts", look, chunks), strict=True):
        for kind, values in seen.readings.items():
            tables[kind].append(values)
        for kind, mark in seen.marks:
            marks[kind].append(mark)
        rims += seen.rims
        tags += seen.tags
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
        blind=BlindInputs.of(rims, tags),
    )


def _look_at(root: Path, searches: dict[str, Search], chunk: Sequence[tuple[int, Entry]]) -> _Seen:
    readings: dict[str, list[Sequence[float]]] = {kind: [] for kind in TRAIT_DETECTORS}
    marks: list[tuple[str, Mark]] = []
    squares, rims = [], []
    for index, entry in chunk:
        image = read_image(root, entry, WORKING_SIDE)
        given = DetectorInput.of(root, entry, image, find_border(image))
        for kind, search in searches.items():
            marks += [(kind, Mark(index, at, Region.of(mask))) for at, mask in search.find(given)]
        for kind, detector in TRAIT_DETECTORS.items():
            readings[kind].append(detector.measure(given))
        squares.append(cv2.resize(image, (MEAN_SIDE, MEAN_SIDE)))
        rims.append(rim_of(image))
    arrays = {kind: np.array(values, np.float32) for kind, values in readings.items()}
    return _Seen(arrays, marks, np.array(squares), rims, [read_tags(root, e) for _, e in chunk])


def _share(region: Region) -> str:
    return f"{region.area:.0%} of the image" if region.area >= 0.01 else "under 1% of the image"
