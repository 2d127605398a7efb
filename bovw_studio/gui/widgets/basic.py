"""Small widgets and layouts. Qt guesses that text may be HTML; these never let it."""

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from bovw_studio.gui.theme import icon

STRETCH = None

_Item = QWidget | QLayout | None


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Make a label of plain text. `role` picks its look in the style sheet."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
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


def passing_menu(parent: QWidget) -> QMenu:
    """A menu that is deleted once it has closed."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def button(
    text: str, action: Callable[[], object], *, symbol: str = "", role: str = "", hint: str = ""
) -> QPushButton:
    """Make a button that calls `action`. `symbol` names its icon, and `hint` is its tooltip."""
    widget = QPushButton(text)
    if symbol:
        widget.setIcon(icon(symbol, "white") if role == "primary" else icon(symbol))
    widget.setProperty("role", role)
    widget.setToolTip(tip(hint))
    widget.setAutoDefault(True)  # Enter presses it, as Space does.
    widget.clicked.connect(lambda: action())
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


def row(*items: _Item, grow: _Item = None) -> QBoxLayout:
    """Lay items out from left to right. `grow` or a STRETCH takes the spare room."""
    return _fill(QHBoxLayout(), items, grow)


def column(*items: _Item, grow: _Item = None) -> QBoxLayout:
    """Lay items out from top to bottom. `grow` or a STRETCH takes the spare room."""
    return _fill(QVBoxLayout(), items, grow)


def holder(layout: QLayout, role: str = "", margin: int = 0) -> QFrame:
    """Wrap a layout in a frame, for wherever a widget is needed."""
    frame = QFrame()
    frame.setProperty("role", role)
    layout.setContentsMargins(margin, margin, margin, margin)
    frame.setLayout(layout)
    return frame


def scrolling(layout: QLayout) -> QScrollArea:
    """Wrap a layout in an area that scrolls up and down."""
    area = QScrollArea()
    area.setWidget(holder(layout))
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def split(*parts: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """Put widgets in a splitter, each with its starting size in a window 1280 wide."""
    splitter = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    splitter.setChildrenCollapsible(False)
    splitter.setHandleWidth(8)
    splitter.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
    for widget, _ in parts:
        splitter.addWidget(widget)
    splitter.setSizes([10 * size for _, size in parts])
    return splitter


def _fill(layout: QBoxLayout, items: Iterable[_Item], grow: _Item) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(8)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, int(item is grow))
        else:
            layout.addWidget(item, int(item is grow))
    return layout
