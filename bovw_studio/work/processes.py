"""Running jobs in other processes, where they share no GIL with the window and cannot crash it.

They are started afresh and never forked. `multiprocessing` would run the program that opened the
window a second time, loky fails in a frozen app, and neither pool can stop a job that is running.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from bovw_studio.errors import CancelledError, WorkerError
from bovw_studio.work.progress import Progress, Status
from bovw_studio.work.worker import ARGUMENTS, SECONDS_TO_STOP, JobResult, send_job

T = TypeVar("T")

_SECONDS_BETWEEN_CHECKS = 0.05
_THREAD_POOL: ContextVar[Progress] = ContextVar("thread pool")
"""On a thread of `thread_pool`, this is cancelled once nobody waits for the thread's result."""


@contextmanager
def thread_pool(threads: int) -> Iterator[Executor]:
    """A pool that, when its block is left, cancels the jobs that its threads run in workers.

    A plain pool would wait for them, so that Ctrl-C could not stop a model that is slow to load.
    """
    progress = Progress()
    with ThreadPoolExecutor(threads, initializer=_THREAD_POOL.set, initargs=(progress,)) as pool:
        try:
            yield pool
        finally:
            progress.cancel()


class WorkerPool:
    """Runs each job in a process of its own, and keeps a few idle, as starting takes seconds."""

    def __init__(self, modules: Sequence[str] = (), most_idle: int = 2) -> None:
        """`modules` are those that a worker imports while it waits for its first job."""
        self._modules, self._most_idle, self._lock = modules, most_idle, threading.Lock()
        self._idle: list[_Process] = []
        self._closed = False

    def start_spare(self) -> None:
        """Have a worker ready before the first job comes."""
        self._give_back(self._take())

    def run(
        self, job: Callable[[Progress], T], progress: Progress, patience: float = SECONDS_TO_STOP
    ) -> T:
        """Call a picklable job in a worker, and wait for what it returns or raises.

        Its statuses reach `progress`, and a cancel reaches it. It is killed if it has not stopped
        `patience` seconds later. Raises WorkerError if the worker dies.
        """
        _check(progress)
        process = self._take()
        try:
            outcome = process.run(job, progress, patience)
        finally:
            self._give_back(process)
        if outcome.error:
            raise outcome.error
        return outcome.result

    def close(self) -> None:
        """End the idle workers now, and each busy one when its job ends."""
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().end()

    def _take(self) -> "_Process":
        with self._lock:
            while self._idle:
                if (process := self._idle.pop()).is_usable:
                    return process
                process.end()
        return _Process(self._modules)

    def _give_back(self, process: "_Process") -> None:
        with self._lock:
            if process.is_usable and not self._closed and len(self._idle) < self._most_idle:
                self._idle.append(process)
                return
        process.end()


class _Process:
    """One worker process, and the pipes that carry its jobs and replies."""

    def __init__(self, modules: Sequence[str]) -> None:
        self._popen = subprocess.Popen(
            [sys.executable, *ARGUMENTS, *modules],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        assert self._popen.stdin
        assert self._popen.stdout
        self._requests, self._replies = self._popen.stdin, self._popen.stdout

    @property
    def is_usable(self) -> bool:
        return self._popen.poll() is None and not self._requests.closed

    def run(self, job: object, progress: Progress, patience: float) -> JobResult:
        """A job that finishes in spite of a cancel gives its result: its files are written."""
        with ThreadPoolExecutor(1) as thread:
            reply = thread.submit(self._converse, job, progress)
            try:
                while not wait([reply], _SECONDS_BETWEEN_CHECKS).done:
                    _check(progress)
            except BaseException as reason:  # Ctrl-C too, or leaving this block would wait.
                killer = threading.Timer(patience, self._popen.kill)
                killer.start()
                self._hang_up()
                wait([reply])
                killer.cancel()
                killer.join()
                if not isinstance(reason, CancelledError):
                    raise
        try:
            return reply.result()
        except Exception as error:
            self._hang_up()  # What is left in the pipes is no longer whole.
            _check(progress)
            if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                raise WorkerError(_describe_death(self._popen.wait())) from error
            raise

    def end(self) -> None:
        self._popen.kill()
        self._popen.wait()
        self._hang_up()
        self._replies.close()

    def _converse(self, job: object, progress: Progress) -> JobResult:
        # Straight to and from the pipes, so that each write and read lets go of the GIL.
        send_job(job, self._requests)
        while isinstance(message := pickle.load(self._replies), Status):
            progress.relay(message)
        return message

    def _hang_up(self) -> None:
        with suppress(OSError):
            self._requests.close()


def _check(progress: Progress) -> None:
    """Raise CancelledError if the job was cancelled, or the pool of this thread has been left."""
    progress.check()
    _THREAD_POOL.get(progress).check()


def _describe_death(exit_code: int) -> str:
    how = f"was killed by signal {-exit_code}" if exit_code < 0 else f"ended with code {exit_code}"
    return (
        f"The process that was doing the work {how}. The computer may have run out of memory. "
        "Your project is unharmed, and finished stages are kept: close other programs or choose "
        "lighter settings, and try again."
    )
