"""How like the training images a new one is."""

from collections.abc import Sequence

import numpy as np

from bovw_studio.arrays import Bools, Floats, Image, Ints
from bovw_studio.features.view import Encoded
from bovw_studio.study.study import Study
from bovw_studio.work.workers import slices

KEPT_SHARE = 0.96
"""Of the training images, the share that would pass as familiar if their own fold were unknown."""

_REFERENCES = 4_000
_JUDGED = 1_000
_BLANK = 6
"""Grey levels. Compression leaves this much in a picture of one colour."""


class Familiarity:
    """An image is strange if it lies further from its nearest training image than nearly all do."""

    def __init__(self, study: Study) -> None:
        rows = study.design.evenly_shuffled[:_REFERENCES]
        self._study, self._references = study, _of_rows(study, rows)
        # Folds keep groups and copies together, which would otherwise vouch for each other.
        folds = study.design.split.folds[rows]
        gaps = _gaps(self._references[:_JUDGED], self._references)
        own_fold = folds[:_JUDGED, None] == folds
        gaps[np.eye(len(gaps), len(rows), dtype=np.bool_) if own_fold.all() else own_fold] = np.inf
        usual = np.quantile(gaps.min(axis=1), KEPT_SHARE, method="higher")
        self._furthest = study.features.tolerance * usual

    def strange(self, encoded: Sequence[Encoded]) -> Bools:
        gaps = _gaps(_of_images(self._study, encoded), self._references)
        return gaps.min(axis=1) > self._furthest


def is_blank(image: Image, encoded: Encoded) -> bool:
    """An empty page may lie no further from a thin digit than digits lie from each other."""
    return np.ptp(image, axis=(0, 1)).max() <= _BLANK or not encoded.present.any()


def similar_images(study: Study, image: Image, count: int) -> Ints:
    """The rows of the training images most like this one, the nearest first."""
    rows = np.flatnonzero(study.design.split.train)
    own = _of_images(study, [study.features.encode(image)])
    gaps = [_gaps(own, _of_rows(study, rows[part]))[0] for part in slices(len(rows), _REFERENCES)]
    return rows[np.argsort(np.concatenate(gaps), kind="stable")[:count]]


def _of_rows(study: Study, rows: Ints) -> Floats:
    if study.embeddings is None:
        return study.features.comparable(study.counts[rows])
    return study.embeddings[rows].astype(np.float32)


def _of_images(study: Study, encoded: Sequence[Encoded]) -> Floats:
    embeddings = study.features.embeddings(encoded)
    if embeddings is None:
        return study.features.comparable(np.array([each.counts() for each in encoded]))
    return embeddings.astype(np.float32)


def _gaps(left: Floats, right: Floats) -> Floats:
    squares = np.einsum("ij,ij->i", left, left)[:, None] + np.einsum("ij,ij->i", right, right)
    return np.sqrt(np.maximum(squares - 2 * left @ right.T, 1e-6))
