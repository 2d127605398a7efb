"""Copies of one picture: identical files, and those that were resized, re-encoded or mirrored.

Each distinct file gives a short signature that mirroring leaves alone. A k-d tree proposes the
pairs whose signatures are close, thumbnails weed them out, and a closer look at the pixels decides.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.fft import dctn
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from bovw_studio.arrays import Array, Bools, Bytes, Floats, Image, Ints, require, within
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks, slices

THUMBNAIL_SIDE = 16
DRAFT_SIDE = 64
"""Enough for a steady thumbnail, and it lets JPEG skip most of its decoding."""
FREQUENCIES = 4
"""Per axis, in a signature. A k-d tree slows down past a few dozen dimensions."""
NEIGHBOURS = 8
"""Proposed per image. Larger groups still join up, through their members' neighbours."""

# Differences are root mean squares, in grey levels.
MAX_SIGNATURE_DISTANCE = 3.0
MAX_THUMBNAIL_DIFFERENCE = 7.0
MIN_CONTRAST = 2.0
"""A blank picture looks like every other, so only an identical file is its copy."""

CLOSE_SIDE = 96
PATCH_SIDE = 5
"""DenseSift are compared one by one: a plain backdrop must not hide that the objects differ."""
COMPRESSION_NOISE = 7.0
RESAMPLING_NOISE = 0.3
"""As a share of a patch's contrast, since resizing moves edges by a fraction of a pixel."""
COLOUR_WEIGHT = 0.4
ICON_SIDE = 40
MAX_ICON_DIFFERENCE = 4.0
"""Icons and digits have so few pixels that different ones come close by chance."""

_MIRRORINGS = (np.s_[:, :, :], np.s_[:, :, ::-1], np.s_[:, ::-1, :], np.s_[:, ::-1, ::-1])
_IMAGES_PER_CHUNK = 256
_PAIRS_PER_CHUNK = 32
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class _Groups:
    members: tuple[tuple[int, ...], ...]

    def __post_init__(self) -> None:
        require(all(len(group) > 1 for group in self.members), "groups of copies")


def find_duplicates(dataset: Dataset, work: Work) -> tuple[tuple[int, ...], ...]:
    """The groups of entries that show one picture, as ascending indices, by first member.

    A cropped, turned or retouched picture does not count as a copy.
    """
    key = content_key("duplicates", dataset.images_key)
    groups = work.cache.fetch(key, _Groups, lambda: _search(dataset, work)).members
    members = np.array([index for group in groups for index in group], np.int64)
    require(within(members, len(dataset.entries)), "groups of copies")
    return groups


def _search(dataset: Dataset, work: Work) -> _Groups:
    if not dataset.entries:
        return _Groups(())
    firsts, file_of_entry = _distinct(entry.key or entry.path for entry in dataset.entries)
    files = [dataset.entries[first] for first in firsts]

    read = partial(_read_thumbnails, dataset.root)
    chunks = in_chunks(files, _IMAGES_PER_CHUNK)
    thumbnails = np.concatenate(list(work.map("Looking for copies", read, chunks)))
    pairs = _likeliest_pairs(_close_pairs(thumbnails, work), thumbnails)

    compare = partial(_compare_files, dataset.root)
    suspects = in_chunks([(files[one], files[other]) for one, other in pairs], _PAIRS_PER_CHUNK)
    same = [answer for chunk in work.map("Comparing copies", compare, suspects) for answer in chunk]
    copies = pairs[np.array(same, bool)]

    _, picture_of_file = connected_components(_graph(copies, np.ones(len(copies)), len(files)))
    groups: dict[int, list[int]] = {}
    for index, picture in enumerate(picture_of_file[file_of_entry].tolist()):
        groups.setdefault(picture, []).append(index)
    return _Groups(tuple(tuple(group) for group in groups.values() if len(group) > 1))


def _distinct(keys: Iterable[Hashable]) -> tuple[Ints, Ints]:
    """Where each distinct key first comes, and which of them each key is.

    For texts and rows, `np.unique` would hold the GIL long enough to stall the window.
    """
    numbers: dict[Hashable, int] = {}
    which = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
    return np.unique(which, return_index=True)[1], which


def _read_thumbnails(root: Path, entries: Sequence[Entry]) -> Bytes:
    greys = (cv2.cvtColor(read_image(root, e, DRAFT_SIDE), cv2.COLOR_RGB2GRAY) for e in entries)
    return np.stack([_resized(grey, THUMBNAIL_SIDE, THUMBNAIL_SIDE) for grey in greys])


def _signatures(thumbnails: Bytes) -> Floats:
    """The lowest cosine coefficients, without their signs, which are all that mirroring changes."""
    spectra = dctn(thumbnails.astype(np.float32), axes=(1, 2), norm="ortho")
    lowest = np.abs(spectra[:, :FREQUENCIES, :FREQUENCIES]) / THUMBNAIL_SIDE
    return lowest.reshape(len(thumbnails), -1)


def _close_pairs(thumbnails: Bytes, work: Work) -> Ints:
    """Pairs of thumbnails with close signatures, shaped (pairs, 2)."""
    blocks = [thumbnails[rows] for rows in slices(len(thumbnails), _ROWS_AT_ONCE)]
    usable = np.flatnonzero(np.concatenate([b.std(axis=(1, 2)) >= MIN_CONTRAST for b in blocks]))
    signatures = np.concatenate([_signatures(block) for block in blocks])[usable]
    # A tree cannot split equal points, and would compare all of them with each other.
    firsts, point_of = _distinct(signature.tobytes() for signature in signatures)
    points = signatures[firsts]
    tree = KDTree(points)

    def neighbours(rows: slice) -> Ints:
        # Allowing neighbours twice as far as the best prunes most of the tree, and loses no copy
        # that lies within half of the bound.
        _, found = tree.query(
            points[rows], NEIGHBOURS + 1, eps=1, distance_upper_bound=MAX_SIGNATURE_DISTANCE
        )
        asked, rank = np.nonzero(found < len(points))
        return firsts[np.column_stack([asked + rows.start, found[asked, rank]])]

    equal = np.column_stack([np.arange(len(usable)), firsts[point_of]])
    pairs = np.concatenate([equal, *work.spread(neighbours, slices(len(points), _ROWS_AT_ONCE))])
    lower, higher = np.sort(pairs[pairs[:, 0] != pairs[:, 1]]).T
    return usable[np.column_stack(np.divmod(np.unique(lower * len(usable) + higher), len(usable)))]


def _likeliest_pairs(pairs: Ints, thumbnails: Bytes) -> Ints:
    """Just enough pairs to join all thumbnails that look alike: fewer than there are files."""
    differences = np.zeros(len(pairs))
    for rows in slices(len(pairs), _ROWS_AT_ONCE):
        ones, others = (thumbnails[side].astype(np.float32) for side in pairs[rows].T)
        differences[rows] = _mirrored_differences(ones, others).min(axis=0)
    alike = differences <= MAX_THUMBNAIL_DIFFERENCE
    # A weight of zero would mean no edge.
    forest = minimum_spanning_tree(_graph(pairs[alike], differences[alike] + 1, len(thumbnails)))
    return np.column_stack(forest.nonzero()).astype(np.int64)


def _mirrored_differences(ones: Floats, others: Floats) -> Floats:
    """How two stacks of pictures differ under each mirroring, shaped (mirrorings, pictures)."""
    squares = (np.square(ones - others[way]).reshape(len(ones), -1) for way in _MIRRORINGS)
    return np.sqrt([square.mean(axis=1) for square in squares])


def _compare_files(root: Path, pairs: Sequence[tuple[Entry, Entry]]) -> Bools:
    read = partial(read_image, root, max_side=2 * CLOSE_SIDE)
    return np.array([_same_picture(read(one), read(other)) for one, other in pairs])


def _same_picture(first: Image, second: Image) -> bool:
    rows, columns = np.minimum(first.shape[:2], second.shape[:2]).tolist()
    is_icon = max(*first.shape[:2], *second.shape[:2]) <= ICON_SIDE
    one, other = (
        _resized(image, min(rows, CLOSE_SIDE), min(columns, CLOSE_SIDE)).astype(np.float32)
        for image in (first, second)
    )
    way = _MIRRORINGS[_mirrored_differences(one[None], other[None]).argmin()]
    other = np.ascontiguousarray(other[None][way][0])
    if is_icon:
        return bool(np.sqrt(np.square(one - other).mean()) <= MAX_ICON_DIFFERENCE)

    def over_patches(values: Array) -> Array:
        return cv2.blur(values, (PATCH_SIDE, PATCH_SIDE))

    # Compression and resizing change the finest detail most, and colour more than light.
    softened = cv2.GaussianBlur(one - other, (0, 0), 1.0)
    light = cv2.cvtColor(softened, cv2.COLOR_RGB2GRAY)[..., None]
    softened = light + COLOUR_WEIGHT * (softened - light)
    difference = np.sqrt(np.abs(over_patches(np.square(softened)).mean(axis=2)))
    contrast = np.sqrt(np.abs(over_patches(one * one) - over_patches(one) ** 2).mean(axis=2))
    return bool((difference <= COMPRESSION_NOISE + RESAMPLING_NOISE * contrast).all())


def _resized(pixels: Array, rows: int, columns: int) -> Bytes:
    # OpenCV averages over areas only when neither axis grows, so each axis goes by itself.
    narrowed = cv2.resize(pixels, (columns, len(pixels)), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(narrowed, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)


def _graph(pairs: Ints, weights: Array, size: int) -> coo_matrix:
    return coo_matrix((weights, tuple(pairs.T.astype(np.int32))), shape=(size, size))
