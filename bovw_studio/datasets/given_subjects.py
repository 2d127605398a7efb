"""Where an image's subject lies, as the dataset's own boxes or masks say."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Bytes, Mask
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.decoding import decode_file
from bovw_studio.datasets.reading import opened
from bovw_studio.datasets.regions import stretched
from bovw_studio.datasets.retouches import Crop, KeepSubject
from bovw_studio.errors import ImageError

_NOISE = 5
"""A light mask that has each of so many of the darkest tones was saved with loss."""


def given_subject(root: Path, entry: Entry, shape: tuple[int, int], label: str = "") -> Mask | None:
    """Return the subject on a grid of this shape, or None if the dataset does not say.

    Boxes come before masks, since a mask may cover the sky and the road too. With a `label`, only
    its boxes count. The result is empty where a mask says that the image has no subject.
    """
    if not entry.has_subject or any(isinstance(s, Crop | KeepSubject) for s in entry.retouches):
        return None
    subject, is_known = np.zeros(shape, bool), bool(entry.boxes)
    for box in entry.boxes:
        subject[box.window(*shape)] |= label in ("", box.label)
    for path in () if entry.boxes else entry.masks:
        with suppress(ImageError), opened(root, path) as file:
            subject |= stretched(_marked(decode_file(file, path).max(axis=2)), *shape)
            is_known = True
    return subject if is_known else None


def _marked(tones: Bytes) -> Mask:
    """Black is the background. A trimap has none, and there it is the commonest tone of the rim."""
    counts = np.bincount(tones.ravel())
    if counts[:_NOISE].all() and len(counts) > 128:  # JPEG leaves specks round a white shape.
        return tones > 127
    rim = np.concatenate([tones[0], tones[-1], tones[:, 0], tones[:, -1]])
    return tones != (0 if counts[0] else np.bincount(rim).argmax())
