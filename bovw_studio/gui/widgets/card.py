"""The frame round every plot and table: a title, a caption and the export menu."""

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QToolButton, QWidget

from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import icon
from bovw_studio.gui.ui import column, label, passing_menu, row
from bovw_studio.report.figures.content import Drawing
from bovw_studio.table import Table


class Card(QFrame):
    """A titled frame round a widget, whose menu exports the figure or table that it shows."""

    right_clicked = Signal(object)
    """The QMenu that is about to open, for adding to it ahead of the exports."""

    def __init__(self, studio: Studio, body: QWidget, *tools: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.studio, self.document, self.tasks = studio, studio.document, studio.tasks
        self.content: Drawing | Table | None = None
        self.title, self.caption = label(role="heading"), label(role="quiet", wrap=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.export_button = QToolButton(autoRaise=True)
        self.export_button.setIcon(icon("tray-arrow-down"))
        self.export_button.setToolTip("Export")
        self.export_button.setAccessibleName("Export")
        self.export_button.clicked.connect(self._open_menu)
        body.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        header = row(self.title, *tools, self.export_button, grow=self.title)
        layout = column(header, body, self.caption, grow=body, gap=4)
        layout.setContentsMargins(10, 6, 8, 8)
        self.setLayout(layout)
        self.set_content(None)

    def set_content(self, content: Drawing | Table | None, caption: str = "") -> None:
        self.content = content
        self.title.setText(content.title if content else "")
        self.caption.setText(caption)
        self.caption.setVisible(bool(caption))
        self.export_button.setEnabled(content is not None)

    def redraw(self) -> None:
        """Draw the content again, as the colours have changed."""

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.content is not None:
            self.tasks.soon(self.redraw)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = passing_menu(self)
        self.right_clicked.emit(menu)
        menu.addSeparator()
        self._pop_up(menu, event.globalPos())

    def _open_menu(self) -> None:
        corner = self.export_button.mapToGlobal(self.export_button.rect().bottomLeft())
        self._pop_up(passing_menu(self), corner)

    def _pop_up(self, menu: QMenu, position: QPoint) -> None:
        if self.content is None:
            menu.deleteLater()
        else:
            self.studio.exporting.fill_menu(menu, self.content)
            menu.popup(position)
