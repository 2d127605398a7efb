"""The map of the images, on which the user draws a lasso."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from PySide6 import QtGui
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from bovw_studio.arrays import Bools, Floats, Ints
from bovw_studio.gui.ui import tip

_MARGIN = 14
_REACH = 8
"""In pixels: a press that moves less is a click, and takes a dot that lies as near."""
_MANY = 12_000
"""Beyond so many dots, smooth round ones take too long to draw."""
_MOST_NAMES, _MOST_RINGED = 24, 400


class MapView(QWidget):
    """Draws a dot for each image. A drag is a lasso, the wheel zooms, and the right button pans."""

    lassoed = Signal(object)
    """The rows inside the lasso."""
    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The map of the images")
        self.setMinimumSize(200, 200)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.places: Floats = np.zeros((0, 2), np.float32)
        """In the unit square, or NaN for an image that has yet to be placed."""
        self.hint_of: Callable[[int], str] = str
        self.message = ""
        self._codes, self._chosen, self._first_new = np.arange(0), np.zeros(0, bool), 0
        self._colours: Sequence[QColor] = ()
        self._names: Sequence[str] = ()
        self._ringed = np.arange(0)
        self._centre, self._zoom = np.array([0.5, 0.5]), 1.0
        self._path: list[QPointF] = []
        self._dots: QImage | None = None

    def show_places(self, places: Floats) -> None:
        self.places = places
        self._redraw()

    def colour(
        self, codes: Ints, colours: Sequence[QColor], names: Sequence[str], first_new: int
    ) -> None:
        """Colour each row by its code, and write any `names` of the codes where their dots gather."""
        self._codes, self._colours, self._names, self._first_new = codes, colours, names, first_new
        self._redraw()

    def highlight(self, chosen: Bools) -> None:
        self._chosen = chosen
        self._redraw()

    def ring(self, rows: Ints) -> None:
        self._ringed = rows[:_MOST_RINGED]
        self.update()

    def reset_view(self) -> None:
        self._centre, self._zoom = np.array([0.5, 0.5]), 1.0
        self._redraw()

    def pixels(self) -> Floats:
        """Return where each image lies in the widget."""
        return (self.places - self._centre) * self._scale + self._middle

    def paintEvent(self, event: QtGui.QPaintEvent) -> None:
        self._dots = self._dots or self._drawn()
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._dots)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self.palette().text(), 1.5))
            rows = self._ringed[self._ringed < len(self.places)]
            for x, y in ((self.places[rows] - self._centre) * self._scale + self._middle).tolist():
                painter.drawEllipse(QPointF(x, y), 6, 6)
            shade = self.palette().highlight().color()
            painter.setPen(QPen(shade, 1.5))
            shade.setAlpha(40)
            painter.setBrush(shade)
            painter.drawPolygon(self._path)
            if not len(self.places):
                painter.setPen(self.palette().placeholderText().color())
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.message)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.PaletteChange):
            self._dots = None
        if isinstance(event, QtGui.QHelpEvent):
            row = self._row_at(QPointF(event.pos()))
            QToolTip.showText(
                event.globalPos(), "" if row is None else tip(self.hint_of(row)), self
            )
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._path = [event.position()]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._path.append(event.position())
            self.update()
        elif self._path:
            moved, self._path = event.position() - self._path[-1], [event.position()]
            self._centre = self._centre - np.array([moved.x(), moved.y()]) / self._scale
            self._redraw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        corners, self._path = np.array([(each.x(), each.y()) for each in self._path]), []
        self.update()
        if event.button() != Qt.MouseButton.LeftButton or not (len(corners) and self._is_ready):
            return
        if np.ptp(corners, axis=0).max() > _REACH:
            self.lassoed.emit(self._inside(corners))
        elif (row := self._row_at(event.position())) is not None:
            self.clicked.emit(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_view()

    def wheelEvent(self, event: QtGui.QWheelEvent) -> None:
        offset = np.array([event.position().x(), event.position().y()]) - self._middle
        under_pointer = self._centre + offset / self._scale
        self._zoom = float(np.clip(self._zoom * 1.25 ** (event.angleDelta().y() / 120), 1, 200))
        self._centre = under_pointer - offset / self._scale if self._zoom > 1 else np.full(2, 0.5)
        self._redraw()

    @property
    def _is_ready(self) -> bool:
        """The places and the colours come from different tasks, and one may be ahead."""
        return 0 < len(self.places) == len(self._codes) == len(self._chosen)

    @property
    def _scale(self) -> Floats:
        """The map is stretched to fill the view, since only its neighbourhoods mean anything."""
        return 2 * self._zoom * (self._middle - _MARGIN)

    @property
    def _middle(self) -> Floats:
        return np.array([self.width() / 2, self.height() / 2], np.float32)

    def _redraw(self) -> None:
        self._dots = None
        self.update()

    def _in_sight(self, pixels: Floats) -> Bools:
        x, y = pixels.T
        return (x >= 0) & (y >= 0) & (x < self.width()) & (y < self.height())

    def _inside(self, corners: Floats) -> Ints:
        area, pixels = np.zeros((self.height(), self.width()), np.uint8), self.pixels()
        cv2.fillPoly(area, [corners.astype(np.int32)], [1])
        rows = np.flatnonzero(self._in_sight(pixels))
        across, down = pixels[rows].astype(np.int64).T
        return rows[area[down, across] > 0]

    def _row_at(self, point: QPointF) -> int | None:
        if not self._is_ready:
            return None
        gaps = np.nan_to_num(np.hypot(*(self.pixels() - [point.x(), point.y()]).T), nan=np.inf)
        return int(gaps.argmin()) if gaps.min() <= _REACH else None

    def _drawn(self) -> QImage:
        ratio = self.devicePixelRatio()
        picture = QImage(self.size() * ratio, QImage.Format.Format_ARGB32_Premultiplied)
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        if self._is_ready:
            with QPainter(picture) as painter:
                self._draw_dots(painter)
        return picture

    def _draw_dots(self, painter: QPainter) -> None:
        pixels = self.pixels()
        shown = self._in_sight(pixels)
        is_many = shown.sum() > _MANY
        size = 1 if is_many else float(np.clip(130 / np.sqrt(1 + shown.sum()), 2.5, 8))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not is_many)

        def draw(rows: Ints, colour: QColor, width: float) -> None:
            cap = Qt.PenCapStyle.RoundCap if width > 1 else Qt.PenCapStyle.SquareCap
            painter.setPen(QPen(colour, width, c=cap))
            painter.drawPointsNp(*np.ascontiguousarray(pixels[rows].T, float))

        faint = self.palette().placeholderText().color()
        faint.setAlpha(45)
        draw(np.flatnonzero(shown & ~self._chosen), faint, size)
        rows = np.flatnonzero(shown & self._chosen)
        size = max(size, 3) if len(rows) < _MANY else size
        own, new = rows[rows < self._first_new], rows[rows >= self._first_new]
        gathered = self._by_code(own)
        for code, members in gathered:
            draw(members, self._colours[code], size)
        draw(new, self.palette().text().color(), size + 3)
        for code, members in self._by_code(new):
            draw(members, self._colours[code], size)
        if self._names:
            self._write_names(
                painter, [(self._names[c], pixels[r]) for c, r in gathered[:_MOST_NAMES]]
            )

    def _by_code(self, rows: Ints) -> list[tuple[int, Ints]]:
        """The commonest come first, so that rare ones, such as mistakes, are drawn on top."""
        rows = rows[np.argsort(self._codes[rows], kind="stable")]
        codes, starts = np.unique(self._codes[rows], return_index=True)
        groups = zip(codes.tolist(), np.split(rows, starts[1:]), strict=False)
        return sorted(groups, key=lambda group: -len(group[1]))

    def _write_names(self, painter: QPainter, clusters: Sequence[tuple[str, Floats]]) -> None:
        taken, paper = list[QRectF](), self.palette().base().color()
        paper.setAlpha(190)
        painter.setFont(self.font())
        for name, pixels in clusters:
            text = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 110)
            box = QRectF(self.fontMetrics().boundingRect(text)).adjusted(-3, 0, 3, 0)
            box.moveCenter(QPointF(*np.median(pixels, axis=0).tolist()))
            if not any(map(box.intersects, taken)):
                taken.append(box)
                painter.fillRect(box, paper)
                painter.setPen(self.palette().text().color())
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
