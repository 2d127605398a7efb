"""Taking away an artifact that covers a region of some images."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import ClassVar

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bools, Image, Ints, Mask
from bovw_studio.checks.artifacts.borders import find_border
from bovw_studio.checks.artifacts.detector import WORKING_SIDE, Erasure
from bovw_studio.checks.artifacts.frame import FRAME
from bovw_studio.checks.artifacts.marks import Regions
from bovw_studio.checks.check import CheckInput
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.intervention import MEASURED_IMAGES, MOST_PAINTED, Intervention, RepairStep
from bovw_studio.datasets.decoding import scale_down
from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.retouches import Crop, Mirror, PaintOver
from bovw_studio.wording import uncapitalised
from bovw_studio.work.workers import Work

MARGIN = 2
"""Pixels, at the region's own size, taken beyond it: its edge is blended into the picture."""
MAX_LAYERS = 4
"""A frame may hold another, as a mount holds a printed line."""
MIN_KEPT = 0.04
"""The least share of an image that is still a picture."""


@dataclass(frozen=True)
class HideRegion(Intervention):
    """Hide a part of each image that has the artifact."""

    tag: ClassVar[str] = "hide_region"
    is_local: ClassVar[bool] = True
    marks: str
    """The name of its regions."""
    erased_by: Erasure
    """In an experiment. A repair fills by reflection what an experiment crops."""

    def region_in(self, regions: Regions, row: int) -> Region | None:
        return regions.region(self.marks, row)

    def erasure(self, image: Image, region: Region) -> Crop | PaintOver:
        """Return the retouch for an experiment: paint over an overlay, or crop away a border."""
        if self.erased_by == "painting":
            return PaintOver(Region.of(_widened(region)))
        image = scale_down(image, WORKING_SIDE)
        crop = Crop(0, 1, 0, 1)
        for _ in range(MAX_LAYERS):
            inner = _within(crop, ~_widened(region))
            if inner is None:
                break
            crop = inner
            border = find_border(crop.apply(image))
            if border is None or border.kind != self.marks:
                break
            region = Region.of(border.mask)
        # Where too little would be left, the artifact must still go.
        return PaintOver(region) if crop == Crop(0, 1, 0, 1) else crop

    def repair(self, image: Image, region: Region) -> Mirror | PaintOver:
        """Return the retouch for a repair: paint over an overlay, or mirror into a border."""
        erased = self.erasure(image, region)
        if isinstance(erased, PaintOver):
            return erased
        if self.marks == FRAME.kind:  # The crop has passed through every layer of it.
            top, bottom, left, right = astuple(erased)
            return Mirror(((left, top), (right, top), (right, bottom), (left, bottom)))
        outline = cv2.approxPolyDP(cv2.convexHull(_pixel_corners(~_widened(region))), 1, True)
        shares = outline[:, 0] / (region.columns, region.rows)
        return Mirror(tuple(map(tuple, shares.tolist())))

    def steps(
        self, findings: Sequence[Finding], given: CheckInput, work: Work
    ) -> Iterator[RepairStep]:
        def repair(row: int) -> Mirror | PaintOver:
            region = self.region_in(given.regions, row)
            assert region
            return self.repair(given.read(row), region)

        # Outside the categories that it goes with, a frame is too often part of the subject.
        marked = [each.images if self.marks == FRAME.kind else each.carriers for each in findings]
        rows, retouches = np.unique(np.concatenate(marked)).tolist(), {}
        planned = work.map("Planning the repair", repair, rows, local=True)
        for row, retouch in zip(rows, planned, strict=True):
            retouches[row] = retouch
            yield RepairStep(row, retouch, self.marks)

        data, random = given.data, np.random.default_rng(given.data.seed)
        # One watermark may be a finding in several categories.
        traits = dict.fromkeys(tuple(each.carriers.tolist()) for each in findings)
        for painted in map(np.array, traits if self.erased_by == "painting" else ()):
            has_patch = np.isin(np.arange(len(data.dataset.entries)), painted)
            for row in decoys(has_patch, data.dataset.labels, data.split.test.astype(int), random):
                patch = retouches[random.choice(painted)]
                yield RepairStep(row, patch, f"painted to match {self.marks}")

    def warning(self, findings: Sequence[Finding], given: CheckInput) -> str:
        rows = [row for each in findings for row in each.images[:MEASURED_IMAGES].tolist()]
        regions = (self.region_in(given.regions, row) for row in rows)
        area = np.median([each.area for each in regions if each])
        if self.erased_by != "painting" or area <= MOST_PAINTED:
            return ""
        what = uncapitalised(findings[0].cause)
        return f"Painting over the {what} takes {area:.0%} of an image, in every category."


def _pixel_corners(mask: Mask) -> Array:
    """The x and y of all four corners of each pixel, so that an outline reaches the image's edge."""
    pixels = np.argwhere(mask)[:, ::-1]
    return np.concatenate([pixels + at for at in np.ndindex(2, 2)]).astype(np.int32)


def _widened(region: Region) -> Mask:
    mask = region.mask(region.rows, region.columns).view(np.uint8)
    return cv2.dilate(mask, np.ones((2 * MARGIN + 1, 2 * MARGIN + 1), np.uint8)) > 0


def _within(crop: Crop, free: Mask) -> Crop | None:
    """A crop narrowed to the largest rectangle that is free in it, unless too little is left."""
    box = _largest_rectangle(free)
    top, bottom = np.interp(box[:2], (0, free.shape[0]), (crop.top, crop.bottom)).tolist()
    left, right = np.interp(box[2:], (0, free.shape[1]), (crop.left, crop.right)).tolist()
    enough = bottom > top and (bottom - top) * (right - left) >= MIN_KEPT
    return Crop(top, bottom, left, right) if enough else None


def _largest_rectangle(free: Mask) -> tuple[int, int, int, int]:
    """Its top, bottom, left and right. Borders leave a convex picture: one run in each row."""
    starts = free.argmax(axis=1)
    stops = np.where(free.any(axis=1), free.shape[1] - free[:, ::-1].argmax(axis=1), 0)
    # Entry (top, bottom) of each table is for the rectangle between those rows.
    heights = np.arange(len(free)) - np.arange(len(free))[:, None] + 1
    lefts: Array = np.maximum.accumulate(np.where(heights > 0, starts, 0), axis=1)
    rights: Array = np.minimum.accumulate(np.where(heights > 0, stops, free.shape[1]), axis=1)
    areas = heights.clip(min=0) * (rights - lefts).clip(min=0)
    top, bottom = divmod(int(areas.argmax()), len(free))
    return top, bottom + 1, int(lefts[top, bottom]), int(rights[top, bottom])


def decoys(has_patch: Bools, labels: Ints, sides: Ints, random: np.random.Generator) -> list[int]:
    """Choose further rows to paint, so that each category has as large a share as any.

    Painting leaves a smooth patch. If only one category's images had one, it would name that category
    as well as the mark did.
    """
    share = (np.bincount(labels, has_patch) / np.bincount(labels)).max()
    chosen, order = [], random.permutation(len(labels))
    for label, side in np.unique(np.column_stack([labels, sides]), axis=0):
        rows = order[(labels[order] == label) & (sides[order] == side)]
        lacking = round(share * len(rows)) - has_patch[rows].sum()
        chosen += rows[~has_patch[rows]][: max(0, lacking)].tolist()
    return chosen
