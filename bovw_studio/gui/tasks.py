"""The one way in which the window runs anything that takes time."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from bovw_studio.errors import CancelledError
from bovw_studio.work.processes import WorkerPool
from bovw_studio.work.progress import Progress, Status

T = TypeVar("T")

_STACK_BYTES = 16 * 2**20
"""numba's compiler recurses deeper than some systems' default for a thread allows."""


@dataclass
class _Request:
    """Holds a function that is to run, and the callbacks for its result and its error."""

    function: Callable[[Progress], Any]
    done: Callable[[Any], None] | None
    failed: Callable[[Exception], None] | None
    title: str | None


class Task(QThread):
    """One call of a function. The status bar polls `status`, so reports cannot flood the window."""

    found_more = Signal()

    def __init__(self, channel: object, request: _Request, parent: QObject) -> None:
        super().__init__(parent)
        self.setStackSize(_STACK_BYTES)
        self.channel, self.request = channel, request
        self.status = Status(request.title or "", None, None)
        self.progress = Progress(self._hear)
        self.cancelled = False
        self.result: Any = None
        self.error: Exception | None = None

    def cancel(self) -> None:
        self.cancelled = True
        self.progress.cancel()

    def _hear(self, status: Status) -> None:
        before, self.status = self.status, status
        if status.found != before.found:
            self.found_more.emit()

    def run(self) -> None:
        try:
            self.result = self.request.function(self.progress)
        except Exception as error:
            self.error = error


class Tasks(QObject):
    """Runs one task at a time on each channel. A new one replaces it, and its reply is dropped.

    An export's channel is the path that it writes. Exports replace nothing: they run one at a time,
    in the order in which they were asked for. No other task waits for them.
    """

    changed = Signal()
    failed = Signal(object)
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.workers = WorkerPool(["bovw_studio.gui.jobs"])
        """A task hands its Python-heavy parts to these processes, and waits for them."""
        self._afterwards: dict[object, list[Callable[[], None]]] = {}
        self._running: dict[object, Task] = {}
        self._waiting: dict[object, _Request] = {}
        self._exports: deque[tuple[Path, _Request]] = deque()
        self._chores: dict[Callable[[], None], bool] = {}
        self._next_turn = QTimer(self, singleShot=True, interval=0)
        self._next_turn.timeout.connect(self._do_chore)
        self._closed = False
        self._posted.connect(self._call)

    def start(
        self,
        channel: object,
        function: Callable[[Progress], T],
        done: Callable[[T], None] | None = None,
        *,
        failed: Callable[[Exception], None] | None = None,
        title: str | None = None,
    ) -> None:
        """Run `function` on a thread, and then `done` on the GUI thread.

        A task with a title shows in the status bar, with its progress and Cancel.
        """
        if self._closed:
            return
        request = _Request(function, done, failed, title)
        if isinstance(channel, Path):
            self._exports.append((channel, request))
        else:
            self.cancel(channel)
            self._waiting[channel] = request
        self._launch(channel)
        self.changed.emit()

    def when_free(self, channel: object, function: Callable[[], None]) -> None:
        """Call a function now, or in its turn once the channel is free. It is queued only once."""
        if channel not in self._running:
            function()
        elif function not in self._afterwards.setdefault(channel, []):
            self._afterwards[channel].append(function)

    def post(self, function: Callable[[], None]) -> None:
        """From a task, have the GUI thread call a function: the way to hand over partial results."""
        self._posted.emit(function)

    def soon(self, chore: Callable[[], None], *, last: bool = False) -> None:
        """Call it on the GUI thread, in a turn of its own: the way to draw much without a stall.

        Asking again for one that is still waiting changes nothing. A `last` chore waits for all
        others: a job that is sent to a worker would share the GIL with the drawing.
        """
        if not self._closed:
            self._chores[chore] = last
            self._next_turn.start()

    def cancel(self, *channels: object) -> None:
        for channel in channels:
            self._waiting.pop(channel, None)
            if channel in self._running:
                self._running[channel].cancel()

    def close(self) -> None:
        """Cancel everything, and start nothing more."""
        self._closed = True
        self._exports.clear()
        self._chores.clear()
        self._next_turn.stop()
        self.cancel(*self._running)
        self.workers.close()

    def is_busy(self, channel: object) -> bool:
        task = self._running.get(channel)
        return channel in self._waiting or bool(task and not task.cancelled)

    def found(self, channel: object) -> tuple[str, ...]:
        """What the channel's task has announced so far."""
        return self._running[channel].status.found if channel in self._running else ()

    @property
    def files_being_written(self) -> list[Path]:
        """The paths of the export that is running, and of those that wait for it."""
        running = (each for each in self._running if isinstance(each, Path) and self.is_busy(each))
        return [*running, *(path for path, _ in self._exports)]

    @property
    def exports_waiting(self) -> int:
        return len(self._exports)

    @property
    def idle(self) -> bool:
        return not (self._running or self._chores)

    @property
    def shown(self) -> Task | None:
        """The latest task with a title."""
        return next((task for task in reversed(self._running.values()) if task.request.title), None)

    def _launch(self, channel: object) -> None:
        if channel in self._waiting and channel not in self._running:
            self._run(channel, self._waiting.pop(channel))
        if self._exports and not any(isinstance(each, Path) for each in self._running):
            self._run(*self._exports.popleft())

    def _run(self, channel: object, request: _Request) -> None:
        task = self._running[channel] = Task(channel, request, self)
        task.finished.connect(self._finish)
        task.found_more.connect(self.changed)
        task.start()

    def _finish(self) -> None:
        task = self.sender()
        assert isinstance(task, Task)
        del self._running[task.channel]
        task.deleteLater()
        request, result, error = task.request, task.result, task.error
        task.result = task.error = None
        self._launch(task.channel)
        try:
            if task.cancelled or isinstance(error, CancelledError):
                return
            if error:
                (request.failed or self.failed.emit)(error)
            elif request.done:
                request.done(result)
        finally:
            for function in self._afterwards.pop(task.channel, []):
                self.when_free(task.channel, function)
            self.changed.emit()

    def _do_chore(self) -> None:
        chore = min(self._chores, key=self._chores.__getitem__)
        del self._chores[chore]
        if self._chores:
            self._next_turn.start()
        chore()
        if self.idle:
            self.changed.emit()

    def _call(self, function: Callable[[], None]) -> None:
        function()
