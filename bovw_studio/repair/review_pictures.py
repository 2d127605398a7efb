"""What the user needs to see, to decide on a suspect label or a copy."""

from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Image
from bovw_studio.datasets.copies.aligning import overlay
from bovw_studio.datasets.copies.comparing import Residual
from bovw_studio.datasets.reading import read_image
from bovw_studio.repair.review import CopyPair, Item, original
from bovw_studio.study.study import Study

SIDE = 720
TYPICAL = 6

_TYPICAL_SIDE = 200
_RED = np.array([255, 40, 40])


@dataclass(frozen=True, eq=False)
class Pictures:
    """An image under review, and the images to compare it with."""

    image: Image
    beside: list[Image]
    """Typical images of a suspect's label, or the image that a copy is of."""
    suggested: list[Image]
    """Typical images of the suggested label, or the copy aligned and then what differs."""


def pictures_of(study: Study, classifier: str, item: Item) -> Pictures:
    """Read the pictures for an item as they lie on disk, whatever a repair has made of them."""
    if isinstance(item, CopyPair):
        stays, copy = (read_original(study, row, SIDE) for row in (item.beside, item.row))
        return Pictures(copy, [stays], _aligned(stays, copy, item))

    def typical(category: str) -> list[Image]:
        rows = _typical(study, classifier, category, item.row)
        return [read_original(study, row, _TYPICAL_SIDE) for row in rows]

    label = study.dataset.entries[item.row].category
    return Pictures(read_original(study, item.row, SIDE), typical(label), typical(item.suggested))


def read_original(study: Study, row: int, side: int) -> Image:
    """Read one of a study's images without its retouches, no larger than `side`."""
    return read_image(study.dataset.root, original(study, row), side)


def _typical(study: Study, classifier: str, category: str, besides: int) -> list[int]:
    """From the half that the model is surer of. The very surest are often all alike."""
    at = study.category_number(category)
    rows = np.setdiff1d(np.flatnonzero(study.dataset.labels == at), besides)
    ranked = rows[np.argsort(-study.results[classifier].scores[rows, at], kind="stable")]
    return ranked[:: max(1, len(ranked) // (2 * TYPICAL))][:TYPICAL].tolist()


def _aligned(stays: Image, copy: Image, pair: CopyPair) -> list[Image]:
    """In the frame of the one that stays. What the copy lacks is dimmed."""
    if pair.affine is None or not (laid := overlay(stays, copy, pair.affine, SIDE)):
        return []
    size = stays.shape[1::-1]
    to_stays = np.array(size)[:, None] * laid.to_one[:2] - [0, 0, 0.5]
    layers = laid.other, laid.shared.astype(np.float32), Residual(laid).differences
    other, shared, differences = (cv2.warpAffine(each, to_stays, size) for each in layers)
    inside, heat = shared[..., None] > 0.99, differences.clip(0, 1)[..., None]
    grey = cv2.cvtColor(stays, cv2.COLOR_RGB2GRAY)[..., None].repeat(3, axis=2)
    marked = (1 - heat) * grey + heat * _RED
    return [np.where(inside, each, grey // 4).astype(np.uint8) for each in (other, marked)]
