"""How one of the user's own models was set up, and how the alternatives did."""

from dataclasses import dataclass
from typing import Literal

Origin = Literal["onnx", "table", "function"]


@dataclass(frozen=True)
class Overrules:
    """What the user has said of a model. Whatever is left out is chosen by accuracy."""

    labels: tuple[str, ...] = ()
    keep_order: bool = False
    scale: str | None = None
    channels: str | None = None
    fit: str | None = None
    side: int | None = None
    encoding: str = "utf-8"
    """Of its tables."""


@dataclass(frozen=True)
class Alternative:
    choices: dict[str, str]
    accuracy: float
    images: int
    """Of the training images. One that is clearly behind is dropped after a few."""


@dataclass(frozen=True, kw_only=True)
class SetUp:
    origin: Origin
    source: str
    """The file's path, or the function's name."""
    overrules: Overrules
    choices: dict[str, str]
    labels: dict[str, tuple[str, ...]]
    """For each category that the model knows, the labels of its own that stand for it."""
    alternatives: tuple[Alternative, ...]
    """The chosen one first."""
    is_near_chance: bool
    split: str = ""
    """The file that says which images it was trained on, if the user gave one."""
    warnings: tuple[str, ...] = ()

    @property
    def caveat(self) -> str:
        if self.split:
            return "By the split that you gave, it never saw this study's test images."
        return (
            "Its figures are honest only if it never saw this study's test images. "
            "If it was trained on this dataset, give its split."
        )
