"""Which border, if any, surrounds a picture."""

from bovw_studio.arrays import Image
from bovw_studio.checks.artifacts.detector import Border
from bovw_studio.checks.artifacts.fill import Edges
from bovw_studio.checks.artifacts.frame import FRAME
from bovw_studio.checks.artifacts.rotation import ROTATION
from bovw_studio.checks.artifacts.vignette import VIGNETTE

MIN_SIDE = 32
"""Nothing smaller has room for both a picture and a mark, and a digit's margin is no frame."""

BORDER_DETECTORS = (VIGNETTE, ROTATION, FRAME)
"""The most particular first: a short arc passes for a wedge, and a slim wedge for a frame."""


def find_border(image: Image) -> Border | None:
    """Find the flat colour round the picture, if its shape is that of an artifact."""
    if min(image.shape[:2]) < MIN_SIDE:
        return None
    edges = Edges.of(image)
    for detector in BORDER_DETECTORS:
        if found := detector.find(edges):
            return Border(detector.kind, found.mask, found.colour)
    return None
