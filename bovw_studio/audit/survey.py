"""Every detector, run over every image of a dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from bovw_studio.arrays import Bytes, Floats, Ints, require, within
from bovw_studio.audit.detectors import BORDER_DETECTORS, GAUGES, WORKING_SIDE, find_border
from bovw_studio.audit.detectors.canvas import WorkingImage
from bovw_studio.audit.detectors.detector import MIN_J_OF_A_MARK, DetectorInput, Trait
from bovw_studio.audit.detectors.fill import COLOURS
from bovw_studio.audit.detectors.overlay import MIN_SIDE, Overlay
from bovw_studio.audit.detectors.overlay_learning import SAMPLE, LearnedOverlay, learn_overlays
from bovw_studio.audit.kinds import MASKED_KINDS, TITLES, Kind
from bovw_studio.audit.marks import Mark, Marks
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.regions import Region
from bovw_studio.storage.cache import content_key
from bovw_studio.work.workers import Work, in_chunks

MEAN_SIDE = 64
MAX_OVERLAYS = 64
"""Every image is searched for each, so their number must not grow with the dataset."""
_IMAGES_PER_CHUNK = 64


@dataclass(frozen=True, eq=False)
class Survey:
    """What the detectors saw in each entry of a dataset."""

    count: int
    readings: dict[Kind, Floats]
    """For each kind without a mask, shaped (entries, numbers per reading)."""
    marks: dict[Kind, Marks]
    """For each kind with a mask."""
    overlay_places: tuple[str, ...]
    """Where each of the dataset's overlays lies, as in "at the bottom right"."""
    mean_images: Bytes
    """Of each category, stretched to a square: (categories, MEAN_SIDE, MEAN_SIDE, 3)."""

    def __post_init__(self) -> None:
        shapes = {kind: readings.shape for kind, readings in self.readings.items()}
        require(shapes == {g.kind: (self.count, g.width) for g in GAUGES}, "survey readings")
        require(set(self.marks) == set(MASKED_KINDS), "survey marks")
        for kind, marks in self.marks.items():
            require(within(marks.images, self.count), "survey marks")
            require(within(marks.variants, len(self._variants(kind))), "survey marks")
        require(self.mean_images.shape[1:] == (MEAN_SIDE, MEAN_SIDE, 3), "mean images")

    def marked(self, kind: Kind) -> Ints:
        """The entries that have a region of this kind."""
        return np.unique(self.marks[kind].images) if kind in self.marks else np.zeros(0, np.int64)

    def region(self, kind: Kind, index: int) -> Region | None:
        """What artifacts of this kind cover of an entry, if it has any."""
        regions = [mark.region for mark in self.marks[kind].on(index)] if kind in self.marks else []
        if len(regions) < 2:
            return regions[0] if regions else None
        masks = [region.mask(regions[0].rows, regions[0].columns) for region in regions]
        return Region.of(np.logical_or.reduce(masks))

    def describe(self, index: int) -> list[tuple[str, str]]:
        """An entry's artifacts and then its measurements, as labels and values in plain words."""
        artifacts = [
            (TITLES[kind], f"{self._variants(kind)[mark.variant]}, {_share(mark.region.area)}")
            for kind in MASKED_KINDS
            for mark in self.marks[kind].on(index)
        ]
        return artifacts + [gauge.describe(self.readings[gauge.kind][index]) for gauge in GAUGES]

    def traits(self) -> Iterator[tuple[Kind, Trait]]:
        """Everything that an image may have or lack, and that could go with a category."""
        for border in BORDER_DETECTORS:
            marks = self.marks[border.kind]
            colours = np.unique(marks.variants)
            groups = {f"{COLOURS[c]} ": marks.images[marks.variants == c] for c in colours}
            if len(groups) > 1:
                groups[""] = marks.images
            for colour, images in groups.items():
                phrase = f"have {border.name.format(colour)}"
                yield border.kind, Trait(phrase, images, MIN_J_OF_A_MARK)
        marks = self.marks["overlay"]
        for variant, place in enumerate(self.overlay_places):
            phrase = f"have the same watermark or stamp {place}"
            yield "overlay", Trait(phrase, marks.images[marks.variants == variant], MIN_J_OF_A_MARK)
        for gauge in GAUGES:
            yield from ((gauge.kind, trait) for trait in gauge.traits(self.readings[gauge.kind]))

    def _variants(self, kind: Kind) -> tuple[str, ...]:
        return self.overlay_places if kind == "overlay" else COLOURS


@dataclass(frozen=True, eq=False)
class _Seen:
    """The survey of one chunk."""

    readings: dict[Kind, Floats]
    marks: list[tuple[Kind, Mark]]
    squares: Bytes


def survey_images(dataset: Dataset, work: Work) -> Survey:
    """Survey a checked dataset.

    Its labels only choose which images are averaged, and which an overlay is learned from.
    """
    key = content_key("survey", dataset.images_key, dataset.labels)
    return work.cache.fetch(key, Survey, lambda: _survey(dataset, work))


def _survey(dataset: Dataset, work: Work) -> Survey:
    learned = _learn_overlays(dataset, work)
    look = partial(_look_at, dataset.root, [each.overlay for each in learned])
    chunks = in_chunks(list(enumerate(dataset.entries)), _IMAGES_PER_CHUNK)
    readings = {g.kind: np.zeros((len(dataset.entries), g.width), np.float32) for g in GAUGES}
    marks: dict[Kind, list[Mark]] = {kind: [] for kind in MASKED_KINDS}
    totals = np.zeros((len(dataset.categories), MEAN_SIDE, MEAN_SIDE, 3), np.uint32)
    for chunk, seen in zip(chunks, work.map("Looking for artifacts", look, chunks), strict=True):
        indices = [index for index, _ in chunk]
        for kind, values in seen.readings.items():
            readings[kind][indices] = values
        for kind, mark in seen.marks:
            marks[kind].append(mark)
        for label, square in zip(dataset.labels[indices], seen.squares, strict=True):
            totals[label] += square
    counts = np.array(list(dataset.counts.values()), np.uint32).reshape(-1, 1, 1, 1)
    return Survey(
        count=len(dataset.entries),
        readings=readings,
        marks={kind: Marks.of(found) for kind, found in marks.items()},
        overlay_places=tuple(each.place for each in learned),
        mean_images=(totals // counts).astype(np.uint8),
    )


def _learn_overlays(dataset: Dataset, work: Work) -> list[LearnedOverlay]:
    """The distinct overlays that samples of the categories show."""
    samples: dict[str, list[Entry]] = {name: [] for name in dataset.categories}
    # Keys are a shuffle that repeats, and copies of one file would agree in every pixel.
    distinct = {(entry.key, entry.category): entry for entry in dataset.entries}
    for _, entry in sorted(distinct.items()):
        if min(entry.rows, entry.columns) >= MIN_SIDE and len(samples[entry.category]) < SAMPLE:
            samples[entry.category].append(entry)
    learn = partial(_learn_from, dataset.root)
    kept: list[LearnedOverlay] = []
    for found in work.map("Looking for watermarks", learn, list(samples.values())):
        for learned in found[: MAX_OVERLAYS - len(kept)]:
            if not any(learned.is_explained_by(other.overlay) for other in kept):
                kept.append(learned)
    return kept


def _learn_from(root: Path, entries: Sequence[Entry]) -> list[LearnedOverlay]:
    sheets = [
        WorkingImage(read_image(root, entry, WORKING_SIDE), entry.columns) for entry in entries
    ]
    return learn_overlays(sheets, find_border)


def _look_at(root: Path, overlays: list[Overlay], chunk: Sequence[tuple[int, Entry]]) -> _Seen:
    readings: dict[Kind, list[Sequence[float]]] = {gauge.kind: [] for gauge in GAUGES}
    marks: list[tuple[Kind, Mark]] = []
    squares = []
    for index, entry in chunk:
        image = read_image(root, entry, WORKING_SIDE)
        border = find_border(image)
        if border:
            marks.append((border.kind, Mark(index, border.colour, Region.of(border.mask))))
        sheet = WorkingImage(image, entry.columns)
        for variant, overlay in enumerate(overlays):
            if overlay.is_on(sheet):
                marks.append(("overlay", Mark(index, variant, Region.of(overlay.mask(sheet)))))
        given = DetectorInput.of(root, entry, image, border)
        for gauge in GAUGES:
            readings[gauge.kind].append(gauge.measure(given))
        squares.append(cv2.resize(image, (MEAN_SIDE, MEAN_SIDE)))
    arrays = {kind: np.array(values, np.float32) for kind, values in readings.items()}
    return _Seen(arrays, marks, np.array(squares))


def _share(area: float) -> str:
    return f"{area:.0%} of the image" if area >= 0.01 else "under 1% of the image"
