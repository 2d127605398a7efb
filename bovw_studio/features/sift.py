"""Upright SIFT descriptors on a regular grid, equal to OpenCV's to within rounding.

A descriptor has 4 × 4 spatial bins of 8 orientations. With u a pixel's offset from the keypoint
along one axis, in bin widths, bin b weighs that pixel by

    max(0, 1 − |u + 1.5 − b|) · exp(−u²/8).

At angle 0 the weight in the plane is the product of two such terms, so the whole grid is two
filter passes over an image of orientation histograms: down, at the grid's rows only, then across,
at its columns only. A pixel's 8 orientations fill one vector register, and only the rows that the
current grid row touches are kept, in a ring that stays in the processor's cache.
"""

import math
from functools import cache

import cv2
import numpy as np

from bovw_studio.arrays import Bytes, Floats, Ints
from bovw_studio.features.grid import grid_shape
from bovw_studio.work.kernels import kernel
from bovw_studio.work.simd import absolute, load, maximum, minimum, splat, store, total

BINS = 4
ORIENTATIONS = 8
LENGTH = BINS * BINS * ORIENTATIONS
BIN_WIDTH_PER_SIZE = 1.5

OPENCV_BLUR = float(np.sqrt(np.float32(1.6) ** 2 - np.float32(0.5) ** 2))
"""From the 0.5 px of blur that a camera is taken to leave, to the 1.6 px of SIFT's first scale.

In single precision, as OpenCV has it: on a flat patch, the blur's rounding is all the gradient.
"""

_f32 = np.float32
_CLIP = _f32(0.2)
_TINY = _f32(np.finfo(np.float32).eps)
# OpenCV's polynomial for arctan on [0, 1], good to 0.01°, here in eighths of a turn.
_ATAN = tuple(
    _f32(term * 4 / math.pi)
    for term in (0.9997878412794807, -0.3258083974640975, 0.1555786518463281, -0.04432655554792128)
)


def dense_sift(
    image: Bytes, step: int, size: float, *, blur: float = OPENCV_BLUR, min_contrast: float = 0.0
) -> Bytes:
    """Describe each channel of a (rows, columns, channels) image at every grid point.

    `size` is OpenCV's keypoint size. A patch whose gradients are weaker than about `min_contrast`
    grey levels per pixel gets a descriptor of zeros, in place of its noise scaled up.
    Returns (grid rows, grid columns, channels × 128).
    """
    rows, columns, channels = image.shape
    descriptors = np.empty((*grid_shape(rows, columns, step), channels * LENGTH), np.uint8)
    starts, weights = _filters(size)
    # The length of the raw descriptor of an even slope; a central difference spans two pixels.
    min_length = 2 * min_contrast * float(np.square(weights.sum(axis=1)).sum())
    smooth = np.empty((rows, columns), np.float32)
    for channel, plane in enumerate(cv2.split(image)):
        smooth[:] = plane
        cv2.GaussianBlur(smooth, (0, 0), blur, smooth)
        _describe(smooth, step, starts, weights, min_length, descriptors, channel * LENGTH)
    return descriptors


@cache
def _filters(size: float) -> tuple[Ints, Floats]:
    """For each bin, the offset of its first pixel from the keypoint, and the weights from there."""
    width = BIN_WIDTH_PER_SIZE * size
    centres = np.arange(BINS) - 1.5
    starts = np.floor((centres - 1) * width).astype(np.int64) + 1
    u = (starts[:, None] + np.arange(math.ceil(2 * width))) / width
    weights = np.maximum(0, 1 - np.abs(u - centres[:, None])) * np.exp(-(u**2) / 8)
    return starts, weights.astype(np.float32)


@kernel
def _describe(
    plane: Floats,
    step: int,
    starts: Ints,
    weights: Floats,
    min_length: float,
    descriptors: Bytes,
    first: int,
) -> None:
    rows, columns = plane.shape
    grid_rows, grid_columns, length = descriptors.shape
    taps = weights.shape[1]
    reach = starts[-1] + taps
    ring_rows = reach - starts[0]
    padded = (columns + 3) // 4 * 4  # The pass down takes four pixels at a time.
    ring = np.zeros((ring_rows, padded * ORIENTATIONS), np.float32)
    # One row after the pass down, with margins of zeros, so that the pass across needs no bounds.
    down = np.zeros((padded + ring_rows, BINS * ORIENTATIONS), np.float32)
    raw = np.zeros((grid_columns, LENGTH), np.float32)
    polar = np.zeros((2, columns), np.float32)
    lanes = np.zeros(ORIENTATIONS, np.float32)
    for orientation in range(ORIENTATIONS):
        lanes[orientation] = orientation

    # The outermost rows and columns have no gradient. A literal 1 would compile the binning twice.
    next_row = np.int64(1).item()
    for grid_row in range(grid_rows):
        row = grid_row * step
        while next_row < min(row + reach, rows - 1):
            _bin_gradients(plane, next_row, polar, lanes, ring[next_row % ring_rows])
            next_row += 1
        for bin_row in range(BINS):
            out = down[-starts[0] :].reshape(-1)[bin_row * ORIENTATIONS :]
            _filter_down(ring, row + starts[bin_row], rows, weights[bin_row], out)
        _filter_across(down, step, starts, weights, raw)
        _normalise(raw, min_length, descriptors, grid_row * grid_columns * length + first, length)


@kernel
def _bin_gradients(plane: Floats, row: int, polar: Floats, lanes: Floats, out: Floats) -> None:
    """Share each pixel's gradient between its two nearest orientations."""
    above, below = plane[row - 1, 1:], plane[row + 1, 1:]
    left, right = plane[row], plane[row, 2:]
    angles, magnitudes = polar[0], polar[1]
    for x in range(len(right)):
        dx, dy = right[x] - left[x], above[x] - below[x]
        ratio = min(abs(dx), abs(dy)) / (max(abs(dx), abs(dy)) + _f32(1e-16))
        square = ratio * ratio
        angle = (((_ATAN[3] * square + _ATAN[2]) * square + _ATAN[1]) * square + _ATAN[0]) * ratio
        angle = _f32(2) - angle if abs(dy) > abs(dx) else angle
        angle = _f32(4) - angle if dx < 0 else angle
        angles[x] = _f32(8) - angle if dy < 0 else angle
        magnitudes[x] = np.sqrt(dx * dx + dy * dy)
    orientations = load(lanes, 0)
    for x in range(len(right)):
        # Around a circle of 8, 1 − distance equals the distance from the opposite side, less 3.
        from_opposite = absolute(absolute(splat(angles[x]) - orientations) - splat(4.0))
        share = maximum(from_opposite - splat(3.0), splat(0.0))
        store(out, (x + 1) * ORIENTATIONS, share * splat(magnitudes[x]))


@kernel
def _filter_down(ring: Floats, top: int, rows: int, weights: Floats, out: Floats) -> None:
    """Sum the rows of one bin, from `top` on, into that bin's place at every pixel of `out`."""
    ring_rows, width = ring.shape
    first, last = max(1 - top, 0), min(rows - 1 - top, len(weights))
    first_slot = (top + first) % ring_rows
    for x in range(0, width, 32):
        a = b = c = d = splat(0.0)
        slot = first_slot
        for tap in range(first, last):
            weight, at = splat(weights[tap]), slot * width + x
            a = a + weight * load(ring, at)
            b = b + weight * load(ring, at + 8)
            c = c + weight * load(ring, at + 16)
            d = d + weight * load(ring, at + 24)
            slot = slot + 1 if slot + 1 < ring_rows else 0
        store(out, x * BINS, a)
        store(out, x * BINS + 32, b)
        store(out, x * BINS + 64, c)
        store(out, x * BINS + 96, d)


@kernel
def _filter_across(down: Floats, step: int, starts: Ints, weights: Floats, raw: Floats) -> None:
    """Sum the columns of each bin, for the four rows of bins at once."""
    for point in range(len(raw)):
        for bin_column in range(BINS):
            left = point * step + starts[bin_column] - starts[0]
            a = b = c = d = splat(0.0)
            for tap in range(weights.shape[1]):
                weight, at = splat(weights[bin_column, tap]), (left + tap) * 32
                a = a + weight * load(down, at)
                b = b + weight * load(down, at + 8)
                c = c + weight * load(down, at + 16)
                d = d + weight * load(down, at + 24)
            at = point * LENGTH + bin_column * ORIENTATIONS
            store(raw, at, a)
            store(raw, at + 32, b)
            store(raw, at + 64, c)
            store(raw, at + 96, d)


@kernel
def _normalise(raw: Floats, min_length: float, out: Bytes, first: int, stride: int) -> None:
    """Scale to unit length, clip at 0.2, scale to length 512 and round to bytes.

    Each step goes over all the points, so that one point's sum need not wait for its last root.
    """
    ceilings, scales = np.empty(len(raw), np.float32), np.empty(len(raw), np.float32)
    for point in range(len(raw)):
        length = _clipped_length(raw, point, _f32(np.inf))
        ceilings[point] = _CLIP * length if length >= min_length else _f32(0)
    for point in range(len(raw)):
        scales[point] = _f32(512) / max(_clipped_length(raw, point, ceilings[point]), _TINY)
    for point in range(len(raw)):
        ceiling, scale = splat(ceilings[point]), splat(scales[point])
        for at in range(0, LENGTH, 8):
            scaled = minimum(load(raw, point * LENGTH + at), ceiling) * scale + splat(0.5)
            store(out, first + point * stride + at, minimum(scaled, splat(255.0)))


@kernel
def _clipped_length(raw: Floats, point: int, ceiling: np.float32) -> np.float32:
    squares = splat(0.0)
    for at in range(0, LENGTH, 8):
        clipped = minimum(load(raw, point * LENGTH + at), splat(ceiling))
        squares = squares + clipped * clipped
    return np.sqrt(total(squares))
