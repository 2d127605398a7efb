"""Which pixels of an example are the mark's, judged by colours that its surround lacks."""

from itertools import chain

import cv2
import numpy as np
from scipy.ndimage import binary_dilation
from scipy.spatial.distance import cdist

from bovw_studio.arrays import Array, Floats
from bovw_studio.checks.marks.example import SURROUND, Example
from bovw_studio.checks.marks.template import ink_distance

BANDWIDTH = 16
"""The width of the kernel that estimates the density of colours, in grey levels."""
MIN_WEIGHT = 0.15
"""Every pixel in the box counts a little, in case the guess is wrong."""

_STROKE = np.ones((5, 5), np.uint8)
_MAX_COLOURS = 600


def guess_inks(example: Example) -> list[tuple[Floats, Floats]]:
    """Guess the ink's colour, likeliest first. Each guess has weights for the patch's pixels."""
    box = cv2.dilate(example.inside.astype(np.float32), np.ones((5, 5)))
    guesses: list[tuple[Floats, Array]] = []
    for ink, evidence in chain(*zip(_by_colour(example), _by_strokes(example), strict=True)):
        near = cv2.GaussianBlur(cv2.dilate(evidence, np.ones((3, 3))), (0, 0), 0.8)
        guesses.append((ink, box * (MIN_WEIGHT + (1 - MIN_WEIGHT) * near / max(near.max(), 1e-6))))
    return guesses


def _by_strokes(example: Example) -> list[tuple[Floats, Floats]]:
    """White and black, with the thin strokes that lean to each. See-through ink has no one colour."""
    inks = np.array([[255] * 3, [0] * 3], np.float32)
    inside, guesses = example.inside, []
    for ink in inks:
        depth = cv2.morphologyEx(ink_distance(example.patch, ink), cv2.MORPH_BLACKHAT, _STROKE)
        excess = float(depth[inside].mean() - depth[~inside].mean())
        evidence = np.minimum(depth, np.quantile(depth[inside], 0.9)) * inside
        guesses.append((excess, ink, evidence.astype(np.float32)))
    return [guess[1:] for guess in sorted(guesses, key=lambda guess: -guess[0])]


def _by_colour(example: Example) -> list[tuple[Floats, Floats]]:
    """Two colours that are common in the box and rare round it, with the pixels that have them."""
    inside = example.inside
    colours = example.patch[inside].astype(np.float32)
    # A tight box may clip the mark, so the pixels just outside it are not trusted.
    beyond = ~binary_dilation(inside, np.ones((3, 3)), iterations=SURROUND // 2)
    to_surround = cdist(colours, _thinned(example.patch[beyond]))
    within, without = _density(cdist(colours, _thinned(colours))), _density(to_surround)
    novelty = within / (within + 4 * without + 1e-6)
    contrast = np.sqrt(np.percentile(to_surround, 20, axis=1))
    rows, columns = np.subtract(inside.shape, 2 * SURROUND)
    central = np.outer(np.hanning(rows + 2)[1:-1], np.hanning(columns + 2)[1:-1]).ravel() ** 0.6
    scores = novelty * contrast * within**0.3 * central

    guesses = []
    for _ in range(2):
        ink = colours[scores.argmax()]
        likeness = np.exp(-np.square(colours - ink).sum(axis=1) / (2 * 50**2))
        near = np.zeros(inside.shape, np.float32)
        near[inside] = novelty * (0.4 + 0.6 * likeness)
        guesses.append((ink, near))
        scores = scores * (1 - likeness) ** 2
    return guesses


def _thinned(colours: Array) -> Array:
    return colours[np.random.default_rng(0).permutation(len(colours))[:_MAX_COLOURS]]


def _density(distances: Array) -> Array:
    return np.exp(-np.square(distances) / (2 * BANDWIDTH**2)).mean(axis=1)
