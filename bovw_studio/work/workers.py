"""Running repeatable chunks of work on threads, in helper processes, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from operator import length_hint
from pathlib import Path
from typing import TypeVar

import cv2
import joblib

from bovw_studio.errors import SettingsError
from bovw_studio.storage.cache import Cache, default_cache_folder
from bovw_studio.storage.destinations import check_outside
from bovw_studio.work.cluster import Cluster, connected
from bovw_studio.work.helpers import MOST_HELPERS, Helpers
from bovw_studio.work.libraries import use_one_thread_per_chunk
from bovw_studio.work.processes import thread_pool
from bovw_studio.work.progress import Progress
from bovw_studio.work.worker import can_start

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

_CHUNKS_PER_THREAD = 8
"""Queued ahead, so that the other threads stay busy behind one slow chunk."""
_SECONDS_BETWEEN_CHECKS = 0.1


@dataclass(frozen=True)
class Work:
    """What every long function is handed: where to report, compute and cache.

    Chunks never depend on the number of workers, so neither do results.
    """

    progress: Progress = field(default_factory=Progress)
    cache: Cache = field(default_factory=Cache)
    jobs: int = field(default_factory=joblib.cpu_count)
    cluster: Cluster | None = None
    helpers: Helpers | None = None

    @contextmanager
    def helped(self) -> Iterator["Work"]:
        """The same work, with processes that take a share of the chunks that are not local."""
        if self.helpers or not can_start():
            yield self
            return
        with closing(Helpers(min(self.jobs - 1, MOST_HELPERS))) as helpers:
            yield replace(self, helpers=helpers)

    def map(
        self,
        stage: str,
        function: Callable[[Chunk], Result],
        chunks: Sequence[Chunk],
        *,
        local: bool = False,
    ) -> Iterator[Result]:
        """Run a stage, and yield each chunk's result in order. The function must pickle, unless local."""
        self.progress.begin(stage, len(chunks))
        for result in self.spread(function, chunks, local=local):
            self.progress.advance()
            yield result

    def spread(
        self, function: Callable[[Chunk], Result], chunks: Iterable[Chunk], *, local: bool = True
    ) -> Iterator[Result]:
        """Like `map`, within a stage. Local chunks stay on threads, where they can share memory."""
        call: Callable[[Chunk], Result] = partial(_unless_cancelled, self.progress, function)
        if self.cluster and not local:
            yield from self._in_order(self.cluster.executor, self.cluster.threads, call, chunks)
        elif min(self.jobs, length_hint(chunks, self.jobs)) > 1:
            if self.helpers and not local:
                call = self.helpers.sharing(call, self.progress)
            with thread_pool(self.jobs) as pool:
                yield from self._in_order(pool, self.jobs, call, chunks)
        else:
            yield from map(call, chunks)

    def _in_order(
        self,
        executor: Executor,
        threads: int,
        call: Callable[[Chunk], Result],
        chunks: Iterable[Chunk],
    ) -> Iterator[Result]:
        """Unlike `Executor.map`, it holds few chunks and results, and notices a cancel."""
        submitted = (executor.submit(call, chunk) for chunk in chunks)
        queue = deque(islice(submitted, _CHUNKS_PER_THREAD * threads))
        try:
            while queue:
                self.progress.check()  # A cluster that has lost its workers never answers.
                if wait([queue[0]], _SECONDS_BETWEEN_CHECKS).done:
                    queue.extend(islice(submitted, 1))
                    yield queue.popleft().result()
        finally:
            for future in reversed(queue):
                future.cancel()

    def __reduce__(self) -> tuple[type["Work"], tuple[Progress, Cache, int]]:
        # A chunk that has travelled to a worker does the rest of its work there.
        return Work, (self.progress, self.cache, self.jobs)


def _unless_cancelled(
    progress: Progress, function: Callable[[Chunk], Result], chunk: Chunk
) -> Result:
    progress.check()
    return function(chunk)


def in_chunks(items: Sequence[Chunk], size: int) -> list[Sequence[Chunk]]:
    """Cut a sequence into consecutive chunks of this size. The last may be shorter."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def slices(length: int, size: int) -> list[slice]:
    """Return the slices that cut a sequence of this length into chunks of this size."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


@contextmanager
def working(
    dataset_root: Path | None = None,
    *,
    progress: Progress | None = None,
    jobs: int | None = None,
    cache_dir: str | Path | None = None,
    scheduler: str | None = None,
) -> Iterator[Work]:
    """Set up for work on a dataset, and trim the cache afterwards."""
    if jobs is not None and jobs < 1 and jobs != -1:
        raise SettingsError(f"The number of jobs must be at least 1, not {jobs}.")
    cache = Cache(Path(cache_dir or default_cache_folder()).absolute())
    if dataset_root:
        check_outside(cache.folder, dataset_root)
    progress, cluster = progress or Progress(), None
    with ExitStack() as stack:
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        stack.enter_context(use_one_thread_per_chunk())
        stack.callback(cache.trim)
        if scheduler:
            progress.begin("Connecting to the cluster")
            cluster = stack.enter_context(connected(scheduler, dataset_root))
        yield Work(progress, cache, joblib.effective_n_jobs(jobs or -1), cluster)
