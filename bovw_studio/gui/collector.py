"""Garbage collection on the GUI thread alone.

Python collects on whichever thread happens to allocate. A worker that collected the discarded items
of a plot would destroy Qt objects under the thread that is painting them.
"""

import gc
import time

from PySide6.QtCore import QObject, QTimer

from bovw_studio.gui.tasks import Tasks

_TURN_MS = 100
"""Often, so that no turn has much to scan."""
_SECONDS_BETWEEN_FULL = 30


class Collector(QObject):
    """Switches off Python's automatic garbage collection, and collects on a timer instead."""

    def __init__(self, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks, self._last_full = tasks, time.monotonic()
        self._timer = QTimer(self, interval=_TURN_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        gc.disable()

    def stop(self) -> None:
        """Hand back to Python, once no worker is left."""
        self._timer.stop()
        gc.enable()

    def _collect(self) -> None:
        # A task may hold an object for each of 100,000 images, and all would be scanned.
        if self._tasks.idle and time.monotonic() > self._last_full + _SECONDS_BETWEEN_FULL:
            self._last_full = time.monotonic()
            gc.collect()
        else:
            gc.collect(1)
