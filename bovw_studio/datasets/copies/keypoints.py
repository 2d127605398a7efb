"""ORB keypoints (Rublee et al., 2011), which still match after a crop, a turn or a mirroring."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bytes, Doubles, Floats, Ints, in_turns

SIDE = 256
"""Of a square with the area at which keypoints are sought."""
COUNT = 200
DESCRIPTOR_BYTES = 16
"""The first half of ORB's tests, which are the most telling."""
MIN_INLIERS = 7

_CANDIDATES = 800
_CELLS = 5
_RATIO = 0.85
_TOLERANCE = 0.015
"""Of an inlier, as a share of the image's side."""
_MOST_ZOOM = 5
_MOST_STRETCH = 3


@dataclass(frozen=True, eq=False)
class Keypoints:
    """The positions of an image's keypoints, and their binary descriptors."""

    places: Floats
    """(keypoints, 2): x and y, as shares of the image's sides."""
    descriptors: Bytes

    @classmethod
    def none(cls) -> "Keypoints":
        return cls(np.zeros((0, 2), np.float16), np.zeros((0, DESCRIPTOR_BYTES), np.uint8))


@dataclass(frozen=True, eq=False)
class Match:
    """The affine map that two images' keypoints agree on, and how many of them agree."""

    affine: Doubles
    """(2, 3): from a place in one image to the same in the other, as shares of their sides."""
    inliers: int


def find_keypoints(grey: Array) -> Keypoints:
    """Return ORB keypoints that are spread over a grey image and unchanged by mirroring."""
    zoom = min(SIDE / np.sqrt(grey.size), 2 * SIDE / max(grey.shape))
    size = np.rint(zoom * np.array(grey.shape[::-1])).astype(int)
    if size.min() < 48:
        return Keypoints.none()
    method = cv2.INTER_AREA if zoom < 0.7 else cv2.INTER_LINEAR
    image = cv2.resize(grey, size.tolist(), interpolation=method)
    # Dimming must not lose corners to the detector's fixed threshold.
    contrast = int(np.clip(0.3 * cv2.meanStdDev(image)[1].item(), 4, 20))
    orb = cv2.ORB.create(_CANDIDATES, 1.25, 6, 16, fastThreshold=contrast)
    if not (found := orb.detect(image)):
        return Keypoints.none()
    kept, plain = orb.compute(image, [found[at] for at in _spread_out(found, size)])
    places = np.array(cv2.KeyPoint.convert(kept))
    for keypoint, (x, y) in zip(kept, places.tolist(), strict=True):  # Making new ones is slow.
        keypoint.pt, keypoint.angle = (size[0] - 1.0 - x, y), (180 - keypoint.angle) % 360
    orb.setEdgeThreshold(0)
    _, reflected = orb.compute(cv2.flip(image, 1), kept)
    # A patch and its mirror image choose the same of the two descriptors, so one index serves both.
    ones = [np.bitwise_count(each).sum(axis=1, keepdims=True) for each in (plain, reflected)]
    descriptors = np.where(ones[0] >= ones[1], plain, reflected)[:, :DESCRIPTOR_BYTES]
    return Keypoints(((places + 0.5) / size).astype(np.float16), descriptors.copy())


def match_keypoints(one: Keypoints, other: Keypoints) -> Match | None:
    """Fit a map by Lowe's ratio test and RANSAC. Return None unless it is plausible."""
    if min(len(one.places), len(other.places)) < MIN_INLIERS:
        return None
    distances, nearest = cv2.batchDistance(
        one.descriptors, other.descriptors, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2
    )
    clear = np.flatnonzero(distances[:, 0] < _RATIO * distances[:, 1])
    clear = clear[np.argsort(distances[clear, 0], kind="stable")]
    targets, firsts = np.unique(nearest[clear, 0], return_index=True)
    if len(targets) < MIN_INLIERS:
        return None
    here = one.places[clear[firsts]].astype(np.float32)
    there = other.places[targets].astype(np.float32)
    affine, inliers = cv2.estimateAffine2D(
        here, there, ransacReprojThreshold=_TOLERANCE, maxIters=500
    )
    if affine is None or inliers.sum() < MIN_INLIERS or not is_plausible(affine):
        return None
    return Match(np.asarray(affine, np.float64), int(inliers.sum()))


def is_plausible(affine: Array) -> bool:
    """Return whether an affine map zooms and stretches no more than a copy might."""
    if not np.isfinite(affine).all():
        return False
    most, least = np.linalg.svd(affine[:, :2], compute_uv=False)
    return bool(1 / _MOST_ZOOM < least <= most < min(_MOST_ZOOM, _MOST_STRETCH * least))


def _spread_out(found: Sequence[cv2.KeyPoint], size: Ints) -> list[int]:
    """Choose the strongest of each part of the image in turn, since a crop may keep any part."""
    order = np.argsort([-each.response for each in found], kind="stable")
    across, down = (np.array(cv2.KeyPoint.convert(found))[order] * _CELLS // size).astype(int).T
    return order[in_turns(across + _CELLS * down)[:COUNT]].tolist()
