"""A place in a layout whose content is replaced."""

from PySide6.QtWidgets import QWidget

from bovw_studio.gui.ui import column, holder


class Slot(QWidget):
    """Holds a column of widgets, and deletes them when it is given others."""

    def __init__(self) -> None:
        super().__init__()
        self._held = holder(column())
        self._layout = column(self._held)
        self.setLayout(self._layout)

    def hold(self, *widgets: QWidget) -> None:
        old, self._held = self._held, holder(column(*widgets))
        self._layout.replaceWidget(old, self._held)
        old.hide()
        old.deleteLater()
        self._held.show()
