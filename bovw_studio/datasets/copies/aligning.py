"""Laying one image exactly on another."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Array, Doubles, Image, Mask
from bovw_studio.datasets.copies.keypoints import is_plausible

MIN_SIDE = 12
_ECC = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 3e-4)
_FILL_TOLERANCE = 16
_LEAST_TILT = 0.002
"""In radians."""
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


@dataclass(frozen=True, eq=False)
class Overlay:
    """The part that two images share, in the frame of the first, as sharp as the coarser of them."""

    one: Image
    other: Image
    shared: Mask
    """Where both have pixels of their own."""
    to_one: Doubles
    """(3, 3): from these pixels to shares of the first image's sides."""
    is_reduced: bool
    """Whether both images hold finer detail than this."""


def inverse(affine: Doubles) -> Doubles:
    """Return the (2, 3) affine map that undoes this one."""
    return np.asarray(np.linalg.inv(_square(affine))[:2], np.float64)


def followed_by(first: Doubles, second: Doubles) -> Doubles:
    """Return the (2, 3) affine map that applies the first and then the second."""
    return second @ _square(first)


def share_within(affine: Doubles) -> float:
    """Return the share of the first image that the map places within the other."""
    return float(cv2.contourArea(_outline(affine)))


def overlay(one: Image, other: Image, affine: Doubles, side: int) -> Overlay | None:
    """Align two images by the map from the first to the other, or return None if they barely meet."""
    if not len(outline := _outline(affine)):
        return None
    corner, extent = outline.min(axis=0), np.ptp(outline, axis=0)
    # Pixels that each image has along the first one's two sides.
    detail = np.minimum(_size(one), np.linalg.norm(_size(other)[:, None] * affine[:, :2], axis=0))
    zoom = min(1.0, side / np.sqrt(np.prod(detail * extent)))
    size = np.rint(zoom * detail * extent).astype(int)
    if size.min() < MIN_SIDE:
        return None
    to_one = _square(np.column_stack([np.diag(extent / size), corner + extent / size / 2]))
    is_tilted = np.abs(affine[:, :2]).min(axis=0).max() > _LEAST_TILT
    (first, own), (second, others) = (
        _warped(image, to_image, size, is_tilted)
        for image, to_image in ((one, to_one), (other, _square(affine) @ to_one))
    )
    return Overlay(first, second, own & others, to_one, zoom < 0.8)


def refined(affine: Doubles, laid: Overlay, one: Array, other: Array) -> Doubles:
    """Refine the map on grey images to a fraction of a pixel (Evangelidis and Psarakis, 2008)."""
    start, mask = np.eye(2, 3, dtype=np.float32), laid.shared.astype(np.uint8)
    with suppress(cv2.error):  # It gives up on images that are not alike.
        _, nudge = cv2.findTransformECC(one, other, start, cv2.MOTION_AFFINE, _ECC, mask, 1)
        better = affine @ laid.to_one @ _square(nudge) @ np.linalg.inv(laid.to_one)
        return better if is_plausible(better) else affine
    return affine


def _warped(image: Array, to_image: Doubles, size: Array, is_tilted: bool) -> tuple[Array, Mask]:
    # Warping does not average, so the image first shrinks to about the size that is needed.
    needed = np.rint(1 / np.linalg.norm(to_image[:2, :2], axis=1)).astype(int)
    if (needed < 0.85 * _size(image)).any():
        smaller = np.minimum(needed, _size(image)).tolist()
        image = cv2.resize(image, smaller, interpolation=cv2.INTER_AREA)
    to_pixels = _size(image)[:, None] * to_image[:2] - [0, 0, 0.5]
    flags, shape = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, size.tolist()
    pixels = cv2.warpAffine(image, to_pixels, shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    content = _content(image) if is_tilted else np.full(image.shape[:2], 255, np.uint8)
    return pixels, cv2.warpAffine(content, to_pixels, shape, flags=flags) > 200


def _content(image: Image) -> Array:
    """Return a mask that is 255 except in the corners that tilting has filled with one colour."""
    corners = image[[0, 0, -1, -1], [0, -1, 0, -1]].astype(int)
    fill = np.sort(corners, axis=0)[1:3].mean(axis=0)
    if np.count_nonzero(np.abs(corners - fill).max(axis=1) <= _FILL_TOLERANCE) < 2:
        return np.full(image.shape[:2], 255, np.uint8)
    is_fill = cv2.inRange(image, fill - _FILL_TOLERANCE, fill + _FILL_TOLERANCE)
    # Compression scatters specks along the edge of the fill.
    solid = cv2.erode(255 - is_fill, np.ones((3, 3), np.uint8))
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    content = np.zeros(image.shape[:2], np.uint8)
    if outlines:
        cv2.fillConvexPoly(content, cv2.convexHull(np.vstack(outlines)), 255)
    return content


def _outline(affine: Doubles) -> Array:
    """Return the polygon that both images cover, as shares of the first image's sides."""
    other = cv2.transform(_SQUARE[None], inverse(affine))[0]
    # OpenCV's tolerances are made for pixels.
    area, outline = cv2.intersectConvexConvex(1000 * _SQUARE, 1000 * other)
    return outline.reshape(-1, 2) / 1000 if area > 0 else np.zeros((0, 2), np.float32)


def _size(image: Image) -> Array:
    return np.array(image.shape[1::-1])


def _square(affine: Array) -> Doubles:
    return np.vstack([affine, [0, 0, 1]])
