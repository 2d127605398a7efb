"""Taking an artifact out of an image, for a cleaned copy of the dataset."""

import cv2
import numpy as np

from bovw_studio.arrays import Array, Image, Mask
from bovw_studio.audit.detectors import WORKING_SIDE, find_border
from bovw_studio.audit.kinds import MASKED_KINDS, Kind
from bovw_studio.audit.masks import Region, stretched
from bovw_studio.datasets.decoding import scale_down

MARGIN = 2
"""Pixels, at the region's own size, taken beyond it: its edge is blended into the picture."""
MAX_LAYERS = 4
"""A frame may hold another, as a mount holds a printed line."""
MIN_KEPT = 0.04
"""The least share of an image that is still a picture."""
INPAINTING_SIDE = 640
"""Inpainting is slow and invents no detail, so it need not run on more pixels."""


def erase(image: Image, kind: Kind, region: Region) -> Image:
    """A copy of an image of any size, with an overlay painted over or a border cropped away."""
    if kind not in MASKED_KINDS:
        raise ValueError(f"{kind} has no region to erase")
    if kind == "overlay":
        return _inpainted(image, _widened(region))
    least = MIN_KEPT * image.size
    for _ in range(MAX_LAYERS):
        cropped = _cropped(image, _widened(region))
        if cropped.size < least:
            break
        image = cropped
        border = find_border(scale_down(image, WORKING_SIDE))
        if border is None or border.kind != kind:
            break
        region = Region.of(border.mask)
    return image.copy()


def _widened(region: Region) -> Mask:
    mask = region.mask(region.rows, region.columns).view(np.uint8)
    return cv2.dilate(mask, np.ones((2 * MARGIN + 1, 2 * MARGIN + 1), np.uint8)) > 0


def _cropped(image: Image, mask: Mask) -> Image:
    top, bottom, left, right = _largest_rectangle(~mask)
    down, across = np.divide(image.shape[:2], mask.shape)
    rows = slice(int(np.ceil(top * down)), int(bottom * down))
    return image[rows, int(np.ceil(left * across)) : int(right * across)]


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


def _inpainted(image: Image, mask: Mask) -> Image:
    def covered(picture: Image) -> Array:
        return stretched(mask, *picture.shape[:2]).astype(np.uint8)

    small = scale_down(image, INPAINTING_SIDE)
    painted = cv2.inpaint(small, covered(small), 3, cv2.INPAINT_TELEA)
    # Inpainting leaves creases along the mask's middle, which would repeat like an overlay.
    smooth = cv2.GaussianBlur(painted, (0, 0), max(small.shape) / WORKING_SIDE * 1.5)
    return np.where(covered(image)[..., None], cv2.resize(smooth, image.shape[1::-1]), image)
