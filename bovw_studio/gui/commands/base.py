"""What all commands work with."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QSettings

from bovw_studio.gui.jobs import with_work
from bovw_studio.gui.preparing import prepare_contents
from bovw_studio.operations import Change
from bovw_studio.project.contents import Contents
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work

if TYPE_CHECKING:
    from bovw_studio.gui.studio import Studio

T = TypeVar("T")

DATASET, STUDY, AUDIT, OPEN, SAVE = "dataset", "study", "audit", "open", "save"
CLASSIFIERS = "classifiers"
"""The channels of the tasks that change the document."""

SCHEDULER = "scheduler"


class Commands:
    """A group of the things that the user can do to the document."""

    def __init__(self, studio: "Studio") -> None:
        self.studio, self.window = studio, studio.window
        self.document, self.tasks = studio.document, studio.tasks

    def work(
        self,
        channel: object,
        title: str | None,
        job: Callable[[Work], T],
        done: Callable[[T], None] | None = None,
        *,
        receive: Callable[[T], object] | None = None,
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        """Start a task that runs a job in a worker process. Only a study's goes to the cluster.

        The result goes to `receive` on the task's thread, even if a cancel came too late to stop
        the job. It then goes to `done` on the GUI thread, unless there was a cancel.
        """
        trains = channel in (STUDY, CLASSIFIERS)
        root = self.document.root if trains else None
        scheduler = str(QSettings().value(SCHEDULER, "")) if trains else ""

        def run(progress: Progress) -> T:
            result = self.tasks.workers.run(partial(with_work, job, root, scheduler), progress)
            if receive:
                receive(result)
            return result

        self.tasks.start(channel, run, done, failed=failed, title=title)

    def operate(
        self,
        channel: str,
        title: str,
        operation: Callable[..., Change],
        *arguments: object,
        then: Callable[[], object] = lambda: None,
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        """Run an operation on the project in a worker, apply its change, and `then` go on."""
        document, sent, prepared = self.document, self.document.contents, list[Contents]()

        def apply(change: Change) -> None:
            # Applying it again would make a new study, whose figures this thread must then compute.
            latest = document.contents
            document.contents = prepared[0] if latest is sent else change(latest)
            then()  # First, or a page that is about to be left would catch up too.
            document.changed.emit()

        def prepare(change: Change) -> None:
            prepared.append(change(sent))
            prepare_contents(prepared[0])

        job = partial(operation, sent, *arguments)
        self.work(channel, title, job, apply, receive=prepare, failed=failed)

    def say(self, text: str) -> None:
        self.window.statusBar().showMessage(text, 10_000)
