"""Drawing charts, matrices and pictures with matplotlib."""

import textwrap
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from bovw_studio.arrays import Doubles, Image
from bovw_studio.explain.painting import LEGENDS, colour_ramp
from bovw_studio.report.figures import content
from bovw_studio.report.figures.placing import place_labels

WIDTH = 6.8
"""Inches: a page's width of text, so that type is printed at its own size."""

_INK = "#222222"
_MOST_NAMES = 150
_LONG_LABEL = 20
_RING_CLEARANCE = 6
_THIN_MARKERS = ("*", "P", "X")


def draw(drawing: content.Drawing) -> Figure:
    """Build a matplotlib figure as wide as a page of text, without using pyplot."""
    figure = Figure(layout="constrained")
    figure.suptitle(textwrap.fill(drawing.title, 75), fontweight="bold", fontsize=10.5)
    match drawing:
        case content.Chart():
            _draw_chart(figure, drawing)
        case content.ConfusionMatrix():
            _draw_matrix(figure, drawing)
        case content.Panels():
            _draw_panels(figure, drawing)
        case content.Montage():
            _draw_montage(figure, drawing)
    return figure


def _draw_chart(figure: Figure, chart: content.Chart) -> None:
    figure.set_size_inches(WIDTH, 4.4)
    axes = figure.add_subplot()
    for series in chart.series:
        _draw_series(axes, series)
    axes.set(xscale="log" if chart.x.log else "linear", xlim=chart.x.limits, ylim=chart.y.limits)
    _label(axes.xaxis, chart.x)
    _label(axes.yaxis, chart.y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8e8e8", linewidth=0.6, axis="both" if chart.y.label else "x")
    axes.set_axisbelow(True)
    if longest := max((len(series.label) for series in chart.series), default=0):
        columns = 3 if longest > _LONG_LABEL else 4
        axes.legend(
            loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns, frameon=False, fontsize=7.5
        )
    if chart.caption:
        figure.supxlabel(textwrap.fill(chart.caption, 115), fontsize=7.5, color="#555555")
    _draw_notes(figure, axes, chart)


def _draw_series(axes: Axes, series: content.Series) -> None:
    x, y, colour, label = series.x, series.y, series.colour, series.label or None
    if series.line == "bar":
        axes.barh(y, x, height=0.62, color=colour)
        if series.intervals is not None:
            axes.hlines(y, *series.intervals.T, color=_INK, linewidth=1.2)
    elif series.ring:
        axes.scatter(x, y, s=110, facecolors="none", edgecolors=colour, linewidths=1.1, label=label)
    else:
        style, size = series.line or "none", 8 if series.marker in _THIN_MARKERS else 5.5
        axes.plot(
            x, y, c=colour, ls=style, marker=series.marker, ms=size, mew=0, alpha=0.9, label=label
        )
        if series.intervals is not None:
            axes.vlines(x, *series.intervals.T, color=colour, linewidth=0.8, alpha=0.6)


def _label(drawn: DrawnAxis, axis: content.Axis) -> None:
    drawn.set_label_text(axis.label)
    drawn.set_minor_locator(NullLocator())
    low, high = axis.limits
    if ticks := [(value, text) for value, text in axis.ticks if low <= value <= high]:
        drawn.set_ticks([value for value, _ in ticks], [text for _, text in ticks])


def _draw_notes(figure: Figure, axes: Axes, chart: content.Chart) -> None:
    for note in (note for note in chart.notes if note.beside):
        axes.annotate(note.text, (note.x, note.y), (5, 0), textcoords="offset points", va="center")
    notes = [note for note in chart.notes if not note.beside]
    if not notes:
        return
    texts = [axes.text(note.x, note.y, note.text, fontsize=8, in_layout=False) for note in notes]
    figure.draw_without_rendering()
    box, to_pixels = axes.get_window_extent(), axes.transData.transform
    points = np.vstack([_taken(each, to_pixels) for each in chart.series if each.marker])
    anchors = to_pixels([(note.x, note.y) for note in notes]) - box.p0
    sizes = np.array([text.get_window_extent().size for text in texts])
    sizes[:, 0] += _RING_CLEARANCE
    centres = place_labels(anchors, sizes, points - box.p0, np.array(box.size))
    for text, note, centre in zip(texts, notes, centres, strict=True):
        text.remove()
        axes.annotate(
            note.text,
            (note.x, note.y),
            tuple(centre / box.size),
            textcoords="axes fraction",
            ha="center",
            va="center",
            fontsize=8,
            arrowprops={"arrowstyle": "-", "color": "#777777", "linewidth": 0.6, "shrinkA": 0},
        )


def _taken(series: content.Series, to_pixels: Callable[[Doubles], Doubles]) -> Doubles:
    """Places that a label should not cover: the series' points, and the line between them."""
    points = to_pixels(np.column_stack([series.x, series.y]))
    if series.line and len(points) > 1:
        return np.linspace(points[:-1], points[1:], 12).reshape(-1, 2)
    return points


def _draw_matrix(figure: Figure, matrix: content.ConfusionMatrix) -> None:
    count, shares = len(matrix.categories), matrix.confusion.shares
    side = float(np.clip(0.11 * count + 2, WIDTH - 1, 16))
    figure.set_size_inches(side + 1, side)
    axes = figure.add_subplot()
    colours = ListedColormap(colour_ramp("importance") / 255)
    edges = np.arange(count + 1) - 0.5
    # The square root lets a few mistakes show beside a strong diagonal.
    mesh = axes.pcolormesh(edges, edges, shares, cmap=colours, norm=PowerNorm(0.5, 0, 1))
    mesh.set_rasterized(count > _MOST_NAMES)
    axes.set(aspect=1, ylim=(count - 0.5, -0.5), xlabel="Predicted", ylabel="True category")
    if count <= _MOST_NAMES:
        names, size = (
            [content.shortened(name) for name in matrix.categories],
            6 if count > 25 else 8,
        )
        turn = 90 if max(map(len, names)) > 3 else 0
        axes.set_xticks(range(count), names, rotation=turn, fontsize=size)
        axes.set_yticks(range(count), names, fontsize=size)
    if count <= 15:
        for (row, column), number in np.ndenumerate(matrix.confusion.counts):
            ink = "white" if shares[row, column] > 0.25 else _INK
            axes.text(column, row, str(number or ""), ha="center", va="center", c=ink, fontsize=8)
    figure.colorbar(mesh, shrink=0.5, label="Share of the true category")


def _draw_panels(figure: Figure, panels: content.Panels) -> None:
    heat_map = panels.heat_map
    rows, columns = heat_map.heat.shape
    figure.set_size_inches(WIDTH, float(np.clip(WIDTH / 3 * rows / columns, 0.6, 4)) + 1.05)
    grid = [figure.add_subplot(1, 3, at + 1) for at in range(3)]
    for axes, (title, picture) in zip(grid, panels.pictures, strict=True):
        _show(axes, picture, title)
    methods = [each.method for each in (heat_map, *panels.others)]
    places = [grid] if len({*methods}) == 1 else [[each] for each in grid[1:]]
    for method, place in zip(methods, places, strict=False):
        lowest = -1 if method == "evidence" else 0
        colours = ScalarMappable(Normalize(lowest, 1), ListedColormap(colour_ramp(method) / 255))
        bar = figure.colorbar(colours, ax=place, location="bottom", shrink=0.4, aspect=35)
        bar.set_ticks([lowest, 1], labels=LEGENDS[method])


def _draw_montage(figure: Figure, montage: content.Montage) -> None:
    columns = min(montage.columns, max(5, len(montage.pictures)))
    rows = -(-len(montage.pictures) // columns)
    figure.set_layout_engine("none")
    cell, heading = WIDTH / columns, 0.4
    height = rows * (cell + 0.15) + heading
    figure.set_size_inches(WIDTH, height)
    figure.texts[0].set_y(1 - 0.1 / height)
    for at, (picture, caption) in enumerate(zip(montage.pictures, montage.captions, strict=True)):
        row, column = divmod(at, columns)
        bottom = 1 - (heading + (row + 1) * (cell + 0.15)) / height
        corner = (column + 0.04) / columns, bottom + 0.04 * cell / height
        axes = figure.add_axes((*corner, 0.92 / columns, 0.92 * cell / height), anchor="N")
        _show(axes, picture, content.shortened(caption, 125 // columns), size=6.5)


def _show(axes: Axes, picture: Image, title: str, size: float = 9) -> None:
    axes.imshow(picture, interpolation="none")
    axes.set(xticks=[], yticks=[])
    axes.set_title(title, fontsize=size, pad=3)
    axes.spines[:].set_color("#cccccc")
