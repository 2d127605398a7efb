"""pyqtgraph, set up once for all the live plots."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QApplication, QGraphicsScene, QToolTip

from bovw_studio.gui.ui import tip

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True, background=None)

_STEPS = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}
_RING = 9


class PlotArea(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    """A transparent widget for plots. Its owner may let the arrow keys move a ring over it."""

    stepped = Signal(int, int)
    """Down and across. Both are 0 when the keyboard arrives."""
    entered = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._ring: QPoint | None = None
        self.setStyleSheet("QGraphicsView { background: transparent; }")
        # Qt's index of items goes stale as pyqtgraph's resize, and then points at deleted ones.
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.setMinimumSize(120, 90)
        self.ci.setContentsMargins(0, 5, 0, 0)  # For the upper half of the topmost label.
        self.take_keys(False)

    def add_plot(self) -> Any:
        plot = self.addPlot(enableMenu=False)
        # pyqtgraph builds its menu even so, and with no parent it would outlive the window.
        plot.ctrlMenu.setParent(self, plot.ctrlMenu.windowFlags())
        plot.hideButtons()
        plot.disableAutoRange()
        for side in ("left", "bottom"):
            # Only before it has a label: on a labelled axis, this very call rescales 0.5 to 500.
            plot.getAxis(side).enableAutoSIPrefix(False)
        return plot

    def pen(self, colour: QColor, width: float = 1.0, *, dashed: bool = False) -> QPen:
        """pyqtgraph counts device pixels, which would draw hairlines on a dense screen."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        return pg.mkPen(colour, width=width * self.devicePixelRatio(), style=style)

    def take_keys(self, wanted: bool) -> None:
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if wanted else Qt.FocusPolicy.NoFocus)

    def explain(self, place: QPoint, text: str) -> None:
        QToolTip.showText(self.mapToGlobal(place), tip(text), self)

    def ring(self, place: QPoint | None) -> None:
        self._ring = place
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _STEPS:
            self.stepped.emit(*_STEPS[key])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.entered.emit()
        else:
            event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.stepped.emit(0, 0)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.ring(None)

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        if self._ring is not None:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            # In two colours, so that it shows on any mark.
            for colour, width in ((QApplication.palette().base().color(), 4), (ink(), 2)):
                painter.setPen(QPen(colour, width))
                painter.drawEllipse(self.mapToScene(self._ring), _RING, _RING)


def ink() -> QColor:
    """Return the colour of text in the present look."""
    return QApplication.palette().text().color()


def quiet_ink() -> QColor:
    """Return the colour of secondary text in the present look."""
    return QApplication.palette().placeholderText().color()


def style_axis(axis: Any, text: str) -> None:
    """Label a pyqtgraph axis, and give it the colours of the present look."""
    axis.setPen(QApplication.palette().mid().color())
    axis.setTextPen(ink())
    axis.setLabel(text or None, color=quiet_ink().name())
