"""Garbage collection on the GUI thread alone.

Python collects on whichever thread happens to allocate. A worker that collected the discarded items
of a plot would destroy Qt objects under the thread that is painting them.
"""

import gc
from itertools import count

from PySide6.QtCore import QObject, QTimer

_TURN_MS = 100
"""Often, so that no turn has much to scan."""
_TURNS_PER_FULL_COLLECTION = 300


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._turns = count(1)
        self._timer = QTimer(self, interval=_TURN_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        gc.disable()

    def stop(self) -> None:
        """Hand back to Python, once no worker is left."""
        self._timer.stop()
        gc.enable()

    def _collect(self) -> None:
        gc.collect(1 if next(self._turns) % _TURNS_PER_FULL_COLLECTION else 2)
