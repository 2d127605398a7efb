"""What a figure shows, free of any toolkit. The window and the exports both draw these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bovw_studio.arrays import Doubles, Image
from bovw_studio.evaluation.confusion import Confusion
from bovw_studio.explain.heatmaps import HeatMap
from bovw_studio.explain.painting import coloured, overlaid

NEUTRAL = "#8a8f98"
WARNING = "#e0218a"


@dataclass(frozen=True, eq=False)
class Series:
    """Points of one colour in a chart, drawn as markers, a line or bars."""

    label: str
    """Its name in the legend, which leaves out a series that has none."""
    x: Doubles
    y: Doubles
    colour: str
    marker: str | None = None
    line: Literal["solid", "dashed", "bar"] | None = None
    """A bar runs from the left edge to each point."""
    intervals: Doubles | None = None
    """(points, 2): along a bar, and otherwise in y."""
    names: Sequence[str] = ()
    """What each point stands for: a category, or a classifier's id."""
    tips: Sequence[str] = ()
    ring: bool = False
    """Draw rings round the points, to mark those of another series."""


@dataclass(frozen=True)
class Note:
    """A text that belongs to a point, in the chart's coordinates."""

    x: float
    y: float
    text: str
    beside: bool = False
    """Written just right of its point. Other notes find a free place, and point at it."""


@dataclass(frozen=True)
class Axis:
    """The label, range and ticks of one of a chart's axes."""

    label: str
    limits: tuple[float, float]
    ticks: Sequence[tuple[float, str]] = ()
    """Chosen by the toolkit where empty."""
    log: bool = False


@dataclass(frozen=True, eq=False)
class Chart:
    """A plot of several series on two axes."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    notes: Sequence[Note] = ()
    caption: str = ""


@dataclass(frozen=True, eq=False)
class ConfusionMatrix:
    """A confusion matrix to be drawn, with the names of its categories."""

    title: str
    categories: Sequence[str]
    confusion: Confusion

    def name_cell(self, true: int, predicted: int) -> str:
        taken = "named rightly" if true == predicted else f"taken for {self.categories[predicted]}"
        return f"{self.categories[true]} {taken}"


@dataclass(frozen=True, eq=False)
class Panels:
    """The paper's three panels: the image, its heat-map, and one over the other."""

    heat_map: HeatMap
    opacity: float
    others: Sequence[HeatMap] = ()
    """With one, the panels are the image and the two classifiers' maps over it."""

    @property
    def title(self) -> str:
        return ", beside ".join([self.heat_map.title, *(each.model for each in self.others)])

    @property
    def pictures(self) -> list[tuple[str, Image]]:
        first = self.heat_map
        heat = [("Heat-map", coloured(first)), ("Both", overlaid(first, self.opacity))]
        if self.others:
            maps = first, *self.others
            heat = [(f"{each.model}: {each.method}", overlaid(each, self.opacity)) for each in maps]
        return [("As the model sees it", first.image), *heat]


@dataclass(frozen=True, eq=False)
class Montage:
    """A grid of captioned pictures."""

    title: str
    pictures: Sequence[Image]
    captions: Sequence[str]
    columns: int
    rows: Sequence[int] = ()
    """Each picture's row in the dataset, where they show its images."""


Drawing = Chart | ConfusionMatrix | Panels | Montage


def shortened(name: str, most: int = 28) -> str:
    """Cut a user's name to at most this many characters, with an ellipsis."""
    return name if len(name) <= most else f"{name[: most - 1]}…"
