"""Light and dark looks. Everything else takes its colours from the palette."""

import qtawesome
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from bovw_studio.assets import asset

APPEARANCES = ("System", "Light", "Dark")

GOOD, BAD, UNSURE = "#1f9d6b", "#e0484d", "#c98a12"
"""Each is readable on both looks."""

_ICON = "#7d8694"


_COLOURS = {
    "window": ("#f2f4f7", "#1b1e23"),
    "base": ("#ffffff", "#24282e"),
    "stripe": ("#f7f8fa", "#292d34"),
    "text": ("#1d2127", "#e4e7eb"),
    "quiet": ("#626b77", "#9aa3af"),
    "line": ("#d9dde3", "#3a4049"),
    "handle": ("#bcc3cd", "#586170"),
    "accent": ("#2569c3", "#3272c8"),
    "notice": ("#fdf0cf", "#4a3d1a"),
}
"""Each colour in the light look and in the dark one."""

_STYLE = """
QLabel[role="title"] {{ font-size: 15pt; font-weight: 600; }}
QLabel[role="heading"] {{ font-weight: 600; }}
QLabel[role="quiet"] {{ color: {quiet}; }}
QLabel[role="badge"] {{ background: {notice}; border-radius: 9px; padding: 2px 9px; }}
QFrame[role="notice"] {{ background: {notice}; border-radius: 6px; }}
QFrame[role="card"], QAbstractItemView[role="card"] {{
    background: {base}; border: 1px solid {line}; border-radius: 6px; }}
QFrame[role="card"] QAbstractItemView[role="card"] {{ border: none; }}
QFrame[role="drop"] {{ background: {base}; border: 2px dashed {line}; border-radius: 12px; }}
QListWidget::item, QTreeWidget::item {{ padding: 2px 4px; }}
QTableView::item {{ padding: 0 4px; }}
QTableView::item:selected {{ background: {accent}; color: white; }}
QHeaderView {{ background: {base}; }}
QHeaderView::section {{
    background: {base}; color: {quiet}; border: none; border-bottom: 1px solid {line};
    padding: 2px 6px; }}
QHeaderView::up-arrow, QHeaderView::down-arrow {{
    subcontrol-position: top center; width: 9px; height: 6px; }}
QPushButton[role="primary"] {{
    background: {accent}; color: white; font-weight: 600;
    border: 2px solid {accent}; border-radius: 5px; padding: 5px 16px; }}
QPushButton[role="primary"]:focus, QPushButton[role="primary"]:hover {{ border-color: {text}; }}
QPushButton[role="primary"]:disabled {{ background: {line}; border-color: {line}; color: {quiet}; }}
QFrame[role="rail"] {{ background: {base}; border-right: 1px solid {line}; }}
QFrame[role="rail"] QToolButton {{ border: 1px solid transparent; border-radius: 6px; padding: 6px 0; }}
QFrame[role="rail"] QToolButton:hover {{ background: {window}; }}
QFrame[role="rail"] QToolButton:focus {{ border-color: {text}; }}
QFrame[role="rail"] QToolButton:checked {{ background: {accent}; color: white; }}
QTabWidget::pane {{ border: none; padding-top: 8px; }}
QTabBar::tab {{ padding: 6px 12px; border-bottom: 2px solid transparent; color: {quiet}; }}
QTabBar::tab:selected {{ border-color: {accent}; color: {text}; }}
QTabBar::tab:selected:focus {{ background: {base}; }}
QPushButton:checked {{ background: {accent}; color: white; }}
QCheckBox::indicator, QTreeWidget::indicator {{
    width: 12px; height: 12px; background: {base}; border: 1px solid {quiet}; border-radius: 2px; }}
QCheckBox::indicator:checked, QTreeWidget::indicator:checked {{ background: {accent}; image: url("{tick}"); }}
QTreeWidget::indicator:indeterminate {{ background: {accent}; image: url("{dash}"); }}
QCheckBox::indicator:focus {{ border-color: {text}; }}
QCheckBox::indicator:checked:disabled {{ background: {handle}; }}
QRadioButton::indicator {{
    width: 12px; height: 12px; background: {base}; border: 1px solid {quiet}; border-radius: 7px; }}
QRadioButton::indicator:checked {{ background: {accent}; }}
QRadioButton::indicator:focus {{ border-color: {text}; }}
QProgressBar {{ background: {line}; border: none; border-radius: 4px; text-align: center; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 4px; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 12px; }}
QScrollBar:horizontal {{ height: 12px; }}
QScrollBar::handle {{ background: {handle}; border-radius: 4px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {quiet}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QAbstractScrollArea::corner {{ border: none; }}
QSplitter::handle {{ background: transparent; }}
QStatusBar {{ border-top: 1px solid {line}; }}
QStatusBar::item {{ border: none; }}
"""


def appearance() -> str:
    """Return the user's saved choice among APPEARANCES."""
    return str(QSettings().value("appearance", APPEARANCES[0]))


def set_appearance(name: str) -> None:
    """Save a choice among APPEARANCES, and apply it at once."""
    QSettings().setValue("appearance", name)
    apply_theme()


def apply_theme() -> None:
    """Set the application's palette and style sheet to the chosen look."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    is_dark = {"Light": False, "Dark": True}.get(appearance(), system_is_dark)
    look = {name: dark if is_dark else light for name, (light, dark) in _COLOURS.items()}
    palette, role = QPalette(QColor(look["window"])), QPalette.ColorRole
    colours = {
        look["window"]: [role.Window],
        look["base"]: [role.Base, role.Button, role.ToolTipBase],
        look["stripe"]: [role.AlternateBase],
        look["text"]: [role.Text, role.WindowText, role.ButtonText, role.ToolTipText],
        look["quiet"]: [role.PlaceholderText],
        look["line"]: [role.Mid],
        look["accent"]: [role.Highlight, role.Accent, role.Link],
        "white": [role.HighlightedText],
    }
    for colour, roles in colours.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in colours[look["text"]]:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(_ICON))
    app.setPalette(palette)
    marks = {name: asset(f"{name}.png").as_posix() for name in ("tick", "dash")}
    app.setStyleSheet(_STYLE.format(**look, **marks))


def icon(name: str, colour: str = _ICON, **options: str) -> QIcon:
    """Return the Material Design icon of this name. `options` go to qtawesome."""
    return qtawesome.icon(f"mdi6.{name}", color=colour, **options)
