"""Taking an artifact out of an image, for a cleaned copy of the dataset."""

from dataclasses import astuple

import cv2
import numpy as np

from bovw_studio.arrays import Array, Image, Mask
from bovw_studio.checks.artifacts.borders import find_border
from bovw_studio.checks.artifacts.detector import WORKING_SIDE
from bovw_studio.checks.interventions import HideRegion
from bovw_studio.datasets.decoding import scale_down
from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.retouches import Crop, Mirror, PaintOver

MARGIN = 2
"""Pixels, at the region's own size, taken beyond it: its edge is blended into the picture."""
MAX_LAYERS = 4
"""A frame may hold another, as a mount holds a printed line."""
MIN_KEPT = 0.04
"""The least share of an image that is still a picture."""


def erasure(image: Image, hiding: HideRegion, region: Region) -> Crop | PaintOver:
    """How to take out an artifact at any size: paint over an overlay, or crop away a border."""
    if hiding.erased_by == "painting":
        return PaintOver(Region.of(widened(region)))
    image = scale_down(image, WORKING_SIDE)
    crop = Crop(0, 1, 0, 1)
    for _ in range(MAX_LAYERS):
        inner = _within(crop, ~widened(region))
        if inner is None:
            break
        crop = inner
        border = find_border(crop.apply(image))
        if border is None or border.kind != hiding.marks:
            break
        region = Region.of(border.mask)
    # Where too little would be left, the artifact must still go.
    return PaintOver(region) if crop == Crop(0, 1, 0, 1) else crop


def repair_of(image: Image, hiding: HideRegion, region: Region) -> Mirror | PaintOver:
    """How a repair takes out an artifact: it paints over an overlay, and mirrors into a border."""
    erased = erasure(image, hiding, region)
    if isinstance(erased, PaintOver):
        return erased
    if hiding.marks == "frame":  # The crop has passed through every layer of it.
        top, bottom, left, right = astuple(erased)
        return Mirror(((left, top), (right, top), (right, bottom), (left, bottom)))
    outline = cv2.approxPolyDP(cv2.convexHull(_pixel_corners(~widened(region))), 1, closed=True)
    shares = outline[:, 0] / (region.columns, region.rows)
    return Mirror(tuple(map(tuple, shares.tolist())))


def _pixel_corners(mask: Mask) -> Array:
    """The x and y of all four corners of each pixel, so that an outline reaches the image's edge."""
    pixels = np.argwhere(mask)[:, ::-1]
    return np.concatenate([pixels + at for at in np.ndindex(2, 2)]).astype(np.int32)


def widened(region: Region) -> Mask:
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
