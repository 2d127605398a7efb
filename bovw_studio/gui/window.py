"""The main window. It opens at once, and loads the rest of the program behind the Start page."""

import gc
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QButtonGroup, QMainWindow, QToolButton, QWidget

from bovw_studio.datasets.downloads import Sample
from bovw_studio.gui import dialogs
from bovw_studio.gui.collector import Collector
from bovw_studio.gui.dropping import OPENED_SUFFIXES, dropped_images, dropped_paths
from bovw_studio.gui.menus import Menus
from bovw_studio.gui.pages.start import StartPage
from bovw_studio.gui.tasks import Tasks
from bovw_studio.gui.theme import icon
from bovw_studio.gui.ui import STRETCH, column, holder, row, stack
from bovw_studio.gui.widgets.status import TaskStatus
from bovw_studio.study.warm_up import warm_up
from bovw_studio.version import __version__
from bovw_studio.work.processes import WorkerPool

if TYPE_CHECKING:
    from bovw_studio.gui.document import Link
    from bovw_studio.gui.workspace import Workspace

_ICONS = {
    "Start": "home-outline",
    "Dataset": "folder-multiple-image",
    "Audit": "shield-search",
    "Explore": "compass-outline",
    "Compare": "chart-scatter-plot",
    "Inspect": "image-search-outline",
    "Words": "view-grid-outline",
    "Review": "check-all",
    "Classify": "tag-outline",
}
_SIZE = QSize(1280, 720)


class Window(QMainWindow):
    """Switches between the pages, takes drops, and closes only once its tasks have ended."""

    def __init__(self) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self.page_name = "Start"
        self._deferred: list[Callable[[Workspace], None]] = []
        self._closing = False
        self.tasks = Tasks(self)
        self._collector = Collector(self.tasks, self)
        self.start = StartPage()
        self._stack = stack(self.start)
        self.buttons = self._page_buttons()
        rail = holder(column(*self.buttons.values(), STRETCH), "rail", 6)
        self._content = column(self._stack, grow=self._stack)
        self._content.setContentsMargins(4, 8, 12, 8)
        self.setCentralWidget(holder(row(rail, self._content, grow=self._content)))
        self.status = TaskStatus(self.tasks, self)
        self.setStatusBar(self.status)
        pages = {name: partial(self.show_page, name) for name in self.buttons}
        self.menus = Menus(self, self.start, pages)
        self.setWindowTitle("BoVW Studio[*]")
        self.setAcceptDrops(True)
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))
        if isinstance(geometry := QSettings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.show_page("Start")

        self.start.path_chosen.connect(self.open)
        self.start.demo_chosen.connect(self.open_demo)
        self.start.sample_chosen.connect(self._open_sample)
        self.tasks.failed.connect(self.show_error)
        self.tasks.changed.connect(self._close_when_idle)
        self.tasks.start("loading", lambda _: _load_workspace(self.tasks.workers), self._install)

    def open(self, path: Path) -> None:
        self._when_loaded(lambda workspace: workspace.studio.opening.open(path))

    def open_demo(self) -> None:
        self.warm_up(again=True)  # A reinstall may have lost the kernels, and the demo is waiting.
        self._when_loaded(lambda workspace: workspace.studio.opening.open_demo())

    def warm_up(self, *, again: bool = False) -> None:
        """On an install's first launch, compile the kernels while the user looks around."""
        install = f"{__version__} at {sys.executable}"
        if (again or QSettings().value("compiled") != install) and not self.tasks.is_busy(warm_up):
            compile_kernels = partial(warm_up, self.tasks.workers)
            self.tasks.start(
                warm_up, compile_kernels, lambda _: QSettings().setValue("compiled", install)
            )

    def show_page(self, name: str) -> None:
        self.page_name = name
        self.buttons[name].setChecked(True)
        if name == "Start":
            self._bring_up(self.start)
        else:
            self._when_loaded(lambda workspace: self._bring_up(workspace.page(name)))
        self._refresh()

    def show_error(self, error: BaseException) -> None:
        dialogs.show_error(self, error)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()) or event.mimeData().hasImage():
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would delete the user's files.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        paths = dropped_paths(event.mimeData())
        if len(paths) == 1 and self._is_to_open(paths[0]):
            self._when_loaded(lambda workspace: workspace.take_dropped(paths[0]))
        else:
            sources = dropped_images(event.mimeData())
            self._when_loaded(lambda workspace: workspace.take_images(sources, self.page_name))

    def closeEvent(self, event: QCloseEvent) -> None:
        """Waiting for tasks would freeze the window, and leaving them running would crash it."""
        if not self._closing:
            if self.workspace:
                self.workspace.studio.saving.before_closing(self._begin_closing)
            else:
                self._begin_closing()
        event.setAccepted(self._closing and self.tasks.idle)
        if event.isAccepted():
            if self.workspace:
                self.workspace.studio.recovering.close()
            self._collector.stop()
            self.status.clearMessage()

    def _is_to_open(self, path: Path) -> bool:
        """Tell whether a drop is a project, a dataset or a model, and not images to classify."""
        has_study = self.workspace and self.workspace.studio.document.study
        takes_folders = self.page_name == "Classify" or (self.page_name == "Explore" and has_study)
        is_dataset = path.is_dir() and not takes_folders
        return is_dataset or path.suffix.lower() in OPENED_SUFFIXES

    def _bring_up(self, page: QWidget) -> None:
        self._stack.setCurrentWidget(page)
        # Arrow keys that are walking down the page buttons must be able to go on.
        if not self.buttons[self.page_name].hasFocus():
            page.setFocus()

    def _begin_closing(self) -> None:
        QSettings().setValue("geometry", self.saveGeometry())
        self._closing = True
        self.tasks.close()
        self.setEnabled(False)
        QTimer.singleShot(0, self, self._close_when_idle)

    def _close_when_idle(self) -> None:
        if self._closing and self.tasks.idle:
            self.close()

    def _page_buttons(self) -> dict[str, QToolButton]:
        buttons, group = {}, QButtonGroup(self)
        for number, (name, symbol) in enumerate(_ICONS.items(), 1):
            page = buttons[name] = QToolButton()
            page.setCheckable(True)
            page.setText(name)
            page.setIcon(icon(symbol, color_on="white", color_on_active="white"))
            page.setIconSize(QSize(24, 24))
            page.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            page.setFixedWidth(max(66, page.fontMetrics().horizontalAdvance("Compare") + 14))
            page.setToolTip(f"Ctrl+{number}")
            page.clicked.connect(lambda *_, name=name: self.show_page(name))
            group.addButton(page)
        return buttons

    def _open_sample(self, sample: Sample) -> None:
        self._when_loaded(lambda workspace: workspace.studio.opening.open_sample(sample))

    def _when_loaded(self, action: Callable[["Workspace"], None]) -> None:
        if self.workspace:
            action(self.workspace)
        else:
            self._deferred.append(action)
            self.status.showMessage("Loading…")

    def _install(self, kind: type["Workspace"]) -> None:
        workspace = self.workspace = kind(self, self.tasks, self._stack)
        self._content.insertWidget(0, workspace.header)
        self.menus.complete(workspace)
        workspace.studio.document.changed.connect(self._refresh)
        workspace.studio.document.followed.connect(self._follow)
        self.status.clearMessage()
        self._refresh()
        while self._deferred:
            self._deferred.pop(0)(workspace)
        workspace.studio.recovering.offer()
        QTimer.singleShot(0, self, workspace.build_ahead)

    def _follow(self, link: "Link") -> None:
        assert self.workspace
        if link.page != "Start":
            self.workspace.page(link.page).open(link)
        self.show_page(link.page)

    def _refresh(self) -> None:
        if not self.workspace:
            return
        document = self.workspace.studio.document
        self.workspace.header.setVisible(document.root is not None and self.page_name != "Start")
        name = document.path or document.root
        self.setWindowTitle(f"{name.name}[*] – BoVW Studio" if name else "BoVW Studio[*]")
        self.setWindowModified(document.is_modified)
        has_words = not document.study or document.study.settings.has_words
        self.buttons["Words"].setText("Words" if has_words else "Pixels")


def _load_workspace(workers: WorkerPool) -> type["Workspace"]:
    workers.start_spare()
    from bovw_studio.gui.workspace import Workspace
    from bovw_studio.work.libraries import use_one_thread_per_chunk

    # For good, since tasks overlap and each would put back what the other had set.
    use_one_thread_per_chunk()
    # The libraries' objects live for ever, and scanning them would stall every full collection.
    gc.freeze()
    return Workspace
