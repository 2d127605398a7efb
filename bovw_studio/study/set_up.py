"""How one of the user's own models was set up, and how the alternatives did."""

from dataclasses import dataclass
from typing import Literal

from bovw_studio.wording import listed

Origin = Literal["onnx", "table", "function"]


@dataclass(frozen=True)
class Overrules:
    """What the user has said of a model. What is left out comes from its files, or by accuracy."""

    labels: tuple[str, ...] = ()
    keep_order: bool = False
    scale: str | None = None
    channels: str | None = None
    fit: str | None = None
    side: int | None = None
    encoding: str = "utf-8"
    """Of its tables."""
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()
    """Both are for red, green and blue on the scale of 0 to 1, or one number for all three."""
    output: str = ""
    """The name of a graph's output, or the heading of a table's column."""


@dataclass(frozen=True)
class Alternative:
    """One set-up that was tried for a model, and how it did on training images."""

    choices: dict[str, str]
    accuracy: float
    images: int
    """Of the training images. One that is clearly behind is dropped after a few."""


@dataclass(frozen=True)
class BetterOrder:
    """An order of the labels under which the model does clearly better than under the stated one."""

    meanings: dict[str, str]
    """The category that each misplaced label's output seems to stand for."""
    stated_accuracy: float
    accuracy: float

    @property
    def sentence(self) -> str:
        pairs = listed([f"“{label}” as {name}" for label, name in self.meanings.items()], 4)
        return (
            f"Its labels seem to be out of order. As stated, it is right {self.stated_accuracy:.0%} "
            f"of the time on a sample of training images. Reading {pairs} would give {self.accuracy:.0%}."
        )


@dataclass(frozen=True, kw_only=True)
class SetUp:
    """How an added model is fed, what its outputs mean, and how that was decided."""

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
    better_order: BetterOrder | None = None
    all_are_tests: bool = False
    """Whether the dataset or the call says that every image is held out."""

    @property
    def is_held_out(self) -> bool:
        return bool(self.split or self.all_are_tests)

    @property
    def provenance(self) -> str:
        """Say whether the model is known not to have seen the images that it was scored on."""
        if self.is_held_out:
            how = (
                "They were given as held out, so"
                if self.all_are_tests
                else "By the split that you gave,"
            )
            return f"{how} it never saw them."
        return "It is not known whether it was trained on them."

    @property
    def caveat(self) -> str:
        if self.is_held_out:
            return "By what you gave, it never saw this study's test images."
        return (
            "Its figures are honest only if it never saw this study's test images. "
            "If it was trained on this dataset, give its split."
        )
