"""Parting an image into its subject and its backdrop, by where the network's attention lies."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import cv2
import numpy as np
from scipy import ndimage
from scipy.special import softmax

from bovw_studio.arrays import Array, Bools, Floats, Image, Mask, require
from bovw_studio.datasets.decoding import scale_down
from bovw_studio.datasets.regions import MAX_SIDE, Region
from bovw_studio.datasets.retouches import KeepSubject
from bovw_studio.features.dinov2.network import NetworkOutput, Tokens
from bovw_studio.features.dinov2.shapes import CELLS
from bovw_studio.features.learned_vocabulary import LearnedVocabulary
from bovw_studio.features.networks.runtime import unit

SHARPNESS = 12.0
"""Attention is averaged among like patches, with weights of exp(SHARPNESS × their cosine)."""
MIN_PATCHES = 3
MIN_PIECE = 0.25
"""A piece this large, beside the largest, is part of the subject. A smaller one is a stray."""
OUTLINE = 0.05
"""Low, so that the outline runs half a patch wide of the subject and cuts off no beak."""


@dataclass(frozen=True, eq=False)
class SubjectFinder:
    """Finds an image's subject: the patches that draw more than an even share of attention."""

    tag: ClassVar[str] = "subject_finder"

    vocabulary: LearnedVocabulary
    moved: dict[int, bool]
    """The words that are of the subject (true) or of the backdrop, whatever attention they draw."""

    def __post_init__(self) -> None:
        require(all(0 <= word < len(self.vocabulary) for word in self.moved), "subject words")

    @cached_property
    def bonuses(self) -> Floats:
        """What each word adds to a patch's salience, which is enough to settle it for a moved one."""
        bonuses = np.zeros(len(self.vocabulary), np.float32)
        bonuses[list(self.moved)] = np.where(list(self.moved.values()), CELLS**2, -(CELLS**2))
        return bonuses

    @property
    def subject_words(self) -> Bools:
        """Which words usually lie on the subject."""
        return self.vocabulary.salience + self.bonuses > 1

    def patches(self, output: NetworkOutput) -> Mask:
        """Return the subject's patches, from the network's pass over an image."""
        salience = among_like_patches(output.tokens, output.attention)
        (words,) = self.vocabulary.assign(output.tokens)
        return tidied(salience.reshape(words.shape) + self.bonuses[words] > 1)

    def apply(self, image: Image) -> Image:
        """The subject alone, as a repair has left the training images."""
        output = self.vocabulary.encode(scale_down(image, self.vocabulary.max_side)).output
        return keeping(self.patches(output)).apply(image)


def among_like_patches(tokens: Tokens, values: Array) -> Array:
    """Average a value of each patch among the patches that look alike, which takes out its noise."""
    patches = unit(tokens[1:])
    return softmax(SHARPNESS * patches @ patches.T, axis=1) @ values


def tidied(patches: Mask) -> Mask:
    """Fill a subject's holes, and drop its strays.

    Where nothing is left, all is subject: an image must not pass for its own backdrop.
    """
    filled = ndimage.binary_fill_holes(patches)
    pieces, _ = ndimage.label(filled, np.ones((3, 3)))
    sizes = np.bincount(pieces.ravel(), minlength=2)[1:]
    if sizes.max() < MIN_PATCHES:
        return np.ones_like(filled)
    return np.append(False, sizes >= MIN_PIECE * sizes.max())[pieces]


def subject_mask(patches: Mask, rows: int, columns: int) -> Mask:
    """Enlarge the subject's patches to a mask of pixels, with the steps of the grid rounded off."""
    return cv2.resize(patches.astype(np.float32), (columns, rows)) > OUTLINE


def subject_box(patches: Mask, rows: int, columns: int) -> Mask:
    """Return a rectangle round the subject, which also hides its outline and a missed wing tip."""
    grown = ndimage.binary_dilation(patches, np.ones((3, 3)))
    box = np.zeros(patches.shape, np.float32)
    box[ndimage.find_objects(grown.astype(np.uint8))[0]] = 1
    return cv2.resize(box, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT) > 0


def keeping(patches: Mask) -> KeepSubject:
    """Return the retouch that keeps only these patches of an image."""
    return KeepSubject(Region.of(subject_mask(patches, MAX_SIDE, MAX_SIDE)))
