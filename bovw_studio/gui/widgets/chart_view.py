"""A live chart. Hover or use the arrow keys for a point's name, and click or Enter to open it."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLabel, QToolTip, QWidget

from bovw_studio.arrays import Doubles
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import column, holder
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.plot_area import PlotArea, ink, quiet_ink, style_axis
from bovw_studio.report.figures.content import Chart, Series
from bovw_studio.report.figures.placing import place_labels

_MARKERS = {
    "o": ("o", "●"),
    "s": ("s", "■"),
    "^": ("t1", "▲"),
    "v": ("t", "▼"),
    "D": ("d", "◆"),
    "P": ("+", "✚"),
    "X": ("x", "✖"),
    "p": ("p", "⬟"),
    "*": ("star", "★"),
}
"""Each marker's name in pyqtgraph, and its character in the legend."""
_REACH = 12
_BAR = 0.62
_TICK_GAP = 8


class ChartView(Card):
    """A card that draws a `Chart` with pyqtgraph, and lets the user pick its points."""

    picked = Signal(str, str)
    """The name of the point that was clicked, and the label of its series."""

    def __init__(self, studio: Studio, *tools: QWidget) -> None:
        self.canvas, self._legend = PlotArea(), QLabel(wordWrap=True)
        self._legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        body = holder(column(self._legend, self.canvas, grow=self.canvas))
        super().__init__(studio, body, *tools)
        self._notes: list[tuple[Any, Any, Doubles]] = []
        self._stops: list[tuple[Series, int]] = []
        self._stop = 0
        studio.tasks.soon(self._make_plot)

    def _make_plot(self) -> None:
        self._plot = self.canvas.add_plot()
        self._plot.setMouseEnabled(False, False)
        self._plot.setOpacity(0)  # A hidden plot would not be laid out.
        self._plot.vb.sigResized.connect(self._place_ticks)
        self._plot.vb.sigResized.connect(lambda: self.tasks.soon(self._place_notes))
        self.canvas.stepped.connect(self._step)
        self.canvas.entered.connect(self._enter)
        self.canvas.scene().sigMouseMoved.connect(self._hover)
        self.canvas.scene().sigMouseClicked.connect(self._click)

    def show_chart(self, chart: Chart | None) -> None:
        self.set_content(chart, chart.caption if chart else "")
        self._notes, self._stops, self._stop = [], _in_reading_order(self._series()), 0
        self.canvas.take_keys(bool(self._stops))
        self.canvas.setAccessibleName(chart.title if chart else "")
        self.tasks.soon(self.redraw)

    def redraw(self) -> None:
        chart, self._notes = self.content, []
        self._plot.clear()
        self._plot.setOpacity(chart is not None)
        self._legend.hide()
        if not isinstance(chart, Chart):
            return
        for side, axis in (("bottom", chart.x), ("left", chart.y)):
            drawn = self._plot.getAxis(side)
            style_axis(drawn, axis.label)
            drawn.setZValue(-1_000)  # Its grid lines belong behind the data.
            drawn.setStyle(maxTickLevel=0, hideOverlappingLabels=False)
        self._plot.getAxis("left").setTicks([list(chart.y.ticks)] if chart.y.ticks else None)
        widths = [self.fontMetrics().horizontalAdvance(text) for _, text in chart.y.ticks]
        self._plot.getAxis("left").setWidth(None if chart.y.label else max(widths, default=0) + 12)
        self._plot.showGrid(x=True, y=bool(chart.y.label), alpha=0.5)
        self._plot.setRange(xRange=self._x(chart.x.limits), yRange=chart.y.limits, padding=0)
        for series in chart.series:
            self._draw(series)
        for note in chart.notes:
            text = pg.TextItem(note.text, ink(), anchor=(-0.05, 0.5) if note.beside else (0.5, 0.5))
            text.textItem.document().setDocumentMargin(1)
            text.setPos(self._x(note.x), note.y)
            self._plot.addItem(text)
            if not note.beside:
                line = self._line(pen=self.canvas.pen(quiet_ink()))
                self._notes.append((text, line, np.array([self._x(note.x), note.y])))
        self._place_ticks()
        self.tasks.soon(self._place_notes)
        entries = [_legend_entry(series) for series in chart.series if series.label]
        self._legend.setText(" &nbsp; ".join(entries))
        self._legend.setVisible(bool(entries))

    def _position(self, series: Series, at: int) -> QPoint:
        return self.canvas.mapFromScene(QPointF(*self._pixels(series)[at]))

    def _x(self, x: Any) -> Any:
        return np.log10(x) if isinstance(self.content, Chart) and self.content.x.log else x

    def _series(self) -> list[Series]:
        return list(self.content.series) if isinstance(self.content, Chart) else []

    def _draw(self, series: Series) -> None:
        x, y, colour = self._x(series.x), series.y, QColor(series.colour)
        add, pen = self._plot.addItem, self.canvas.pen
        if series.line == "bar":
            add(pg.BarGraphItem(x0=0, y=y, width=x, height=_BAR, brush=colour, pen=colour))
        elif series.line:
            self._line(x, y, pen=pen(colour, 1.8, dashed=series.line == "dashed"))
        if series.intervals is not None and series.line == "bar":
            ends = series.intervals.ravel(), np.repeat(y, 2)
            self._line(*ends, connect="pairs", pen=pen(ink(), 1.5))
        elif series.intervals is not None:
            self._line(np.repeat(x, 2), series.intervals.ravel(), connect="pairs", pen=pen(colour))
        if series.ring:
            add(pg.ScatterPlotItem(x, y, size=16, brush=None, pen=pen(colour, 1.5)))
        elif series.marker:
            colour.setAlpha(215)
            symbol, size = _MARKERS[series.marker][0], 8 if series.marker in "os" else 11
            add(pg.ScatterPlotItem(x, y, symbol=symbol, size=size, brush=colour, pen=None))

    def _line(self, *points: Doubles, **look: Any) -> Any:
        line = pg.PlotCurveItem(*points, **look)
        self._plot.addItem(line)
        return line

    def _to_pixels(self, points: Doubles) -> Doubles:
        """Convert the plot's coordinates to the scene's."""
        box, (lows, highs) = self._plot.vb.sceneBoundingRect(), np.array(self._plot.viewRange()).T
        shares = (points - lows) / (highs - lows)
        return np.array([box.left(), box.bottom()]) + shares * (box.width(), -box.height())

    def _pixels(self, series: Series) -> Doubles:
        return self._to_pixels(np.column_stack([self._x(series.x), series.y]))

    def _place_ticks(self) -> None:
        """Along the bottom, only every second or third is named where all would not fit."""
        if not isinstance(self.content, Chart):
            return
        axis, ticks = self.content.x, []
        per_unit = self._plot.vb.width() / np.ptp(self._x(np.array(axis.limits)))
        free_from = -np.inf
        for at, text in axis.ticks:
            centre, half = self._x(at) * per_unit, self.fontMetrics().horizontalAdvance(text) / 2
            fits = centre - half >= free_from
            ticks.append((self._x(at), text if fits else ""))
            if fits:
                free_from = centre + half + _TICK_GAP
        self._plot.getAxis("bottom").setTicks([ticks] if ticks else None)

    def _place_notes(self) -> None:
        box = self._plot.vb.sceneBoundingRect()
        if not self._notes or min(box.width(), box.height()) < _REACH:
            return
        corner, area = np.array([box.left(), box.top()]), np.array([box.width(), box.height()])
        texts, _, places = zip(*self._notes, strict=True)
        anchors = self._to_pixels(np.array(places)) - corner
        sizes = np.array([text.textItem.boundingRect().size().toTuple() for text in texts])
        points = np.vstack([self._pixels(each) for each in self._series() if each.marker]) - corner
        per_pixel = np.ptp(self._plot.viewRange(), axis=1) / area * (1, -1)
        offsets = place_labels(anchors, sizes, points, area) - anchors
        for (text, line, anchor), offset, size in zip(self._notes, offsets, sizes, strict=True):
            text.setPos(*(anchor + offset * per_pixel))
            inside_label = 1 / np.max(np.abs(offset) / (size / 2))
            line.setData(*np.array([anchor, anchor + offset * (1 - inside_label) * per_pixel]).T)

    def _point_at(self, position: QPointF) -> tuple[Series, int] | None:
        pointer, nearest, found = np.array([position.x(), position.y()]), _REACH, None
        place = self._plot.vb.mapSceneToView(position)
        for series in (series for series in self._series() if series.tips):
            gaps = np.hypot(*(self._pixels(series) - pointer).T)
            if series.line == "bar":
                gaps[(np.abs(series.y - place.y()) < _BAR / 2) & (place.x() < series.x)] = 0
            if gaps.min() < nearest:
                nearest, found = gaps.min(), (series, int(gaps.argmin()))
        # A label stands for its point.
        for text, _, anchor in self._notes:
            if not found and text.sceneBoundingRect().contains(position):
                point = QPointF(*self._to_pixels(anchor))
                return None if text.sceneBoundingRect().contains(point) else self._point_at(point)
        return found

    def _hover(self, position: QPointF) -> None:
        series, at = self._point_at(position) or (None, 0)
        hand, arrow = Qt.CursorShape.PointingHandCursor, Qt.CursorShape.ArrowCursor
        self.canvas.setCursor(hand if series and series.names else arrow)
        self.canvas.explain(self.canvas.mapFromScene(position), series.tips[at] if series else "")

    def _step(self, down: int, across: int) -> None:
        if self._stops:
            self._stop = (self._stop + down + across) % len(self._stops)
            series, at = self._stops[self._stop]
            self.canvas.ring(self._position(series, at))
            self.canvas.explain(self._position(series, at), series.tips[at])

    def _enter(self) -> None:
        if self._stops:
            self._pick(*self._stops[self._stop])

    def _click(self, event: Any) -> None:
        found = self._point_at(event.scenePos())
        if found and event.button() == Qt.MouseButton.LeftButton:
            self._pick(*found)

    def _pick(self, series: Series, at: int) -> None:
        if series.names:
            QToolTip.hideText()
            self.picked.emit(series.names[at], series.label)


def _in_reading_order(all_series: list[Series]) -> list[tuple[Series, int]]:
    """Return the points that have a tooltip: bars from the top, and others from the left."""

    def place(point: tuple[Series, int]) -> tuple[float, float]:
        series, at = point
        return 0 if series.line == "bar" else series.x[at], -series.y[at]

    points = [(series, at) for series in all_series for at in range(len(series.tips))]
    return sorted(points, key=place)


def _legend_entry(series: Series) -> str:
    line = "╍" if series.line == "dashed" else "━"
    sign = "◯" if series.ring else _MARKERS[series.marker][1] if series.marker else line
    text = html.escape(series.label).replace(" ", "&nbsp;")
    return f"<span style='color:{series.colour}'>{sign}</span>&nbsp;{text}"
