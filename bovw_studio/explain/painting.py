"""Heat as colour, the same in the window and in exported figures."""

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bytes, Image, Mask
from bovw_studio.explain.heatmaps import HeatMap, Method

DEFAULT_OPACITY = 0.85

LEGENDS: dict[Method, tuple[str, str]] = {
    "importance": ("not used", "most important"),
    "evidence": ("against", "for"),
}

_STOPS: dict[Method, tuple[str, ...]] = {
    "importance": ("ffffff", "fdc45a", "f0682a", "b3123c", "4a0637"),
    "evidence": ("123f86", "5aa0d8", "ffffff", "f4924e", "a3111f"),
}
_GLOW = 0.6
"""How much of the heat's colour is added where the image is too dark to be tinted."""
_SOFTNESS = 0.5
"""The blur's standard deviation, in the sides of a part."""
_OUTLINE = (255, 45, 190)


def colour_ramp(method: Method) -> Bytes:
    """Return 255 RGB colours from the lowest heat to the highest. No heat is white."""
    stops = np.array([list(bytes.fromhex(stop)) for stop in _STOPS[method]])
    places = np.linspace(0, len(stops) - 1, 255)
    ramp = [np.interp(places, np.arange(len(stops)), channel) for channel in stops.T]
    return np.rint(ramp).T.astype(np.uint8, order="C")


def coloured(heat_map: HeatMap) -> Image:
    """Return the heat alone as an RGB image."""
    return colours_of(_smoothed(heat_map) / heat_map.scale, heat_map.method)


def colours_of(strength: Array, method: Method) -> Image:
    """Colour values that lie in [0, 1] for importance, or in [−1, 1] for evidence."""
    position = strength if method == "importance" else (strength + 1) / 2
    return colour_ramp(method)[np.rint(254 * np.clip(position, 0, 1)).astype(np.uint8)]


def overlaid(heat_map: HeatMap, opacity: float = DEFAULT_OPACITY) -> Image:
    """Tint the image with the heat, as ink would, so that its detail shows through the hottest part.

    The image is greyed, or its own colours would pass for heat, and lightened so that heat shows on black.
    """
    grey = 85 + cv2.cvtColor(heat_map.image, cv2.COLOR_RGB2GRAY)[..., None] * (170 / 255)
    ink = coloured(heat_map) / 255
    tinted = grey * ink + (255 - grey) * _GLOW * (ink - ink.min(axis=2, keepdims=True))
    return np.rint(grey + opacity * (tinted - grey)).astype(np.uint8)


def _smoothed(heat_map: HeatMap) -> Array:
    """Round off the steps between the view's parts. Only the drawing changes, and no value."""
    parts = heat_map.view.present.shape[-2:] if heat_map.view else heat_map.heat.shape
    down, across = np.divide(heat_map.heat.shape, parts) if len(parts) == 2 else (1, 1)
    if max(down, across) < 2:
        return heat_map.heat
    return cv2.GaussianBlur(heat_map.heat, (0, 0), _SOFTNESS * across, sigmaY=_SOFTNESS * down)


def outlined(image: Image, mask: Mask, *, bold: bool = False, tint: float = 0.22) -> Image:
    """Tint a region of the image and draw round it. A bold line still shows in a thumbnail."""
    alpha = np.where(_edge(mask, 100 if bold else 400), 1.0, tint * mask)[..., None]
    return np.rint(image + alpha * (np.array(_OUTLINE) - image)).astype(np.uint8)


def spotlit(image: Image, mask: Mask) -> Image:
    """Dim all of the image but a region, and draw round that in white."""
    dimmed = np.where(mask[..., None], image, image // 3)
    return np.where(_edge(mask, 400)[..., None], np.uint8(255), dimmed)


def _edge(mask: Mask, fineness: int) -> Mask:
    pen = np.ones((2 + max(mask.shape) // fineness,) * 2, np.uint8)
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, pen) > 0
