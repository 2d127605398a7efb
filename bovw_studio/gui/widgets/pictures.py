"""Between arrays and Qt's images."""

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bovw_studio.arrays import Image

_THINNEST = QSize(4, 4)
"""Scaled truly, a long strip would vanish."""


def to_qimage(image: Image) -> QImage:
    rows, columns, _ = image.shape
    data = np.ascontiguousarray(image).data
    return QImage(data, columns, rows, 3 * columns, QImage.Format.Format_RGB888).copy()


def from_qimage(picture: QImage) -> Image:
    """The RGB pixels, with transparency laid on white, as the decoder does."""
    flat = QImage(picture.size(), QImage.Format.Format_RGBX8888)
    flat.fill(Qt.GlobalColor.white)
    with QPainter(flat) as painter:
        painter.drawImage(flat.rect(), picture)
    return np.array(flat.constBits()).reshape(flat.height(), flat.width(), 4)[..., :3].copy()


def fitted(picture: QImage, size: QSize) -> QImage:
    """Tiny images stay blocky when they are enlarged, to show the pixels that a model gets."""
    blocky = 2 * max(picture.width(), picture.height()) <= min(size.width(), size.height())
    modes = Qt.TransformationMode
    mode = modes.FastTransformation if blocky else modes.SmoothTransformation
    shape = picture.size().scaled(size, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(_THINNEST)
    return picture.scaled(shape, Qt.AspectRatioMode.IgnoreAspectRatio, mode)


class Picture(QWidget):
    """One image, as large as fits."""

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
            shown = fitted(self.picture, self.size() * self.devicePixelRatio())
            shown.setDevicePixelRatio(self.devicePixelRatio())
            spare = self.size() - shown.deviceIndependentSize().toSize()
            with QPainter(self) as painter:
                painter.drawImage(spare.width() // 2, spare.height() // 2, shown)
