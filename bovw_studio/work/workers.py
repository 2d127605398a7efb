"""Running repeatable chunks of work on threads, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from operator import length_hint
from pathlib import Path
from typing import TypeVar

import cv2
import joblib
import scipy.linalg  # noqa: F401  # Loads SciPy's own BLAS, so that the limit below reaches it.
from joblib.parallel import ThreadingBackend
from threadpoolctl import threadpool_limits

from bovw_studio.errors import CancelledError, SettingsError
from bovw_studio.storage.cache import Cache, default_cache_folder
from bovw_studio.storage.files import check_outside
from bovw_studio.work.cluster import connected
from bovw_studio.work.progress import Progress

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Work:
    """What every long function is handed: where to report, compute and cache.

    Chunks never depend on the number of workers, so neither do results.
    """

    progress: Progress = field(default_factory=Progress)
    cache: Cache = field(default_factory=Cache)
    jobs: int = field(default_factory=joblib.cpu_count)
    on_cluster: bool = False

    def map(
        self, stage: str, function: Callable[[Chunk], Result], chunks: Sequence[Chunk]
    ) -> Iterator[Result]:
        """Run a stage: apply a picklable function to each chunk, and yield the results in order."""
        self.progress.begin(stage, len(chunks))
        for result in self.spread(function, chunks, local=False):
            self.progress.advance()
            yield result

    def spread(
        self, function: Callable[[Chunk], Result], chunks: Iterable[Chunk], *, local: bool = True
    ) -> Iterator[Result]:
        """Like `map`, within a stage. Local chunks stay on threads, where they can share memory."""
        remote = self.on_cluster and not local
        # joblib looks for results every 10 ms, which an optimiser's loop would pay at every step.
        threads = max(1, min(self.jobs, length_hint(chunks, self.jobs)))
        # Only a configuration, not Parallel itself, knows how to load the Dask backend.
        with joblib.parallel_config("dask" if remote else _JoinedThreads()):
            parallel = _Cancellable(self.progress, jobs=-1 if remote else threads)
        call = joblib.delayed(_unless_cancelled)
        results = parallel(call(self.progress, function, chunk) for chunk in chunks)
        try:
            for result in results:  # noqa: UP028  # "yield from" would pass a close on.
                yield result
        finally:
            # Closed early, joblib warns of wasted work. An exception stops it quietly.
            with suppress(CancelledError):
                results.throw(CancelledError())


class _Cancellable(joblib.Parallel):  # type: ignore[misc]
    """Notices a cancel while it waits: a cluster that has lost its workers never answers."""

    def __init__(self, progress: Progress, jobs: int) -> None:
        super().__init__(n_jobs=jobs, batch_size=1, return_as="generator")
        self._progress = progress

    def _wait_retrieval(self) -> bool:
        self._progress.check()
        return super()._wait_retrieval()


class _JoinedThreads(ThreadingBackend):  # type: ignore[misc]
    """joblib's own threads finish their chunks unwatched, after a cancelled call has returned."""

    def terminate(self) -> None:
        pool = self._pool
        super().terminate()
        if pool is not None:
            pool.join()


def _unless_cancelled(
    progress: Progress, function: Callable[[Chunk], Result], chunk: Chunk
) -> Result:
    progress.check()
    return function(chunk)


def in_chunks(items: Sequence[Chunk], size: int) -> list[Sequence[Chunk]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def slices(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def use_one_thread_per_chunk() -> threadpool_limits:
    """Keep BLAS and OpenCV from starting threads: ours fill the cores, and sums stay repeatable."""
    cv2.setNumThreads(1)
    return threadpool_limits(1)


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
    progress = progress or Progress()
    with ExitStack() as stack:
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        stack.enter_context(use_one_thread_per_chunk())
        stack.callback(cache.trim)
        if scheduler:
            progress.begin("Connecting to the cluster")
            stack.enter_context(connected(scheduler, dataset_root, use_one_thread_per_chunk))
        yield Work(progress, cache, joblib.effective_n_jobs(jobs or -1), bool(scheduler))
