"""Between arrays and Qt's images."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bovw_studio.arrays import Image
from bovw_studio.gui.ui import tip

_THINNEST = QSize(4, 4)
"""Scaled truly, a long strip would vanish."""


def to_qimage(image: Image) -> QImage:
    """Copy an RGB array into a QImage."""
    rows, columns, _ = image.shape
    data = np.ascontiguousarray(image).data
    return QImage(data, columns, rows, 3 * columns, QImage.Format.Format_RGB888).copy()


def fitted(picture: QImage, size: QSize, pixel_ratio: float) -> QImage:
    """Scale a picture to fit a size. A tiny one stays blocky, to show the pixels a model gets."""
    size = size * pixel_ratio
    blocky = 2 * max(picture.width(), picture.height()) <= min(size.width(), size.height())
    modes = Qt.TransformationMode
    mode = modes.FastTransformation if blocky else modes.SmoothTransformation
    shape = picture.size().scaled(size, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(_THINNEST)
    scaled = picture.scaled(shape, Qt.AspectRatioMode.IgnoreAspectRatio, mode)
    scaled.setDevicePixelRatio(pixel_ratio)
    return scaled


def draw_centred(painter: QPainter, frame: QRect, picture: QImage) -> None:
    """Draw a picture at its own size in the middle of a frame."""
    box = QRect(frame.topLeft(), picture.deviceIndependentSize().toSize())
    box.moveCenter(frame.center())
    painter.drawImage(box.topLeft(), picture)


class Picture(QWidget):
    """A widget that shows one image, as large as fits."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(60, 60)
        self.picture = QImage()

    def show_image(self, image: Image | None) -> None:
        self.picture = QImage() if image is None else to_qimage(image)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.picture.isNull():
            shown = fitted(self.picture, self.size(), self.devicePixelRatio())
            with QPainter(self) as painter:
                draw_centred(painter, self.rect(), shown)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not self.picture.isNull():
            self.clicked.emit()


class Strip(QWidget):
    """A few captioned pictures in rows of equal length."""

    clicked = Signal(int)

    def __init__(self, columns: int = 4, rows: int = 1, side: int = 84) -> None:
        super().__init__()
        self._columns, self._side = columns, side
        self.pictures: list[QImage] = []
        self.captions: Sequence[str] = ()
        self._cell = QSize(side + 4, side + 2 * self.fontMetrics().height() + 4)
        self.setFixedSize(columns * self._cell.width(), rows * self._cell.height())

    def show_pictures(self, pictures: Sequence[Image], captions: Sequence[str]) -> None:
        size, self.captions = QSize(self._side, self._side), captions
        self.pictures = [fitted(to_qimage(p), size, self.devicePixelRatio()) for p in pictures]
        self.setToolTip(tip("\n".join(captions)))  # A long one is cut short.
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        side, metrics = self._side, self.fontMetrics()
        with QPainter(self) as painter:
            painter.setPen(self.palette().placeholderText().color())
            for at, (picture, caption) in enumerate(zip(self.pictures, self.captions, strict=True)):
                down, across = divmod(at, self._columns)
                frame = QRect(across * self._cell.width(), down * self._cell.height(), side, side)
                draw_centred(painter, frame, picture)
                below = QRect(frame.left(), frame.bottom() + 2, side, 2 * metrics.height())
                lines = caption.replace(" → ", "\n→ ", 1).split("\n")
                text = "\n".join(
                    metrics.elidedText(e, Qt.TextElideMode.ElideMiddle, side) for e in lines
                )
                painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, text)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        place, cell = event.position().toPoint(), self._cell
        at = place.y() // cell.height() * self._columns + place.x() // cell.width()
        if event.button() == Qt.MouseButton.LeftButton and 0 <= at < len(self.pictures):
            self.clicked.emit(at)
