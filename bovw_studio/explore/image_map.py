"""A map on which like images lie together.

t-SNE lays out a few thousand landmarks. Every other image, and each new one, is put among its nearest
landmarks, which takes no time and moves nothing that is already on the map.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Floats, Ints, in_turns
from bovw_studio.models.distances import distances
from bovw_studio.storage.keys import content_key
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, slices

_LANDMARKS = 3_000
_DIMENSIONS = 64
_NEIGHBOURS = 6
_REACH = 0.06
"""A neighbour this far from the nearest one, in widths of the map, lies in another cluster."""
_IMAGES_AT_ONCE = 4_000


@dataclass(frozen=True, eq=False)
class ReducedSpace:
    """A study's images along their first principal components, where neighbours are quick to find."""

    mean: Floats
    components: Floats
    points: Floats
    """(images, dimensions)"""
    landmarks: Ints

    @classmethod
    def of(cls, study: Study, progress: Progress) -> "ReducedSpace":
        from sklearn.utils.extmath import randomized_svd  # Every command would wait for it.

        rows = np.random.default_rng(0).permutation(len(study.dataset.entries))
        landmarks = np.sort(rows[in_turns(study.dataset.labels[rows])][:_LANDMARKS])
        sample = study.encoded.vectors(landmarks)
        mean = sample.mean(axis=0)
        # A whole decomposition would hold the GIL, and with it the window.
        *_, axes = randomized_svd(sample - mean, min(_DIMENSIONS, *sample.shape), random_state=0)
        components = axes.T
        progress.begin("Comparing the images", len(rows))
        points = np.empty((len(rows), components.shape[1]), np.float32)
        for part in (rows[each] for each in slices(len(rows), _IMAGES_AT_ONCE)):
            points[part] = (study.encoded.vectors(part) - mean) @ components
            progress.advance(len(part))
        return cls(mean, components, points, landmarks)

    @property
    def landmark_points(self) -> Floats:
        return self.points[self.landmarks]

    def reduce(self, vectors: Floats) -> Floats:
        return (vectors - self.mean) @ self.components

    def shortlist(self, vector: Floats, count: int) -> Ints:
        """Return the rows of so many images that lie near a vector, in no order."""
        lengths = np.einsum("ij,ij->i", self.points, self.points)
        gaps = lengths - 2 * (self.points @ self.reduce(vector))
        return np.argpartition(gaps, min(count, len(gaps)) - 1)[:count]


@dataclass(frozen=True, eq=False)
class ImageMap:
    """A space, and the places that `lay_out` gave its landmarks."""

    space: ReducedSpace
    anchors: Floats

    def filling_in(self, progress: Progress) -> Iterator[Floats]:
        """Yield the places of the study's images again and again. NaN stands for those yet to come."""
        places = np.full((len(self.space.points), 2), np.nan, np.float32)
        places[self.space.landmarks] = self.anchors
        others = np.random.default_rng(0).permutation(np.flatnonzero(np.isnan(places[:, 0])))
        progress.begin("Filling in the map", len(others))
        yield places.copy()
        for rows in (others[part] for part in slices(len(others), _IMAGES_AT_ONCE)):
            places[rows] = self._among_landmarks(self.space.points[rows])
            progress.advance(len(rows))
            yield places.copy()

    def place(self, vectors: Floats) -> Floats:
        """Return the places of new images. One that is unlike any other still lands beside some."""
        points = self.space.reduce(vectors)
        parts = slices(len(points), _IMAGES_AT_ONCE)
        return np.vstack([self._among_landmarks(points[part]) for part in parts])

    def _among_landmarks(self, points: Floats) -> Floats:
        gaps = distances("squared_euclidean", points, self.space.landmark_points)
        count = min(_NEIGHBOURS, len(self.anchors))
        nearest = np.argpartition(gaps, range(count), axis=1)[:, :count]
        near = self.anchors[nearest]
        is_in_reach = np.linalg.norm(near - near[:, :1], axis=2) < _REACH
        weights = is_in_reach / np.take_along_axis(gaps, nearest, axis=1).clip(min=1e-6) ** 3
        return np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), near)


def lay_out(points: Floats, work: Work) -> Floats:
    """Return the points' places in the unit square, by t-SNE (van der Maaten and Hinton, 2008)."""

    def compute() -> Floats:
        from sklearn.manifold import TSNE  # It is slow to import.

        # Identical images, or features of one dimension, would leave it nothing to start from.
        noise = np.random.default_rng(0).normal(0, 1e-5, (len(points), max(2, points.shape[1])))
        perplexity = min(30, (len(points) - 1) / 3)
        places = TSNE(perplexity=perplexity, max_iter=500, angle=0.7, random_state=0).fit_transform(
            points + noise
        )
        return ((places - places.min(axis=0)) / np.ptp(places, axis=0)).astype(np.float32)

    work.progress.begin("Laying out the map")
    return work.cache.fetch(content_key("map in the unit square", points), Floats, compute)
