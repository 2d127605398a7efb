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
_OUTLINE = (255, 45, 190)


def colour_ramp(method: Method) -> Bytes:
    """Return 255 RGB colours from the lowest heat to the highest. No heat is white."""
    stops = np.array([list(bytes.fromhex(stop)) for stop in _STOPS[method]])
    places = np.linspace(0, len(stops) - 1, 255)
    ramp = [np.interp(places, np.arange(len(stops)), channel) for channel in stops.T]
    return np.rint(ramp).T.astype(np.uint8, order="C")


def coloured(heat_map: HeatMap) -> Image:
    """Return the heat alone as an RGB image."""
    return colours_of(heat_map.heat / heat_map.scale, heat_map.method)


def colours_of(strength: Array, method: Method) -> Image:
    """Colour values that lie in [0, 1] for importance, or in [−1, 1] for evidence."""
    position = strength if method == "importance" else (strength + 1) / 2
    return colour_ramp(method)[np.rint(254 * np.clip(position, 0, 1)).astype(np.uint8)]


def overlaid(heat_map: HeatMap, opacity: float = DEFAULT_OPACITY) -> Image:
    """Lay the heat over the image, which is greyed and lightened so that heat shows on black."""
    grey = 90 + 0.62 * cv2.cvtColor(heat_map.image, cv2.COLOR_RGB2GRAY)[..., None]
    alpha = opacity * np.clip(3 * np.abs(heat_map.heat) / heat_map.scale, 0, 1)[..., None]
    return np.rint(grey + alpha * (coloured(heat_map) - grey)).astype(np.uint8)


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
