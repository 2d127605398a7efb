"""Labels and values, in two columns."""

import html
from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel


class Facts(QLabel):
    def __init__(self) -> None:
        super().__init__(wordWrap=True)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setMinimumWidth(1)

    def show_facts(self, facts: Iterable[tuple[str, str]]) -> None:
        rows = "".join(
            f"<tr><td style='color:#7d8694; padding-right:12px'>{html.escape(name)}</td>"
            f"<td>{html.escape(value)}</td></tr>"
            for name, value in facts
        )
        self.setText(f"<table cellspacing=0 cellpadding=1>{rows}</table>")
