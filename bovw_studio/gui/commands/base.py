"""What all commands work with."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QMainWindow

from bovw_studio.gui.document import Document
from bovw_studio.gui.tasks import Tasks
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, working

T = TypeVar("T")

DATASET, STUDY, AUDIT, OPEN, SAVE = "dataset", "study", "audit", "open", "save"
"""The channels of the tasks that change the document."""

SCHEDULER = "scheduler"


class Commands:
    def __init__(self, window: QMainWindow, document: Document, tasks: Tasks) -> None:
        self.window, self.document, self.tasks = window, document, tasks

    def work(
        self,
        channel: object,
        title: str,
        function: Callable[[Work], T],
        done: Callable[[T], None] | None = None,
        *,
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        """Start long work. Only a study's goes to the cluster, if the user has named one."""
        root = self.document.root if channel == STUDY else None
        scheduler = str(QSettings().value(SCHEDULER, "")) if channel == STUDY else ""

        def run(progress: Progress) -> T:
            with working(root, progress=progress, scheduler=scheduler or None) as work:
                return function(work)

        self.tasks.start(channel, run, done, failed=failed, title=title)

    def say(self, text: str) -> None:
        self.window.statusBar().showMessage(text, 10_000)
