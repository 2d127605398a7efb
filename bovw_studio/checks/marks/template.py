"""What a mark looks like: the edges that several patches of it agree on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.cluster.vq import vq

from bovw_studio.arrays import Array, Doubles, Floats, Image, Ints, Mask
from bovw_studio.checks.marks.example import resized, warped

COARSE_SIDE = 25
"""Whole images are searched at the size where the mark has the area of this square."""
SOFTNESS = 0.22
"""Gradients below this share of the mark's strong ones count for little."""
PARTS = 10
COLOUR_WEIGHT = 0.3
"""Ink twice as far from its colour as usual scores 2 to the power of minus this."""
MAX_CHANCE = 0.6
MAX_TILT = math.radians(10)
MAX_SHIFT = 6
MAX_STRETCH = 0.15

_POSE_LIMITS = np.array([MAX_SHIFT, MAX_SHIFT, MAX_STRETCH, MAX_TILT])
_MIN_SOFTNESS = 0.02
_ALIGNMENT_BLURS = (1.5, 1.5, 0.6, 0.6)

NOISE = 24
"""Colours nearer than this to the ink's count as the same, since JPEG moves them that far."""

_SUM = np.array([[1, 1, 1, NOISE**2]], np.float32)


@dataclass(frozen=True, eq=False)
class Template:
    """A mark's ink and edges, against which a patch of an image can be aligned and scored."""

    ink: Floats
    """The mark's colour, in RGB."""
    softness: float
    field: Floats
    """(rows, columns, 2): the mean edge field of the patches."""
    weights: Floats
    """(rows, columns): how far each pixel belongs to the mark, from 0 to 1."""
    distance: Floats
    """(rows, columns): the patches' mean `ink_distance`."""
    strict: bool = False
    """Whether a match needs every part. Not while some parts may still be the backdrop's."""

    @classmethod
    def of(cls, patches: Sequence[Image], ink: Floats, weights: Floats) -> "Template":
        """The mean of aligned patches."""
        channels = [ink_distance(patch, ink) for patch in patches]
        distance = np.mean(channels, axis=0)
        softness = _softness(distance, weights)
        field = np.mean([edge_field(channel, softness) for channel in channels], axis=0)
        return cls(ink, softness, field, weights, distance)

    @cached_property
    def extent(self) -> Doubles:
        """[[top, bottom], [left, right]] of the mark within the patch."""
        energy = self.weights * dot(self.field, self.field)
        strong = energy >= 0.2 * energy.max()
        spans = (np.flatnonzero(strong.any(axis=axis)) for axis in (1, 0))
        return np.array([[span[0], span[-1] + 1] for span in spans], float)

    @property
    def max_chance(self) -> float:
        """The most that chance is believed to score. Above it, an image holds the mark twice.

        Edges that all run one way get no such benefit of the doubt: any photograph has them.
        """
        tensor = self._weighted[0].reshape(-1, 2).T @ self.field.reshape(-1, 2)
        across, along = np.linalg.eigvalsh(tensor)
        return MAX_CHANCE if self.strict and across > 0.3 * along else 1.0

    @cached_property
    def coarse(self) -> "CoarseTemplate":
        start, stop = np.add(self.extent, [-2, 2]).clip(0, None).astype(int).T
        window = np.s_[start[0] : stop[0], start[1] : stop[1]]
        shape = np.array(self.distance[window].shape)
        zoom = min(1, COARSE_SIDE / math.sqrt(shape.prod()))
        distance, weights = (resized(each[window], zoom) for each in (self.distance, self.weights))
        softness = _softness(distance, weights)
        field = edge_field(distance, softness) * weights[..., None]
        offset = np.array(self.distance.shape) / 2 - (start + shape / 2)
        return CoarseTemplate(field, softness, math.sqrt(distance.size / shape.prod()), offset)

    def align(self, patch: Image) -> tuple[float, Doubles]:
        """The score of a patch, and the `warped` matrix that lays it best on the template.

        Shift, scale and tilt are fitted by Gauss-Newton steps, as in Lucas and Kanade's method.
        """
        channel, pose = ink_distance(patch, self.ink), np.zeros(4)
        fits = []
        for solver in (*self._solvers, None):
            matrix = self._matrix(pose)
            laid = warped(channel, matrix, channel.shape)
            field = edge_field(laid, self.softness)
            fits.append((self._similarity(field), matrix, laid, field))
            if solver is not None:
                *change, gain = solver @ field.ravel()
                pose -= np.divide(change, max(gain, 0.3))
                pose = pose.clip(-_POSE_LIMITS, _POSE_LIMITS)
        score, matrix, laid, field = max(fits, key=lambda fit: fit[0])
        if self.strict:
            score = self._weaker_parts(field) * self._colour_likeness(laid)
        return max(score, 0), matrix

    def _weaker_parts(self, field: Floats) -> float:
        """The similarity of the worse half of the parts. Any corner has most edges of an L."""
        parts = self._parts.ravel()
        shared = np.bincount(parts, dot(self._weighted[0], field).ravel())
        energy = self.weights * (dot(field, field) + dot(self.field, self.field))
        total = np.bincount(parts, energy.ravel())
        similarities = np.sort(2 * shared[total > 0] / total[total > 0])
        return float(similarities[: len(similarities) // 2 + 1].mean()) if total.any() else 0.0

    def _colour_likeness(self, channel: Floats) -> float:
        excess = float((channel[self.core] - self.distance[self.core]).mean())
        return math.exp(-COLOUR_WEIGHT * max(excess, 0))

    @cached_property
    def core(self) -> Mask:
        """The mark's pixels that are nearest to the ink's colour."""
        return self._near & (self.distance <= np.quantile(self.distance[self._near], 0.15))

    @cached_property
    def backdrop(self) -> Mask:
        """Pixels beside the ink."""
        return self._near & (self.distance >= np.quantile(self.distance[self._near], 0.6))

    @cached_property
    def _near(self) -> Mask:
        return cv2.dilate(self.weights, np.ones((3, 3))) >= self.weights.max() / 2

    @cached_property
    def _parts(self) -> Ints:
        """For each pixel, a cluster of edges that are alike in place and direction (k-means)."""
        squares = dot(self.field, self.field).ravel()
        places = np.indices(self.weights.shape).reshape(2, -1).T
        directions = self.field.reshape(-1, 2) / np.sqrt(squares + 1e-9)[:, None]
        points = np.hstack([3 * places / math.sqrt(np.diff(self.extent).prod()), directions])
        energy = self.weights.ravel() * squares
        edges = points[energy >= 0.2 * energy.max()]
        centres = edges[np.linspace(0, len(edges) - 1, PARTS).astype(int)]
        for _ in range(8):
            nearest = vq(edges, centres)[0]
            centres = np.array([edges[nearest == at].mean(axis=0) for at in np.unique(nearest)])
        return vq(points, centres)[0].astype(np.int64).reshape(self.weights.shape)

    def _similarity(self, field: Floats) -> float:
        """Dice's coefficient of the fields, which counts both missing and extra edges."""
        weighted, own = self._weighted
        other = float(np.vdot(self.weights, dot(field, field)))
        return 2 * float(np.vdot(weighted, field)) / (own + other + 1e-6)

    @cached_property
    def _weighted(self) -> tuple[Floats, float]:
        weighted = self.field * self.weights[..., None]
        return weighted, float(np.vdot(weighted, self.field))

    @cached_property
    def _centre(self) -> Doubles:
        return self.extent.mean(axis=1) - 0.5

    def _matrix(self, pose: Doubles) -> Doubles:
        down, across, stretch, tilt = pose
        row, column = self._centre
        return np.array(
            [
                [1 + stretch, -tilt, across - stretch * column + tilt * row],
                [tilt, 1 + stretch, down - tilt * column - stretch * row],
            ]
        )

    @cached_property
    def _solvers(self) -> list[Floats]:
        """Each turns a field into the error of its pose, and its gain. Blur widens the reach."""
        rows, columns = (np.indices(self.weights.shape) - self._centre[:, None, None])[..., None]
        solvers = {}
        for sigma in set(_ALIGNMENT_BLURS):
            blurred = cv2.GaussianBlur(self._weighted[0], (0, 0), sigma)
            bases = []
            for field in (blurred, self.field):
                down, across = np.gradient(field, axis=(0, 1))
                moves = down, across, down * rows + across * columns, down * columns - across * rows
                bases.append(np.reshape([*moves, field], (5, -1)))
            normal = bases[0] @ bases[1].T
            damped = normal + np.diag(0.02 * np.abs(normal.diagonal()) + 1e-6)
            solvers[sigma] = (np.linalg.pinv(damped) @ bases[0]).astype(np.float32)
        return [solvers[sigma] for sigma in _ALIGNMENT_BLURS]


@dataclass(frozen=True, eq=False)
class CoarseTemplate:
    """A template cut to its mark and scaled down, to be slid over whole images."""

    field: Floats
    softness: float
    zoom: float
    """Its pixels to one of the template's."""
    offset: Doubles
    """From its centre to the template's, in the template's pixels."""


def _softness(distance: Floats, weights: Floats) -> float:
    lengths: Array = np.hypot(*_gradients(distance))
    mass = weights**2 * lengths
    return max(_MIN_SOFTNESS, SOFTNESS * float((mass * lengths).sum() / (mass.sum() + 1e-9)))


def ink_distance(image: Image, ink: Floats) -> Floats:
    """Return the logarithm of each pixel's distance from the ink's colour.

    Ink of colour c and opacity a over a backdrop b gives the pixel p = a c + (1 - a) b, so

        log |p - c| = log (1 - a) + log |b - c|.

    The gradient of the left side is the mark's own plus the backdrop's. It points out of the ink
    whether the backdrop is lighter or darker, and edges between other colours are weak in it.
    """
    squares = np.square(np.arange(256, dtype=np.float32)[:, None] - ink)[None]
    distance: Array = cv2.log(cv2.transform(cv2.LUT(image, squares), _SUM))
    return distance * np.float32(0.5)


def _gradients(channel: Floats) -> tuple[Array, Array]:
    """Return the Sobel gradients down and across, per pixel."""
    return (
        cv2.Sobel(channel, -1, 0, 1, scale=1 / 8, borderType=cv2.BORDER_REPLICATE),
        cv2.Sobel(channel, -1, 1, 0, scale=1 / 8, borderType=cv2.BORDER_REPLICATE),
    )


def edge_field(channel: Floats, softness: float) -> Floats:
    """Return (rows, columns, 2) gradients, with those well above `softness` cut to unit length."""
    down, across = _gradients(channel)
    length = cv2.sqrt(down * down + across * across + np.float32(softness**2))
    field: Array = cv2.merge([down / length, across / length])
    return field


def dot(first: Floats, second: Floats) -> Floats:
    """Return the dot product of two edge fields at each pixel."""
    return first[..., 0] * second[..., 0] + first[..., 1] * second[..., 1]
