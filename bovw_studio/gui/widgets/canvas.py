"""pyqtgraph, set up once for all the live plots."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QGraphicsScene

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True, background=None)


def new_canvas() -> Any:
    """An empty, transparent widget for plots. They must switch off pyqtgraph's own menus."""
    canvas = pg.GraphicsLayoutWidget()
    canvas.setStyleSheet("QGraphicsView { background: transparent; }")
    # Qt's index of items goes stale as pyqtgraph's resize, and then points at deleted ones.
    canvas.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
    canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    canvas.setMinimumSize(120, 90)
    canvas.ci.setContentsMargins(0, 0, 0, 0)
    return canvas


def new_plot(canvas: Any) -> Any:
    plot = canvas.addPlot(enableMenu=False)
    # pyqtgraph builds its menu even so, and with no parent it would outlive the window.
    plot.ctrlMenu.setParent(canvas, plot.ctrlMenu.windowFlags())
    plot.hideButtons()
    plot.disableAutoRange()
    for side in ("left", "bottom"):
        # Only before it has a label: on a labelled axis, this very call rescales 0.5 to 500.
        plot.getAxis(side).enableAutoSIPrefix(False)
    return plot


def colour_of(role: QPalette.ColorRole, alpha: int = 255) -> QColor:
    colour = QApplication.palette().color(role)
    colour.setAlpha(alpha)
    return colour


def ink() -> QColor:
    return colour_of(QPalette.ColorRole.Text)


def style_axis(axis: Any, text: str) -> None:
    axis.setPen(colour_of(QPalette.ColorRole.Mid))
    axis.setTextPen(ink())
    axis.setLabel(text or None, color=colour_of(QPalette.ColorRole.PlaceholderText).name())
