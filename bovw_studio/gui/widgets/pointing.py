"""A picture to click on, or to draw a box on."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform

from bovw_studio.gui.widgets.pictures import Picture
from bovw_studio.report.figures.content import WARNING

_LEAST_DRAG = 5

Box = tuple[float, float, float, float]
"""Top, bottom, left and right, as shares of the picture's sides."""


class PointingPicture(Picture):
    """A picture that signals a click on it, or a box that was dragged over it."""

    clicked = Signal(float, float)
    """Down and across, as shares of the sides."""
    boxed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.takes_boxes = True
        self.box: Box | None = None
        self._start: QPointF | None = None
        self._is_drawing = False

    @property
    def frame(self) -> QRectF:
        """Where the picture lies."""
        size = QSizeF(self.picture.size()).scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        frame = QRectF(QPointF(), size)
        frame.moveCenter(QRectF(self.rect()).center())
        return frame

    def clear_box(self) -> None:
        self.box = self._start = None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not self.frame.isEmpty():
            self._start, self._is_drawing = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._start is None or not self.takes_boxes:
            return
        self._is_drawing |= (event.position() - self._start).manhattanLength() >= _LEAST_DRAG
        if self._is_drawing:
            corners = self._shares(self._start), self._shares(event.position())
            downs, acrosses = zip(*corners, strict=True)
            self.box = min(downs), max(downs), min(acrosses), max(acrosses)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        start, self._start = self._start, None
        if start is not None and self._is_drawing:
            if self.box and not (self.box[0] < self.box[1] and self.box[2] < self.box[3]):
                self.clear_box()
            self.boxed.emit()
        elif start is not None and self.frame.contains(start):
            self.clicked.emit(*self._shares(start))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.box:
            (top, bottom, left, right), frame = self.box, self.frame
            to_pixels = QTransform(frame.width(), 0, 0, frame.height(), frame.x(), frame.y())
            drawn = to_pixels.mapRect(QRectF(left, top, right - left, bottom - top))
            with QPainter(self) as painter:
                for colour, thickness in (("white", 4), (WARNING, 2)):  # To show on any picture.
                    painter.setPen(QPen(QColor(colour), thickness))
                    painter.drawRect(drawn)

    def _shares(self, place: QPointF) -> tuple[float, float]:
        frame = self.frame
        down = (place.y() - frame.y()) / frame.height()
        across = (place.x() - frame.x()) / frame.width()
        return min(1, max(0, down)), min(1, max(0, across))
