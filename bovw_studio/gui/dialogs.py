"""Messages and questions."""

import logging
import platform
import traceback
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from bovw_studio.errors import BovwError
from bovw_studio.version import __version__

Button = QMessageBox.StandardButton

log = logging.getLogger(__name__)


def log_file() -> Path:
    """Return the path at which the window logs unexpected errors."""
    return platformdirs.user_log_path("bovw-studio") / "bovw-studio.log"


def message(parent: QWidget, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    """Make a box of plain text, which is deleted once it has closed."""
    box = QMessageBox(icon, "BoVW Studio", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def show_error(parent: QWidget, error: BaseException) -> None:
    """Say what went wrong, without waiting for an answer."""
    if isinstance(error, BovwError):
        message(parent, str(error), QMessageBox.Icon.Warning).open()
        return
    log.error("Unexpected error", exc_info=error)
    # An error in painting repeats at once, and would bury the window under dialogs.
    if any(box.detailedText() and box.isVisible() for box in parent.findChildren(QMessageBox)):
        return
    is_memory = isinstance(error, MemoryError)
    cause = "The computer ran out of memory" if is_memory else "Something failed"
    box = message(
        parent,
        f"{cause}. Your studies are still here, and you can save them.\n\n"
        f"{type(error).__name__}: {str(error)[:300]}\n\nThe details are also in {log_file()}.",
        QMessageBox.Icon.Critical,
    )
    system = f"BoVW Studio {__version__}, Python {platform.python_version()}, {platform.platform()}"
    details = f"{system}\n{''.join(traceback.format_exception(error))}"
    box.setDetailedText(details)
    box.addButton(Button.Close)
    copy = box.addButton("Copy details", QMessageBox.ButtonRole.ActionRole)
    copy.clicked.connect(lambda: QApplication.clipboard().setText(details))
    box.open()


def ask(parent: QWidget, question: str, buttons: Button, default: Button) -> Button:
    """Put a question, wait, and return the button that was pressed."""
    box = message(parent, question, QMessageBox.Icon.Question)
    box.setStandardButtons(buttons)
    box.setDefaultButton(default)
    return Button(box.exec())


def confirm(parent: QWidget, question: str) -> bool:
    """Put a question whose safe answer is No, and tell whether the user said Yes."""
    return ask(parent, question, Button.Yes | Button.No, Button.No) == Button.Yes


def inform(parent: QWidget, text: str) -> None:
    """Show a message, without waiting for an answer."""
    message(parent, text, QMessageBox.Icon.Information).open()


def choose_folder(parent: QWidget, title: str) -> Path | None:
    """Ask for an existing folder. Returns None if the user backs out."""
    return _remember(QFileDialog.getExistingDirectory(parent, title, _last_folder()))


def choose_files(parent: QWidget, title: str, kinds: str) -> list[Path]:
    """Ask for any number of existing files. `kinds` is a filter such as "Tables (*.csv)"."""
    names, _ = QFileDialog.getOpenFileNames(parent, title, _last_folder(), kinds)
    return [path for name in names if (path := _remember(name))]


def choose_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    """Ask for one existing file. Returns None if the user backs out."""
    return _remember(QFileDialog.getOpenFileName(parent, title, _last_folder(), kinds)[0])


def choose_destination(parent: QWidget, title: str, name: str, kind: str) -> Path | None:
    """Ask for a file to write, with the suffix of `name`, or for a new folder if it has none."""
    suffix = Path(name).suffix
    dialog = QFileDialog(parent, title, _last_folder(), f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name)
    chosen = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    return _remember(with_suffix(parent, chosen, suffix))


def with_suffix(parent: QWidget, chosen: str, suffix: str) -> str:
    """Add the suffix that Qt omits after a dot, as in "run.v2". Gives "" if the user backs out."""
    if not chosen or chosen.lower().endswith(suffix):
        return chosen
    whole = Path(chosen + suffix)
    is_kept = whole.exists() and not confirm(parent, f"{whole.name} already exists. Replace it?")
    return "" if is_kept else str(whole)


def _last_folder() -> str:
    return str(QSettings().value("last folder", str(Path.home())))


def _remember(name: str) -> Path | None:
    if name:
        QSettings().setValue("last folder", str(Path(name).parent))
    return Path(name) if name else None
