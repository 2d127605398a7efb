"""A live confusion matrix. With many categories, zooming in brings out their names and counts."""

from itertools import product
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QToolTip

from bovw_studio.arrays import Doubles
from bovw_studio.evaluation.confusion import Confusion
from bovw_studio.explain.painting import colours_of
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.plot_area import PlotArea, ink, style_axis
from bovw_studio.report.figures.content import ConfusionMatrix

_ROOM_FOR_A_NAME = 13
_ROOM_FOR_A_COUNT = 22
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_WIDEST_NAME = 76
_ROOM_FOR_A_LABEL = 26


def _depths(confusion: Confusion) -> Doubles:
    """How dark each cell is. The square root lets a few mistakes show beside a strong diagonal."""
    strengths = np.sqrt(confusion.shares)
    return 1 - strengths if ink().lightnessF() > 0.5 else strengths


class _UprightAxis(pg.AxisItem):  # type: ignore[misc]
    """An axis that can write its names from the bottom up, which pyqtgraph cannot."""

    upright = False

    def drawPicture(self, painter: QPainter, axis: Any, ticks: Any, texts: Any) -> None:
        super().drawPicture(painter, axis, ticks, [] if self.upright else texts)
        painter.setClipping(False)
        painter.rotate(-90)
        for box, _, text in texts if self.upright else []:
            place = QRectF(-box.top() - 200, box.center().x() - 10, 200, 20)
            painter.drawText(place, _RIGHT, text)

    def generateDrawSpecs(self, painter: QPainter) -> Any:
        # pyqtgraph drops the names that would not fit lying down, so it is shown only their places.
        specs = super().generateDrawSpecs(painter)
        if specs is None:
            return None
        scale = self.geometry().width() / (self.range[1] - self.range[0])
        texts = []
        for at, name in self._tickLevels[0]:
            box = QRectF((at - self.range[0]) * scale - _WIDEST_NAME / 2, 4, _WIDEST_NAME, 18)
            texts.append((box, Qt.AlignmentFlag.AlignCenter, name))
        return specs[0], specs[1], texts


class _Counts(pg.GraphicsObject):  # type: ignore[misc]
    """Paints the numbers in the cells. A text item for each would take a second to make."""

    def __init__(self) -> None:
        super().__init__()
        self._cells: list[tuple[QRectF, str, QColor]] = []
        self._bounds = QRectF()

    def write(self, confusion: Confusion, rows: range, columns: range) -> None:
        counts, depths = confusion.counts, _depths(confusion)
        self.prepareGeometryChange()
        self._bounds = QRectF(0, 0, len(counts), len(counts))
        self._cells = []
        for row, column in product(rows, columns):
            if count := counts[row, column]:
                colour = QColor("white" if depths[row, column] > 0.5 else "black")
                self._cells.append((QRectF(column, row, 1, 1), str(count), colour))
        self.update()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        to_pixels = painter.transform()
        painter.resetTransform()
        for cell, text, colour in self._cells:
            painter.setPen(colour)
            painter.drawText(to_pixels.mapRect(cell), _CENTRED, text)


class MatrixView(Card):
    """A card that draws a confusion matrix, and lets the user pick its cells."""

    picked = Signal(int, int)
    """The true and the predicted category of the cell that was clicked."""

    def __init__(self, studio: Studio) -> None:
        self.canvas = PlotArea()
        super().__init__(studio, self.canvas)
        self._names, self._widest = list[str](), 0
        self._cell = 0, 0
        """The one that the keyboard is on."""
        studio.tasks.soon(self._make_plot)

    def _make_plot(self) -> None:
        self._plot = self.canvas.add_plot()
        self._plot.setAxisItems({"bottom": _UprightAxis("bottom")})
        self._plot.getAxis("bottom").setTicks([[]])
        self._plot.invertY(True)
        self._image = pg.ImageItem(levels=(0, 255))
        self._plot.addItem(self._image)
        self._counts = _Counts()
        self._plot.addItem(self._counts)
        self.canvas.stepped.connect(self._step)
        self.canvas.entered.connect(lambda: self._pick(self._cell))
        self._plot.vb.sigRangeChanged.connect(self._label_visible)
        self._plot.vb.sigResized.connect(self._label_visible)
        self.canvas.scene().sigMouseMoved.connect(self._hover)
        self.canvas.scene().sigMouseClicked.connect(self._click)

    def show_matrix(self, matrix: ConfusionMatrix) -> None:
        # The names come first: a new caption resizes the plot, which then asks for them.
        metrics, cut = self.fontMetrics(), Qt.TextElideMode.ElideRight
        self._names = [metrics.elidedText(name, cut, _WIDEST_NAME) for name in matrix.categories]
        self._widest = max(map(metrics.horizontalAdvance, self._names))
        zooming = " Scroll to zoom in." if len(matrix.categories) > 20 else ""
        self.set_content(matrix, f"Click a cell for its images.{zooming}")
        self.canvas.setAccessibleName(matrix.title)
        self.studio.tasks.soon(self.redraw)

    def redraw(self) -> None:
        matrix = self.content
        assert isinstance(matrix, ConfusionMatrix)
        count = len(matrix.categories)
        empty = matrix.confusion.counts == 0
        colours = np.dstack([colours_of(_depths(matrix.confusion), "importance"), 255 * ~empty])
        self._image.setImage(colours.astype(np.uint8), autoLevels=False)
        style_axis(self._plot.getAxis("left"), "True category")
        style_axis(self._plot.getAxis("bottom"), "Predicted")
        self._plot.getAxis("left").setWidth(self._widest + _ROOM_FOR_A_LABEL)
        self._plot.getAxis("left").setStyle(hideOverlappingLabels=False)
        self._plot.setLimits(xMin=0, xMax=count, yMin=0, yMax=count, minXRange=2, minYRange=2)
        self._plot.setRange(xRange=(0, count), yRange=(0, count), padding=0)
        self._label_visible()
        self.canvas.take_keys(True)  # Only now are there cells to step through.

    def position_of(self, true: int, predicted: int) -> QPoint:
        centre = self._plot.vb.mapViewToScene(QPointF(predicted + 0.5, true + 0.5))
        return self.canvas.mapFromScene(centre)

    def _label_visible(self) -> None:
        matrix, box = self.content, self._plot.vb.sceneBoundingRect()
        if not isinstance(matrix, ConfusionMatrix):
            return
        bottom = self._plot.getAxis("bottom")
        bottom.upright = self._widest + 4 > box.width() / np.ptp(self._plot.viewRange()[0])
        height = self._widest if bottom.upright else self.fontMetrics().height()
        bottom.setHeight(height + _ROOM_FOR_A_LABEL)
        spans, cell = [], np.inf
        sides = zip(("bottom", "left"), self._plot.viewRange(), box.size().toTuple(), strict=True)
        for side, (low, high), pixels in sides:
            size = max(pixels, 1) / (high - low)
            span = range(max(0, round(low)), min(round(high), len(matrix.categories)))
            named = span[:: int(np.ceil(_ROOM_FOR_A_NAME / size))]
            ticks = [(at + 0.5, self._names[at]) for at in named]
            self._plot.getAxis(side).setTicks([ticks])
            spans.append(span)
            cell = min(cell, size)
        columns, rows = spans if cell >= _ROOM_FOR_A_COUNT else [range(0)] * 2
        self._counts.write(matrix.confusion, rows, columns)

    def _cell_at(self, position: QPointF) -> tuple[int, int] | None:
        if not isinstance(self.content, ConfusionMatrix):
            return None
        if not self._plot.vb.sceneBoundingRect().contains(position):
            return None
        place, last = self._plot.vb.mapSceneToView(position), len(self.content.categories) - 1
        return min(int(place.y()), last), min(int(place.x()), last)

    def _about(self, cell: tuple[int, int]) -> str:
        assert isinstance(self.content, ConfusionMatrix)
        counts = self.content.confusion.counts
        share = f"{counts[cell]:,} of {counts[cell[0]].sum():,}"
        return f"{self.content.name_cell(*cell)}\n{share}"

    def _hover(self, position: QPointF) -> None:
        cell = self._cell_at(position)
        self.canvas.explain(self.canvas.mapFromScene(position), self._about(cell) if cell else "")

    def _step(self, down: int, across: int) -> None:
        """Move the keyboard's ring, keeping it among the cells in sight."""
        lows, highs = np.rint(self._plot.viewRange()[::-1]).astype(int).T
        row, column = np.clip(np.add(self._cell, (down, across)), lows, highs - 1).tolist()
        self._cell = row, column
        self.canvas.ring(self.position_of(row, column))
        self.canvas.explain(self.position_of(row, column), self._about(self._cell))

    def _click(self, event: Any) -> None:
        cell = self._cell_at(event.scenePos())
        if cell and event.button() == Qt.MouseButton.LeftButton:
            self._pick(cell)

    def _pick(self, cell: tuple[int, int]) -> None:
        QToolTip.hideText()
        self.picked.emit(*cell)
