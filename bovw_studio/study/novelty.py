"""How like the training images a new one is."""

from collections.abc import Callable, Sequence

import numpy as np

from bovw_studio.arrays import Bools, Floats, Image, Ints
from bovw_studio.features.dinov2.shapes import WIDTH
from bovw_studio.features.view import Encoded
from bovw_studio.models.distances import distances
from bovw_studio.study.study import Study
from bovw_studio.work.workers import slices

_REFERENCES = 4_000
_JUDGED_PER_FOLD = 500
_RIDGE = 0.3
_BLANK = 6
"""Grey levels. Compression leaves this much in a picture of one colour."""

Strangeness = Callable[[Floats], Floats]
"""A number for each vector, which grows as it becomes less like some reference images."""


class NoveltyScore:
    """An image is strange if nearly all training images are less so, each judged out of fold."""

    def __init__(self, study: Study) -> None:
        rows = study.design.evenly_shuffled[:_REFERENCES]
        vectors, labels = study.encoded.vectors(rows), study.dataset.labels[rows]
        is_learned = study.embeddings is not None
        measure, kept = (_by_class_token, 0.94) if is_learned else (_by_distance, 0.96)
        # Folds keep groups and copies together, which would otherwise vouch for each other.
        folds = study.design.split.folds[rows]
        folds = folds if np.ptp(folds) else np.arange(len(rows)) % 2
        held_out = []
        for own in (folds == at for at in np.unique(folds)):
            held_out.append(measure(vectors[~own], labels[~own])(vectors[own][:_JUDGED_PER_FOLD]))
        usual = np.quantile(np.concatenate(held_out), kept, method="higher")
        self._study, self._strangeness = study, measure(vectors, labels)
        self._most = study.features.tolerance * usual

    def strange(self, encoded: Sequence[Encoded]) -> Bools:
        return self._strangeness(_of_images(self._study, encoded)) > self._most


def _by_distance(references: Floats, _: Ints) -> Strangeness:
    return lambda vectors: _gaps(vectors, references).min(axis=1)


def _by_class_token(references: Floats, labels: Ints) -> Strangeness:
    """The cosine with the nearest reference, and the best category's score, each taken from 1.

    The score is that of a ridge regression with no bias, which gives 0 to what it has never seen.
    """
    tokens, targets = references[:, :WIDTH], labels[:, None] == np.unique(labels)
    weights = np.linalg.solve(tokens.T @ tokens + _RIDGE * np.eye(WIDTH), tokens.T @ targets)

    def strangeness(vectors: Floats) -> Floats:
        own = vectors[:, :WIDTH]
        return 2 - (own @ tokens.T).max(axis=1) - (own @ weights).max(axis=1)

    return strangeness


def is_blank(image: Image, encoded: Encoded) -> bool:
    """An empty page may lie no further from a thin digit than digits lie from each other."""
    return np.ptp(image, axis=(0, 1)).max() <= _BLANK or not encoded.present.any()


def similar_images(study: Study, image: Image, count: int) -> Ints:
    """The rows of the training images most like this one, the nearest first."""
    rows = np.flatnonzero(study.design.split.train)
    own = _of_images(study, [study.features.encode(image)])
    gaps = [
        _gaps(own, study.encoded.vectors(rows[part]))[0] for part in slices(len(rows), _REFERENCES)
    ]
    return rows[np.argsort(np.concatenate(gaps), kind="stable")[:count]]


def _of_images(study: Study, encoded: Sequence[Encoded]) -> Floats:
    embeddings = study.features.embeddings(encoded)
    if embeddings is None:
        return study.features.comparable(np.array([each.counts() for each in encoded]))
    return embeddings.astype(np.float32)


def _gaps(left: Floats, right: Floats) -> Floats:
    return np.sqrt(distances("squared_euclidean", left, right).clip(min=1e-6), dtype=np.float32)
