"""The artifacts that the survey looks for, one in each file. To add one, list its detector here."""

from bovw_studio.checks.artifacts.blur import BLUR
from bovw_studio.checks.artifacts.borders import BORDER_DETECTORS
from bovw_studio.checks.artifacts.brightness import BRIGHTNESS
from bovw_studio.checks.artifacts.detector import RegionDetector, TraitDetector
from bovw_studio.checks.artifacts.encoding import ENCODING
from bovw_studio.checks.artifacts.greyscale import GREYSCALE
from bovw_studio.checks.artifacts.overlay import OVERLAY
from bovw_studio.checks.artifacts.size import SIZE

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
