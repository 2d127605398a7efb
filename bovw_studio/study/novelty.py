"""How like the training images a new one is."""

from collections.abc import Callable, Sequence

import numpy as np

from bovw_studio.arrays import Floats, Image, Ints
from bovw_studio.features.dinov2.shapes import WIDTH
from bovw_studio.features.view import Encoded
from bovw_studio.models.distances import distances
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import slices

_REFERENCES = 4_000
_IMAGES_AT_ONCE = 2_000
_RIDGE = 0.3
_BLANK = 6
"""Grey levels. Compression leaves this much in a picture of one colour."""

Strangeness = Callable[[Floats], Floats]
"""A number for each vector, which grows as it becomes less like some reference images."""


class NoveltyScore:
    """How unlike the training images one is. Above 1, nearly all of those are less so, out of fold."""

    def __init__(self, study: Study) -> None:
        rows = study.design.evenly_shuffled[:_REFERENCES]
        vectors, labels = study.encoded.vectors(rows), study.dataset.labels[rows]
        is_learned = study.embeddings is not None
        measure, kept = (_by_class_token, 0.94) if is_learned else (_by_distance, 0.96)
        # Folds keep groups and copies together, which would otherwise vouch for each other.
        folds = study.design.split.folds[rows]
        folds = folds if np.ptp(folds) else np.arange(len(rows)) % 2
        self._held_out = np.empty(len(rows), np.float32)
        for own in (folds == at for at in np.unique(folds)):
            self._held_out[own] = measure(vectors[~own], labels[~own])(vectors[own])
        usual = np.quantile(self._held_out, kept, method="higher")
        self._study, self._rows, self._strangeness = study, rows, measure(vectors, labels)
        self._most = max(study.features.tolerance * float(usual), 1e-6)

    def of_vectors(self, vectors: Floats) -> Floats:
        return (self._strangeness(vectors) / self._most).clip(min=0)

    def of_study(self, progress: Progress) -> Floats:
        """Score every image of the study. One that serves as a reference is judged out of fold."""
        rows = np.arange(len(self._study.dataset.entries))
        found = np.empty(len(rows), np.float32)
        progress.begin("Measuring novelty", len(rows))
        for part in slices(len(rows), _IMAGES_AT_ONCE):
            found[part] = self.of_vectors(self._study.encoded.vectors(rows[part]))
            progress.advance(len(found[part]))
        found[self._rows] = (self._held_out / self._most).clip(min=0)
        return found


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


def nearest_images(study: Study, vector: Floats, among: Ints) -> tuple[Ints, Floats]:
    """Rank some of the study's rows by their distance from a vector, and return those too."""
    parts = (among[part] for part in slices(len(among), _IMAGES_AT_ONCE))
    gaps = np.concatenate([_gaps(vector[None], study.encoded.vectors(rows))[0] for rows in parts])
    order = np.argsort(gaps, kind="stable")
    return among[order], gaps[order]


def vectors_of_new(study: Study, encoded: Sequence[Encoded]) -> Floats:
    """Return images from outside the study in the space of `study.encoded.vectors`."""
    embeddings = study.features.embeddings(encoded)
    if embeddings is None:
        return study.features.comparable(np.array([each.counts() for each in encoded]))
    return embeddings.astype(np.float32)


def _gaps(left: Floats, right: Floats) -> Floats:
    return np.sqrt(distances("squared_euclidean", left, right).clip(min=1e-6), dtype=np.float32)
