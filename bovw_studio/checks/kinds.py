"""Every kind of finding: the detectors', and those that come from the user or from a model."""

from bovw_studio.checks.artifacts import DETECTORS
from bovw_studio.checks.artifacts.detector import Detector

MARK = Detector(
    kind="mark",
    title="Mark",
    treatment="the mark hidden",
    repair="Paints over the mark, and over like places in every other category.",
)
BACKDROP = Detector(
    kind="backdrop",
    title="Backdrop",
    treatment="another category's backdrop behind them",
    repair="Keeps only the subject of every image, and gives more weight to the exceptions.",
)
ATTRIBUTE = Detector(
    kind="attribute",
    title="Attribute",
    treatment="the attribute the same on both sides",
    repair="Gives more weight to the exceptions in training. No image changes.",
)
KINDS: dict[str, Detector] = DETECTORS | {each.kind: each for each in (MARK, BACKDROP, ATTRIBUTE)}
