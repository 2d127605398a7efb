"""Small widgets and layouts that know nothing of the document, and import nothing slow.

Qt guesses that text may be HTML; these never let it.
"""

import html
from collections.abc import Callable, Iterable

from PySide6 import QtWidgets
from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtWidgets import QBoxLayout, QComboBox, QFrame, QLabel, QLayout, QSizePolicy, QWidget

from bovw_studio.gui.theme import icon

STRETCH = None
_SPACING = 8

_Item = QWidget | QLayout | None


def label(text: str = "", role: str = "", *, wrap: bool = False, centred: bool = False) -> QLabel:
    """Make a label of plain text. `role` picks its look in the style sheet."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    if centred:
        widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    if wrap:  # A long name without spaces must not push the window wider.
        widget.setMinimumWidth(1)
    return widget


def tip(text: str) -> str:
    """Escape plain text for a tooltip, which wraps if it is long."""
    spacing = "pre" if max(map(len, text.split("\n"))) < 70 else "pre-wrap"
    return text and f"<p style='white-space:{spacing}'>{html.escape(text)}</p>"


def menu_text(text: str) -> str:
    """Escape plain text for a menu or button, where "&" would mark a shortcut."""
    return text.replace("&", "&&")


def passing_menu(parent: QWidget) -> QtWidgets.QMenu:
    """Make a menu that is deleted once it has closed."""
    menu = QtWidgets.QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def button(
    text: str, action: Callable[[], object], *, symbol: str = "", role: str = "", hint: str = ""
) -> QtWidgets.QPushButton:
    """Make a button that calls `action`. `symbol` names its icon, and `hint` is its tooltip."""
    widget = QtWidgets.QPushButton(text)
    if symbol:
        widget.setIcon(icon(symbol, "white") if role == "primary" else icon(symbol))
    widget.setProperty("role", role)
    widget.setToolTip(tip(hint))
    widget.setAutoDefault(True)  # Enter presses it, as Space does.
    widget.clicked.connect(lambda: action())
    return widget


def check_box(text: str, hint: str) -> QtWidgets.QCheckBox:
    """Make a check box with `hint` as its tooltip."""
    widget = QtWidgets.QCheckBox(text)
    widget.setToolTip(tip(hint))
    return widget


def enable(widget: QWidget, enabled: bool, *, otherwise: QWidget) -> None:
    """Enable or disable a widget. If that costs it the keyboard, `otherwise` gets it."""
    if widget.hasFocus() and not enabled:
        otherwise.setFocus()
    widget.setEnabled(enabled)


class Choice(QComboBox):
    """A drop-down list of values, each with a text."""

    def __init__(
        self, name: str, options: Iterable[tuple[object, str]] = (), hint: str = ""
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tip(hint or name))
        self.setMinimumWidth(90)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaxVisibleItems(20)
        self.offer(options)

    def offer(self, options: Iterable[tuple[object, str]], chosen: object = None) -> None:
        """Replace the options without a signal."""
        with QSignalBlocker(self):
            self.clear()
            for value, text in options:
                self.addItem(text, value)
            self.choose(chosen)

    def choose(self, value: object) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(max(0, self.findData(value)))


class Notice(QFrame):
    """A coloured strip with a warning and any buttons, which is hidden while it has no text."""

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self._label = label(wrap=True)
        self.setProperty("role", "notice")
        self.setLayout(row(self._label, *buttons, grow=self._label, margin=6))
        self.hide()

    def text(self) -> str:
        return self._label.text()

    def say(self, text: str) -> None:
        self._label.setText(text)
        self.setVisible(bool(text))


class Dialog(QtWidgets.QDialog):
    """A dialog that is deleted once it has closed."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)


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
        self._facts, quiet = (
            list(facts),
            QtWidgets.QApplication.palette().placeholderText().color().name(),
        )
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


def row(*items: _Item, grow: _Item = None, margin: int = 0) -> QBoxLayout:
    """Lay items out from left to right. `grow` or a STRETCH takes the spare room."""
    return _fill(QtWidgets.QHBoxLayout(), items, grow, margin, _SPACING)


def column(*items: _Item, grow: _Item = None, margin: int = 0, gap: int = _SPACING) -> QBoxLayout:
    """Lay items out from top to bottom. `grow` or a STRETCH takes the spare room."""
    return _fill(QtWidgets.QVBoxLayout(), items, grow, margin, gap)


def holder(layout: QLayout, role: str = "", margin: int = 0) -> QFrame:
    """Wrap a layout in a frame, for wherever a widget is needed."""
    frame = QFrame()
    frame.setProperty("role", role)
    layout.setContentsMargins(margin, margin, margin, margin)
    frame.setLayout(layout)
    return frame


def stack(*widgets: QWidget) -> QtWidgets.QStackedWidget:
    """Make a pile of widgets of which one is in sight, the first to begin with."""
    pile = QtWidgets.QStackedWidget()
    for widget in widgets:
        pile.addWidget(widget)
    return pile


def scrolling(layout: QLayout) -> QtWidgets.QScrollArea:
    """Wrap a layout in an area that scrolls up and down."""
    area = QtWidgets.QScrollArea()
    area.setWidget(holder(layout))
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def split(*parts: tuple[QWidget, int], vertical: bool = False) -> QtWidgets.QSplitter:
    """Put widgets in a splitter, each with its starting size in a window 1280 wide."""
    direction = Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal
    splitter = QtWidgets.QSplitter(direction)
    splitter.setChildrenCollapsible(False)
    splitter.setHandleWidth(8)
    splitter.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
    for widget, _ in parts:
        splitter.addWidget(widget)
    splitter.setSizes([10 * size for _, size in parts])
    return splitter


def _fill(
    box: QBoxLayout, items: Iterable[_Item], grow: _Item, margin: int, gap: int
) -> QBoxLayout:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(gap)
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, int(item is grow))
        else:
            box.addWidget(item, int(item is grow))
    return box
