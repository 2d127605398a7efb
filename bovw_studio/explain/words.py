"""What each visual word looks like, and where it is common."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import cv2
import numpy as np

from bovw_studio.arrays import Bytes, Doubles, Image, Ints, Mask
from bovw_studio.errors import ImageError
from bovw_studio.features.vocabulary import Vocabulary
from bovw_studio.features.word_map import WordMap
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

MOSAIC_SIDE = 4
PATCH_SIDE = 23

_IMAGES = 300
_MIN_VIEW = 12
"""The finest patches are shown with a little of what surrounds them."""


def word_frequencies(study: Study) -> Doubles:
    """Return each word's mean share of a category's training images, as (categories, words)."""
    train, labels = study.design.split.train, study.dataset.labels
    categories = range(len(study.categories))
    return np.array([study.examples[train & (labels == at)].mean(axis=0) for at in categories])


def word_mosaics(study: Study, work: Work) -> Bytes:
    """Return (words, side, side, 3) grids of real patches, from different images where it can."""
    rows = study.design.evenly_shuffled[:_IMAGES]
    slots = MOSAIC_SIDE**2
    # An image is picked with odds that grow with its use of the word.
    luck = np.random.default_rng(study.settings.seed).random((len(rows), len(study.features)))
    shares = study.examples[rows]
    ranked = np.argsort(-luck * np.sqrt(shares), axis=0)
    turns = np.arange(slots)[:, None] % np.count_nonzero(shares, axis=0).clip(min=1)
    picks = np.take_along_axis(ranked, turns, axis=0)
    wanted = [np.argwhere((picks == at) & (shares[at] > 0)) for at in range(len(rows))]

    pitch = PATCH_SIDE + 1
    side = MOSAIC_SIDE * pitch - 1
    mosaics = np.full((len(study.features), side, side, 3), 128, np.uint8)
    jobs = [(row, places) for row, places in zip(rows, wanted, strict=True) if len(places)]
    work.progress.begin("Collecting patches", len(jobs))
    for patches in work.spread(partial(_cut_patches, study), jobs):
        work.progress.advance()
        for slot, word, patch in patches:
            top, left = (pitch * index for index in divmod(slot, MOSAIC_SIDE))
            mosaics[word, top : top + PATCH_SIDE, left : left + PATCH_SIDE] = patch
    return mosaics


def _cut_patches(study: Study, job: tuple[int, Ints]) -> list[tuple[int, int, Image]]:
    (row, wanted), patches = job, []
    random, vocabulary = np.random.default_rng(row), study.features
    assert isinstance(vocabulary, Vocabulary)
    with suppress(ImageError):
        image = study.read(row)
        word_map = vocabulary.encode(image)
        for slot, word in wanted.tolist():
            if len(places := np.argwhere(word_map.words == word)):
                place, grid = random.choice(places), word_map.grid
                y, x = grid.centres(place[1:], word_map.image_shape).tolist()
                width = np.sqrt(grid.areas(word_map.image_shape)[place[0]].item())
                view = max(_MIN_VIEW, round(width * vocabulary.context))
                patch = cv2.getRectSubPix(image, (view, view), (x, y))
                resized = np.asarray(cv2.resize(patch, (PATCH_SIDE,) * 2), np.uint8)
                patches.append((slot, word, resized))
    return patches


def where_it_falls(study: Study, image: Image, words: Sequence[int]) -> Mask:
    """Mark the pixels of an image that these words' patches cover."""
    word_map = study.features.encode(image)
    assert isinstance(word_map, WordMap)
    return word_map.paint(np.isin(word_map.words, words).astype(float)) > 0


def words_at(word_map: WordMap, row: float, column: float) -> list[int]:
    """List the distinct words of the patches nearest to a pixel, from the finest layer up."""
    words = []
    for layer, present in zip(word_map.words, word_map.present, strict=True):
        places = np.argwhere(present)
        centres = word_map.grid.centres(places, word_map.image_shape)
        gaps = np.abs(centres - (row, column)).sum(axis=1)
        words.append(int(layer[tuple(places[gaps.argmin()])]))
    return list(dict.fromkeys(words))
