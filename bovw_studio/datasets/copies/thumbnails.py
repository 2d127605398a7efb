"""Images that look alike as a whole. This finds those with too little detail for keypoints.

Each thumbnail gives a short signature that mirroring and turning leave alone. A k-d tree proposes
the pairs whose signatures are close.
"""

from collections.abc import Hashable, Iterable
from itertools import product

import cv2
import numpy as np
from scipy.fft import dctn
from scipy.spatial import KDTree

from bovw_studio.arrays import Array, Bytes, Doubles, Floats, Image, Ints
from bovw_studio.work.workers import Work, slices

SIDE = 16
ICON_SIDE = 40
"""Icons and digits have too few pixels to align, and different ones come close by chance."""

_FREQUENCIES = 4
"""Per axis, in a signature. A k-d tree slows down past a few dozen dimensions."""
_NEIGHBOURS = 8

# Differences are root mean squares, in grey levels.
_MAX_SIGNATURE_DISTANCE = 3.0
_MAX_DIFFERENCE = 7.0
_MAX_ICON_DIFFERENCE = 4.0
_MIN_CONTRAST = 2.0

_TURNS = list(product((False, True), (1, -1), (1, -1)))
"""Whether the axes are swapped, and then the direction down and across."""
_ROWS_AT_ONCE = 4096


def thumbnail(pixels: Array, rows: int = SIDE, columns: int = SIDE) -> Bytes:
    """Resize an image by averaging over areas, whatever its aspect ratio."""
    # OpenCV averages over areas only when neither axis grows, so each axis goes by itself.
    narrowed = cv2.resize(pixels, (columns, len(pixels)), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(narrowed, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)


def alike_thumbnails(thumbnails: Bytes, work: Work) -> tuple[Ints, Doubles, Doubles]:
    """Return the alike pairs, shaped (pairs, 2), their differences, and the map within each."""
    pairs = _close_pairs(thumbnails, work)
    differences = np.zeros((len(_TURNS), len(pairs)))
    for rows in slices(len(pairs), _ROWS_AT_ONCE):
        differences[:, rows] = _differences(*thumbnails[pairs[rows].T].astype(np.float32))
    least, turns = differences.min(axis=0), differences.argmin(axis=0)
    alike = least <= _MAX_DIFFERENCE
    return pairs[alike], least[alike], np.array([_affine(*turn) for turn in _TURNS])[turns[alike]]


def icon_difference(one: Image, other: Image) -> float:
    """Return how much two tiny images differ, in units of the most that copies may."""
    side = min(*one.shape[:2], *other.shape[:2])
    ones, others = (thumbnail(each, side, side)[None].astype(np.float32) for each in (one, other))
    return float(_differences(ones, others).min() / _MAX_ICON_DIFFERENCE)


def distinct(keys: Iterable[Hashable]) -> tuple[Ints, Ints]:
    """Where each distinct key first comes, and which of them each key is.

    For texts and rows, `np.unique` would hold the GIL long enough to stall the window.
    """
    numbers: dict[Hashable, int] = {}
    which = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
    return np.unique(which, return_index=True)[1], which


def _signatures(thumbnails: Bytes) -> Floats:
    """The lowest cosine coefficients. Mirroring changes only their signs, and turning swaps them."""
    spectra = dctn(thumbnails.astype(np.float32), axes=(1, 2), norm="ortho")
    lowest = np.abs(spectra[:, :_FREQUENCIES, :_FREQUENCIES]) / SIDE
    swapped, is_upper = lowest.swapaxes(1, 2), np.tri(_FREQUENCIES, dtype=bool).T
    ordered = np.where(is_upper, np.maximum(lowest, swapped), np.minimum(lowest, swapped))
    return ordered.reshape(len(thumbnails), -1)


def _close_pairs(thumbnails: Bytes, work: Work) -> Ints:
    blocks = [thumbnails[rows] for rows in slices(len(thumbnails), _ROWS_AT_ONCE)]
    usable = np.flatnonzero(np.concatenate([b.std(axis=(1, 2)) >= _MIN_CONTRAST for b in blocks]))
    signatures = np.concatenate([_signatures(block) for block in blocks])[usable]
    # A tree cannot split equal points, and would compare all of them with each other.
    firsts, point_of = distinct(signature.tobytes() for signature in signatures)
    points = signatures[firsts]
    tree = KDTree(points)

    def neighbours(rows: slice) -> Ints:
        # Allowing neighbours twice as far as the best prunes most of the tree, and loses no copy
        # that lies within half of the bound.
        _, found = tree.query(
            points[rows], _NEIGHBOURS + 1, eps=1, distance_upper_bound=_MAX_SIGNATURE_DISTANCE
        )
        asked, rank = np.nonzero(found < len(points))
        return firsts[np.column_stack([asked + rows.start, found[asked, rank]])]

    equal = np.column_stack([np.arange(len(usable)), firsts[point_of]])
    pairs = np.concatenate([equal, *work.spread(neighbours, slices(len(points), _ROWS_AT_ONCE))])
    lower, higher = np.sort(pairs[pairs[:, 0] != pairs[:, 1]]).T
    return usable[np.column_stack(np.divmod(np.unique(lower * len(usable) + higher), len(usable)))]


def _differences(ones: Floats, others: Floats) -> Floats:
    """Return how two stacks of squares differ under each turn, shaped (turns, pictures)."""
    turned = (
        (others.swapaxes(1, 2) if swaps else others)[:, ::down, ::across]
        for swaps, down, across in _TURNS
    )
    return np.sqrt([np.square(ones - each).reshape(len(ones), -1).mean(axis=1) for each in turned])


def _affine(swaps: bool, down: int, across: int) -> Doubles:
    mirroring = np.array([[across, 0, across < 0], [0, down, down < 0]], np.float64)
    return mirroring[::-1] if swaps else mirroring
