"""Processes that take a share of the chunks whose many small calls would queue for the GIL."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from bovw_studio.work.libraries import use_one_thread_per_chunk
from bovw_studio.work.processes import WorkerPool
from bovw_studio.work.progress import Progress

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

MOST_HELPERS = 5
"""Each takes about 200 MB."""


class Helpers:
    """Each starts with its first chunk, so a stage that comes from the cache starts none."""

    def __init__(self, count: int) -> None:
        self._pool, self._free = WorkerPool(most_idle=count), threading.Semaphore(count)

    def run(self, progress: Progress, function: Callable[[Chunk], Result], chunk: Chunk) -> Result:
        """In a helper if one is free, and otherwise on this thread."""
        if not self._free.acquire(blocking=False):
            return function(chunk)
        try:
            return self._pool.run(partial(_run, function, chunk), progress, patience=0)
        finally:
            self._free.release()

    def close(self) -> None:
        self._pool.close()


def _run(function: Callable[[Chunk], Result], chunk: Chunk, _: Progress) -> Result:
    with use_one_thread_per_chunk():
        return function(chunk)
