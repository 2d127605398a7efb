"""Processes that take a share of the chunks whose many small calls would queue for the GIL."""

import pickle
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

from bovw_studio.work.libraries import use_one_thread_per_chunk
from bovw_studio.work.processes import WorkerPool
from bovw_studio.work.progress import Progress

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

MOST_HELPERS = 5
"""Each takes about 200 MB."""


class Helpers:
    """A pool of helper processes. Each starts with its first chunk, so a cached stage starts none."""

    def __init__(self, count: int) -> None:
        self._pool, self._free = WorkerPool(most_idle=count), threading.Semaphore(count)

    def sharing(
        self, function: Callable[[Chunk], Result], progress: Progress
    ) -> Callable[[Chunk], Result]:
        """Wrap a function to run in a helper if one is free, and otherwise on the calling thread."""
        # Now, since a thread that runs it may fill a cached property while another pickles it.
        pickled = pickle.dumps(function, pickle.HIGHEST_PROTOCOL)

        def run(chunk: Chunk) -> Result:
            if not self._free.acquire(blocking=False):
                return function(chunk)
            try:
                return self._pool.run(partial(_run, pickled, chunk), progress, patience=0)
            finally:
                self._free.release()

        return run

    def close(self) -> None:
        self._pool.close()


_limit_threads_once = cache(use_one_thread_per_chunk)


def _run(function: bytes, chunk: object, _: Progress) -> Any:
    _limit_threads_once()
    return pickle.loads(function)(chunk)
