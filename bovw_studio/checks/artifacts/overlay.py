"""Watermarks and stamps. They are learned from each category's images, then sought in all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bovw_studio.arrays import Mask
from bovw_studio.checks.artifacts import detector
from bovw_studio.checks.artifacts.borders import find_border
from bovw_studio.checks.artifacts.canvas import WorkingImage
from bovw_studio.checks.artifacts.marks import Marks
from bovw_studio.checks.artifacts.overlay_learning import SAMPLE, LearnedOverlay, learn_overlays
from bovw_studio.checks.artifacts.overlay_template import MIN_SIDE, OverlayTemplate
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.work.workers import Work

MAX_OVERLAYS = 64
"""Every image is searched for each, so their number must not grow with the dataset."""


@dataclass(frozen=True, kw_only=True)
class OverlayDetector(detector.RegionDetector):
    """It learns the watermarks that a dataset's images share, and seeks them in each."""

    def prepare(self, dataset: Dataset, work: Work) -> detector.Search:
        learn = partial(_learn_from, dataset.root)
        kept: list[LearnedOverlay] = []
        for found in work.map("Looking for watermarks", learn, _samples(dataset)):
            for learned in found[: MAX_OVERLAYS - len(kept)]:
                if not any(learned.is_explained_by(other.overlay) for other in kept):
                    kept.append(learned)
        places = tuple(each.place for each in kept)
        return detector.Search(places, partial(_marks_on, [each.overlay for each in kept]))

    def traits(self, marks: Marks) -> Iterator[detector.Trait]:
        for place, images in marks.by_variant():
            yield detector.Trait(
                f"have the same watermark or stamp {place}", images, detector.MIN_J_OF_A_MARK
            )


def _samples(dataset: Dataset) -> list[list[Entry]]:
    samples: dict[str, list[Entry]] = {name: [] for name in dataset.categories}
    # Keys are a shuffle that repeats, and copies of one file would agree in every pixel.
    distinct = {(entry.key, entry.category): entry for entry in dataset.entries}
    for _, entry in sorted(distinct.items()):
        if min(entry.rows, entry.columns) >= MIN_SIDE and len(samples[entry.category]) < SAMPLE:
            samples[entry.category].append(entry)
    return list(samples.values())


def _learn_from(root: Path, entries: Sequence[Entry]) -> list[LearnedOverlay]:
    images = [
        WorkingImage(read_image(root, each, detector.WORKING_SIDE), each.columns)
        for each in entries
    ]
    return learn_overlays(images, find_border)


def _marks_on(
    overlays: Sequence[OverlayTemplate], given: detector.DetectorInput
) -> Iterator[tuple[int, Mask]]:
    image = WorkingImage(given.image, given.entry.columns)
    for variant, overlay in enumerate(overlays):
        if overlay.is_on(image):
            yield variant, overlay.mask(image)


OVERLAY = OverlayDetector(
    kind="overlay",
    title="Watermark or stamp",
    treatment="the mark hidden",
    repair="Paints over the mark, and over the same place in every other category.",
    erased_by="painting",
)
