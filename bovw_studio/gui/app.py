"""The bovw-studio command."""

import argparse
import logging
import platform
import signal
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from bovw_studio.assets import asset
from bovw_studio.gui.dialogs import log_file
from bovw_studio.gui.theme import apply_theme
from bovw_studio.gui.window import Window
from bovw_studio.version import __version__


def main() -> None:
    """Open the window on what the command line names, and run until it closes."""
    parser = argparse.ArgumentParser(
        prog="bovw-studio", description="See what an image classifier really learned."
    )
    parser.add_argument("path", nargs="?", type=Path, metavar="DATASET|PROJECT")
    parser.add_argument("--demo", action="store_true", help="draw a small dataset and study it")
    parser.add_argument("--version", action="version", version=f"BoVW Studio {__version__}")
    arguments = parser.parse_args()

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's event loop would swallow Ctrl-C.
    app = QApplication(sys.argv[:1])
    set_up(app)
    window = open_window()
    window.warm_up()
    if arguments.demo:
        window.open_demo()
    elif arguments.path:
        window.open(arguments.path)
    sys.exit(app.exec())


def set_up(app: QApplication) -> None:
    """Give the application its names, its look and its log file."""
    app.setOrganizationName("bovw-studio")
    app.setApplicationName("bovw-studio")
    app.setDesktopFileName("bovw-studio")
    app.setWindowIcon(QIcon(str(asset("icon.png"))))
    app.setStyle("Fusion")
    apply_theme()
    app.styleHints().colorSchemeChanged.connect(apply_theme)
    with suppress(OSError):  # A read-only home is no reason not to start.
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), maxBytes=2**20, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logging.getLogger("bovw_studio").addHandler(handler)


def open_window() -> Window:
    """Show a window, which from then on reports every uncaught exception."""
    window = Window()
    sys.excepthook = lambda _, error, __: window.show_error(error)
    # A filter on the application costs a Python call for every event.
    if platform.system() == "Darwin" and (app := QApplication.instance()):
        app.installEventFilter(FileOpener(window))
    window.show()
    return window


class FileOpener(QObject):
    """Opens a file from macOS's Finder, which arrives as an event and not as an argument."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self._window.open(Path(event.file()))
            return True
        return False
