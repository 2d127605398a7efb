"""Labels and values, in two columns."""

import html
from collections.abc import Iterable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QLabel


class FactList(QLabel):
    """A label that shows (name, value) pairs as a table whose text can be selected."""

    def __init__(self) -> None:
        self._facts: list[tuple[str, str]] = []
        super().__init__(wordWrap=True)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setMinimumWidth(1)

    def show_facts(self, facts: Iterable[tuple[str, str]]) -> None:
        self._facts, quiet = list(facts), QApplication.palette().placeholderText().color().name()
        rows = "".join(
            f"<tr><td style='color:{quiet}; padding-right:12px'>{html.escape(name)}</td>"
            f"<td>{html.escape(value)}</td></tr>"
            for name, value in self._facts
        )
        self.setText(f"<table cellspacing=0 cellpadding=1>{rows}</table>")

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self.show_facts(self._facts)
