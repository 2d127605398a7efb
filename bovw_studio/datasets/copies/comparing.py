"""Whether two aligned images are one picture, two of one scene, or neither.

Forms, fixed cameras and parts with a small defect agree nearly everywhere. So copies are told by
the window in which they differ most, and not by their mean difference.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from bovw_studio.arrays import Array, Doubles, Floats, Image
from bovw_studio.datasets.copies.aligning import Overlay, inverse, overlay, refined, share_within

Relation = Literal["copies", "near_copies", "different"]

SIDES = (112, 320, 900)
"""Of a square with the area at which images are compared. Only those that pass go on to the next."""
MOST_OF_IT = 0.7
"""A copy lies at least this much within its original. Less is a neighbouring tile or frame."""

_SOME_OF_IT = 0.3
_LEAST_OF_THE_ORIGINAL = 0.1
_WINDOW = 8
_MOST_MISMATCH = 0.2
_MOST_SHIFT = 20
"""Of a smoothed level of light or colour, out of 255."""
_COMPRESSION_NOISE = 2.0
"""In grey levels. Without it, a smooth picture would differ from its own JPEG."""
_LEAST_DETAIL = 0.5
"""In grey levels. A blank picture looks like every other, so only an identical file is its copy."""
_LEAST_AGREEMENT = 0.65
_AGREEING = 0.3


@dataclass(frozen=True, eq=False)
class Comparison:
    """How two images are related, with the map between them and their largest difference."""

    relation: Relation
    affine: Doubles
    """From the first image to the other, refined."""
    difference: float = np.inf
    """In the worst window. Copies stay under 1."""


def compare(read: Callable[[int], tuple[Image, Image]], affine: Doubles) -> Comparison:
    """Compare two images at rising sizes. `read` returns both, with a longer side of at most n."""
    difference, is_near = np.inf, False
    for side in SIDES:
        images = read(max(2 * side, 2 * SIDES[1]))
        laid = overlay(*images, affine, side)
        if laid and side != SIDES[-1]:  # By then the map is exact, and refining it is slow.
            affine = refined(affine, laid, *Residual(laid).details)
            laid = overlay(*images, affine, side)
        if not laid:
            break
        residual = Residual(laid)
        smaller, larger = sorted(map(share_within, (affine, inverse(affine))))
        if smaller < _LEAST_OF_THE_ORIGINAL or larger < _SOME_OF_IT:
            break
        is_near = is_near or residual.agreement >= _LEAST_AGREEMENT
        difference = float(residual.differences.max())
        if not is_near or difference >= 1 or larger < MOST_OF_IT:
            break
        if side == SIDES[-1] or not laid.is_reduced:
            return Comparison("copies", affine, difference)
    return Comparison("near_copies" if is_near else "different", affine, difference)


class Residual:
    """What differs between two aligned images, once their exposure and saturation are matched."""

    def __init__(self, laid: Overlay) -> None:
        # Resampling and compression smear an image's edge over a few pixels.
        inset = np.ones((5, 5), np.uint8)
        self._shared = cv2.erode(laid.shared.astype(np.uint8), inset, borderValue=0) > 0
        self._weights = self._shared.astype(np.float32)
        self._colours = [
            cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb).astype(np.float32)
            for image in (laid.one, laid.other)
        ]
        self._blurred_weights: dict[float, Array] = {}

    @cached_property
    def details(self) -> list[Floats]:
        """Return each image's brightness, band-passed."""
        return [
            (self._blurred(light, 1) - self._blurred(light, 4)) * self._weights
            for light in self._lights
        ]

    @cached_property
    def differences(self) -> Floats:
        """Return each pixel's difference, in units of the most that copies may differ."""
        unlike, energy = self._windows
        mismatch = unlike / (energy + self._variance / 2 + _COMPRESSION_NOISE**2)
        shifts = np.abs(self._blurred(np.subtract(*self._lights), 3)), self._colour_shift
        shift = np.maximum(*shifts) / _MOST_SHIFT
        return np.maximum(mismatch / _MOST_MISMATCH, shift) * self._weights

    @property
    def agreement(self) -> float:
        """Return the share of the detailed windows in which both images show the same."""
        if self._variance < _LEAST_DETAIL**2:
            return 0.0
        unlike, energy = self._windows
        is_detailed = self._shared & (energy > min(self._variance / 2, 18))
        agrees = unlike[is_detailed] < _AGREEING * energy[is_detailed]
        return float(agrees.mean()) if agrees.size else 0.0

    @cached_property
    def _lights(self) -> list[Floats]:
        """The one with more contrast is given the other's tones, as dimming and clipping lose some."""
        lights = [np.ascontiguousarray(each[..., 0]) for each in self._colours]
        samples = [self._sample(self._blurred(light, 1)) for light in lights]
        if len(samples[0]) < 16 or min(map(np.std, samples)) < _LEAST_DETAIL:
            return lights
        clipped = [(each < 3) | (each > 252) for each in samples]
        source = int(clipped[1].sum() < clipped[0].sum())
        usable = ~clipped[1 - source] if (~clipped[1 - source]).sum() >= 16 else slice(None)
        known, wanted = np.sort(samples[source][usable]), np.sort(samples[1 - source][usable])
        curve = np.linalg.lstsq(np.vander(known / 255, 3), wanted)[0].astype(np.float32)
        lights[source] = np.polyval(curve, lights[source] / 255).clip(0, 255)
        return lights

    @cached_property
    def _windows(self) -> tuple[Array, Array]:
        one, other = self.details
        window = (_WINDOW, _WINDOW)
        return cv2.blur((one - other) ** 2, window), cv2.blur(one**2 + other**2, window)

    @cached_property
    def _variance(self) -> float:
        count = int(self._shared.sum()) or 1
        return float(np.square(self.details).sum() / (2 * count))

    @property
    def _colour_shift(self) -> Floats:
        """Greying is forgiven, but a red light is no copy of a green one."""
        tints = [
            self._blurred(each[..., 1] - 128, 3) + 1j * self._blurred(each[..., 2] - 128, 3)
            for each in self._colours
        ]
        pale, vivid = sorted(tints, key=lambda tint: np.abs(self._sample(tint)).sum())
        few, many = self._sample(pale), self._sample(vivid)
        gain = max(0, np.vdot(many, few).real / (np.vdot(many, many).real + 1))
        return np.abs(pale - gain * vivid).astype(np.float32)

    def _sample(self, values: Array) -> Array:
        step = max(1, int(np.sqrt(values.size / 4_000)))
        return values[::step, ::step][self._shared[::step, ::step]]

    def _blurred(self, values: Array, sigma: float) -> Array:
        """Blur within the shared part alone, or its edge would be the worst window."""
        size = (2 * round(2.5 * sigma) + 1,) * 2
        if sigma not in self._blurred_weights:
            self._blurred_weights[sigma] = cv2.GaussianBlur(self._weights, size, sigma) + 1e-6
        return cv2.GaussianBlur(values * self._weights, size, sigma) / self._blurred_weights[sigma]
