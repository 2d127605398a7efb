"""One file per kind of artifact. To add a kind, name it in `kinds` and list its detector here.

Overlays stand apart, since they must be learned from the dataset before they can be looked for.
"""

from bovw_studio.arrays import Image
from bovw_studio.audit.detectors.blur import BLUR
from bovw_studio.audit.detectors.brightness import BRIGHTNESS
from bovw_studio.audit.detectors.detector import Border
from bovw_studio.audit.detectors.encoding import ENCODING
from bovw_studio.audit.detectors.fill import Edges
from bovw_studio.audit.detectors.frame import FRAME
from bovw_studio.audit.detectors.greyscale import GREYSCALE
from bovw_studio.audit.detectors.rotation import ROTATION
from bovw_studio.audit.detectors.size import SIZE
from bovw_studio.audit.detectors.vignette import VIGNETTE

WORKING_SIDE = 320
"""Detectors see images no larger than this, and their distances are pixels at this scale."""

MIN_SIDE = 32
"""Nothing smaller has room for both a picture and a mark, and a digit's margin is no frame."""

BORDER_DETECTORS = (VIGNETTE, ROTATION, FRAME)
"""The most particular first: a short arc passes for a wedge, and a slim wedge for a frame."""

GAUGES = (GREYSCALE, SIZE, ENCODING, BRIGHTNESS, BLUR)


def find_border(image: Image) -> Border | None:
    """The flat colour that surrounds the picture, if its shape is that of an artifact."""
    if min(image.shape[:2]) < MIN_SIDE:
        return None
    edges = Edges.of(image)
    for detector in BORDER_DETECTORS:
        if found := detector.find(edges):
            return Border(detector.kind, found.mask, found.colour)
    return None
