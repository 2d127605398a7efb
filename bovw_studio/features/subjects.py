"""Parting an image into its subject and its backdrop, by the learned words that lie on each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np
from scipy import ndimage

from bovw_studio.arrays import Array, Bools, Image, Mask, require
from bovw_studio.datasets.decoding import scale_down
from bovw_studio.datasets.regions import MAX_SIDE, Region
from bovw_studio.datasets.retouches import KeepSubject
from bovw_studio.features.learned_vocabulary import LearnedVocabulary

MIN_SALIENCE = 1.25
"""Few words lie between 1 and 1.5: the network either dwells on a thing or passes over it."""
MAX_OUTWARDNESS = 0.3
"""The network passes over petals and a laptop's screen. Unlike a backdrop, they shun the edge."""
MAX_LIKENESS = 0.8
"""An even ground gets words by place. Its inner ones are this like those at the edge, by cosine."""
MIN_PATCHES = 3
MIN_PIECE = 0.25
"""A piece this large, beside the largest, is part of the subject. A smaller one is a stray."""
OUTLINE = 0.05
"""Low, so that the outline runs half a patch wide of the subject and cuts off no beak."""


@dataclass(frozen=True, eq=False)
class SubjectFinder:
    """Finds an image's subject, from which of a vocabulary's words are taken to lie on subjects."""

    tag: ClassVar[str] = "subject_finder"

    vocabulary: LearnedVocabulary
    subject_words: Bools

    def __post_init__(self) -> None:
        require(self.subject_words.shape == (len(self.vocabulary),), "subject words")

    @classmethod
    def of(cls, vocabulary: LearnedVocabulary, moved: Mapping[int, bool]) -> "SubjectFinder":
        """Propose the subject's words. `moved` overrules that, with true for the subject."""
        salient = vocabulary.salience > MIN_SALIENCE
        outer = vocabulary.centres[vocabulary.outwardness > 1]
        likeness = (vocabulary.centres @ outer.T).max(axis=1, initial=-1)
        shuns_edge = (vocabulary.outwardness < MAX_OUTWARDNESS) & (likeness < MAX_LIKENESS)
        proposed = (salient | shuns_edge).tolist()
        return cls(vocabulary, np.array([moved.get(*pair) for pair in enumerate(proposed)]))

    def patches(self, words: Array) -> Mask:
        """The subject's patches, from those of a word map.

        Where none is found, all are: an image must not pass for its own backdrop.
        """
        filled = ndimage.binary_fill_holes(self.subject_words[words[0]])
        pieces, _ = ndimage.label(filled, np.ones((3, 3)))
        sizes = np.bincount(pieces.ravel(), minlength=2)[1:]
        if sizes.max() < MIN_PATCHES:
            return np.ones_like(filled)
        return np.append(False, sizes >= MIN_PIECE * sizes.max())[pieces]

    def apply(self, image: Image) -> Image:
        """The subject alone, as a repair has left the training images."""
        words = self.vocabulary.encode(scale_down(image, self.vocabulary.max_side)).words
        return keeping(self.patches(words)).apply(image)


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
