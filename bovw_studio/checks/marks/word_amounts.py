"""Which images have some visual words, given that any word turns up anywhere by chance."""

from collections.abc import Sequence

import cv2
import numpy as np

from bovw_studio.arrays import Bools, Floats


def word_amounts(shares: Floats, words: Sequence[int], train: Bools) -> tuple[Floats, Bools]:
    """Score each image from 0 to 1 by how much it has of the words, and say which have enough.

    `shares` is shaped (images, words). Otsu's method parts the training images, without labels.
    """
    amounts = np.sqrt(shares[:, words].sum(axis=1))
    scores = (amounts / (amounts[train].max() or 1)).clip(max=1)
    levels = np.rint(255 * scores).astype(np.uint8)
    cut, _ = cv2.threshold(levels[None, train], 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    # Otsu's cut touches the lower class. New images are parted better from the middle of the gap.
    return scores, levels > (cut + levels[train & (levels > cut)].min(initial=255)) / 2
