"""The part of the window that needs the numerical libraries, and so loads behind the Start page."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from bovw_studio.datasets.tables.sources import TABLE_SUFFIXES
from bovw_studio.gui.batch import Source
from bovw_studio.gui.document import Link
from bovw_studio.gui.header import Header
from bovw_studio.gui.pages.audit import AuditPage
from bovw_studio.gui.pages.classify import ClassifyPage
from bovw_studio.gui.pages.compare import ComparePage
from bovw_studio.gui.pages.dataset import DatasetPage
from bovw_studio.gui.pages.explore import ExplorePage
from bovw_studio.gui.pages.inspect import InspectPage
from bovw_studio.gui.pages.page import Page
from bovw_studio.gui.pages.review import ReviewPage
from bovw_studio.gui.pages.words import WordsPage
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.tasks import Tasks

_PAUSE_MS = 150

PAGES: dict[str, type[Page]] = {
    "Dataset": DatasetPage,
    "Audit": AuditPage,
    "Explore": ExplorePage,
    "Compare": ComparePage,
    "Inspect": InspectPage,
    "Words": WordsPage,
    "Review": ReviewPage,
    "Classify": ClassifyPage,
}


class Workspace:
    """Builds the header and the pages, and passes them what the window was given."""

    def __init__(self, window: QMainWindow, tasks: Tasks, stack: QStackedWidget) -> None:
        self.studio = Studio(window, tasks)
        self.header = Header(self.studio)
        self._stack, self._pages = stack, dict[str, Page]()
        self._unbuilt = self._parts()

    def page(self, name: str) -> Page:
        """Return a page, which is built now unless `build_ahead` got there first."""
        if name not in self._pages:
            self._pages[name] = PAGES[name](self.studio)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def build_ahead(self) -> None:
        """Build the pages one at a time, between pauses, so that no first visit has to wait."""
        if part := next(self._unbuilt, None):
            part.ensurePolished()
            QTimer.singleShot(_PAUSE_MS, self._stack, self.build_ahead)

    def _parts(self) -> Iterator[QWidget]:
        yield from map(self.page, PAGES)
        for tab in cast(ComparePage, self.page("Compare")).named.values():
            tab.ensure_built()
            yield tab

    def check(self) -> None:
        cast(DatasetPage, self.page("Dataset")).check()

    def take_dropped(self, path: Path) -> None:
        suffix, adding = path.suffix.lower(), self.studio.adding
        if suffix == ".onnx":
            adding.offer(path)
        elif suffix in TABLE_SUFFIXES and self.studio.document.study and not path.is_dir():
            adding.ask_about_table(path)
        else:
            self.studio.opening.open(path)

    def take_images(self, sources: Sequence[Source], page: str) -> None:
        """Label new images, and show them in Explore if that is the page in sight."""
        page = page if page == "Explore" else "Classify"
        self.studio.document.go(Link(page))
        cast(ClassifyPage | ExplorePage, self.page(page)).add(sources)
