"""The places in one image that look most like a template, over a pyramid of scales."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bovw_studio.arrays import Array, Doubles, Floats, Image
from bovw_studio.checks.marks.example import Example, cut_patch, resized
from bovw_studio.checks.marks.template import CoarseTemplate, Template, edge_field, ink_distance
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image

SMALLEST, LARGEST = 0.62, 1.62
"""The mark's size against the example's, either in pixels or as a share of the image."""
MAX_SIDE = 4096
MAX_LEVEL_PIXELS = 2**23
MAX_ENLARGEMENT = 2
CANDIDATES = 6
MAX_INSTANCES = 8
"""Of one mark in one image."""
MARGIN = 0.08

_LIKELY, _PATIENCE = 0.5, 4
"""The search of an image goes on until so many places in a row have scored less than this."""


@dataclass(frozen=True, eq=False)
class Location:
    """A place in an image that may hold the mark, with its score from 0 to 1."""

    score: float
    box: Doubles
    """Top, bottom, left and right, as shares of the image's sides."""
    patch: Image
    """The pixels as they were cut, before alignment."""


def read_for(example: Example, root: Path, entry: Entry) -> Image:
    """Read an image, no larger than the smallest mark that may be in it needs."""
    finest = max(1, example.step * SMALLEST * min(1, _size_ratio(example, entry)))
    side = min(MAX_SIDE, math.ceil(max(entry.rows, entry.columns) / finest))
    return read_image(root, entry, side)


def locate(template: Template, example: Example, entry: Entry, image: Image) -> list[Location]:
    """Find the best places that do not overlap, best first. There are none if no mark fits."""
    coarse, shape = template.coarse, np.array(image.shape[:2])
    zoom = shape.max() / max(entry.rows, entry.columns)
    steps = example.step * zoom * _scales(_size_ratio(example, entry), max(coarse.field.shape))
    peaks = sorted(_peaks(ink_distance(image, template.ink), coarse, steps), key=lambda p: -p[0])
    sides = np.array(coarse.field.shape[:2]) / coarse.zoom

    # Many marks never move, and the example's own image should not depend on the coarse search.
    unmoved = np.reshape(example.box, (2, 2)).mean(axis=1) * shape
    step = example.step * zoom * _size_ratio(example, entry)
    candidates = [_candidate(template, image, unmoved, step)] if peaks else []
    tried: list[tuple[Doubles, float]] = []
    for _, centre, step in peaks:
        # A place is tried again at a scale that alignment could not have reached.
        if any(
            abs(math.log(step / other)) < 0.15 and (abs(centre - at) < 0.2 * step * sides).all()
            for at, other in tried
        ):
            continue
        tried.append((centre, step))
        candidates.append(_candidate(template, image, centre + coarse.offset * step, step))
        has_runner_up = len(tried) >= CANDIDATES and len(_apart(candidates)) > 1
        may_hold_more = any(each.score >= _LIKELY for each in candidates[-_PATIENCE:])
        is_enough = (has_runner_up or len(tried) >= 2 * CANDIDATES) and not may_hold_more
        if is_enough or len(tried) == 3 * MAX_INSTANCES:
            break
    return _apart(candidates)[:MAX_INSTANCES]


def _candidate(template: Template, image: Image, middle: Doubles, step: float) -> Location:
    patch = cut_patch(image, middle, step, template.weights.shape)
    score, matrix = template.align(patch)
    box = middle[:, None] + step * _box_from_middle(template, matrix)
    return Location(score, (box / np.array(image.shape[:2])[:, None]).clip(0, 1).ravel(), patch)


def _size_ratio(example: Example, entry: Entry) -> float:
    return math.sqrt(entry.rows * entry.columns / math.prod(example.image_shape))


def _scales(ratio: float, length: int) -> Doubles:
    """List rising scales, so close that the ends of the mark are never much over a pixel out."""
    spacing = float(np.clip(4.5 / length, 0.06, 0.14))
    low, high = math.log(SMALLEST * min(1, ratio)), math.log(LARGEST * max(1, ratio))
    scales = np.exp(spacing * np.arange(round(low / spacing), round(high / spacing) + 1))
    between = (scales > 1.1 * LARGEST * min(1, ratio)) & (scales < 0.9 * SMALLEST * max(1, ratio))
    return scales[~between]


def _peaks(
    channel: Floats, coarse: CoarseTemplate, steps: Doubles
) -> Iterator[tuple[float, Doubles, float]]:
    """The height, centre and step of the highest correlations at each scale."""
    shape, sides = np.array(channel.shape), np.array(coarse.field.shape[:2])
    for step in steps.tolist():
        zoom = coarse.zoom / step
        size = np.rint(shape * zoom).astype(int)
        if zoom > MAX_ENLARGEMENT or size.prod() > MAX_LEVEL_PIXELS or (size < 0.6 * sides).any():
            continue
        while len(channel) >= 2 * size[0]:
            channel = resized(channel, 0.5)
        level: Array = cv2.resize(channel, size[::-1].tolist())
        heights = _correlation(edge_field(level, coarse.softness), coarse.field)
        for _ in range(MAX_INSTANCES):
            row, column = divmod(int(heights.argmax()), heights.shape[1])
            centre = (np.array([row, column]) + sides % 2 / 2) * shape / size
            yield float(heights[row, column]), centre, step
            down, across = sides // 2 + 1
            heights[max(0, row - down) : row + down, max(0, column - across) : column + across] = 0


def _correlation(field: Floats, kernel: Floats) -> Floats:
    """Correlate with the kernel centred on each pixel. Taken as complex, a field needs one FFT."""
    (rows, columns), (high, wide) = field.shape[:2], kernel.shape[:2]
    needed = max(rows + high // 2, high), max(columns + wide // 2, wide)
    shape = [8 * cv2.getOptimalDFTSize(math.ceil(length / 8)) for length in needed]
    padded = np.zeros((2, *shape, 2), np.float32)
    padded[0, high // 2 : high // 2 + rows, wide // 2 : wide // 2 + columns] = field
    padded[1, :high, :wide] = kernel
    product = cv2.mulSpectrums(cv2.dft(padded[0]), cv2.dft(padded[1]), 0, conjB=True)
    heights = cv2.idft(product, flags=cv2.DFT_SCALE)[:rows, :columns, 0]
    return np.ascontiguousarray(heights, np.float32)


def _box_from_middle(template: Template, matrix: Doubles) -> Doubles:
    """Return the aligned mark's [[top, bottom], [left, right]], from the middle of its patch."""
    margin = 1 + MARGIN * np.diff(template.extent).min()
    rows, columns = template.extent - 0.5 + np.array([-margin, margin])
    corners = (matrix @ np.array([columns[[0, 0, 1, 1]], rows[[0, 1, 0, 1]], np.ones(4)]))[::-1]
    box = np.column_stack([corners.min(axis=1), corners.max(axis=1)])
    return box + 0.5 - np.array(template.weights.shape)[:, None] / 2


def _apart(candidates: Sequence[Location]) -> list[Location]:
    kept: list[Location] = []
    for candidate in sorted(candidates, key=lambda each: -each.score):
        if not any(_overlap(candidate.box, other.box) for other in kept):
            kept.append(candidate)
    return kept


def _overlap(first: Doubles, second: Doubles) -> bool:
    return bool((first[::2] < second[1::2]).all() and (second[::2] < first[1::2]).all())
