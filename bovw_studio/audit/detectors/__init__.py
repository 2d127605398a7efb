"""One file per kind of finding. To add a kind, list its detector here."""

from bovw_studio.audit.detectors.blur import BLUR
from bovw_studio.audit.detectors.borders import BORDER_DETECTORS
from bovw_studio.audit.detectors.brightness import BRIGHTNESS
from bovw_studio.audit.detectors.detector import RegionDetector, TraitDetector
from bovw_studio.audit.detectors.encoding import ENCODING
from bovw_studio.audit.detectors.greyscale import GREYSCALE
from bovw_studio.audit.detectors.overlay import OVERLAY
from bovw_studio.audit.detectors.size import SIZE

_IN_ORDER: tuple[RegionDetector | TraitDetector, ...] = (
    *reversed(BORDER_DETECTORS),
    OVERLAY,
    GREYSCALE,
    SIZE,
    ENCODING,
    BRIGHTNESS,
    BLUR,
)

DETECTORS = {detector.kind: detector for detector in _IN_ORDER}
REGION_DETECTORS = {each.kind: each for each in _IN_ORDER if isinstance(each, RegionDetector)}
TRAIT_DETECTORS = {each.kind: each for each in _IN_ORDER if isinstance(each, TraitDetector)}
