"""A worker process: it reads jobs from its input, and writes their statuses and outcomes.

The end of its input tells it to stop. That is how it is cancelled, and how it learns that the
program which started it has died.
"""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from types import SimpleNamespace
from typing import IO, Any, BinaryIO

from bovw_studio.work.progress import Progress, Status

ARGUMENTS = ["-P", "-m", "bovw_studio.work.worker"]
"""What starts one, after Python's name. The modules to import ahead of need follow."""
SECONDS_TO_STOP = 2.0
"""A job that is told to stop has this long to clear away its unfinished files."""

_SECONDS_BETWEEN_STATUSES = 0.05


def can_start() -> bool:
    """Return False inside someone else's frozen program, which a worker would run again."""
    return not hasattr(sys, "frozen") or Path(sys.executable).stem in ("bovw", "bovw-studio")


@dataclass(frozen=True)
class JobResult:
    """What a job returned, or the exception that it raised."""

    result: Any = None
    error: Exception | None = None


def send_job(job: object, pipe: IO[bytes]) -> None:
    """Pickle a job in pieces, each after its length, so that it can be read without unpickling."""

    def write(piece: bytes | pickle.PickleBuffer) -> None:
        data = pickle.PickleBuffer(piece).raw()
        pipe.write(len(data).to_bytes(8))
        pipe.write(data)
        pipe.flush()

    pickle.dump(job, SimpleNamespace(write=write), pickle.HIGHEST_PROTOCOL)
    write(b"")


def _receive_job(pipe: BinaryIO) -> bytes | None:
    """The pickle that `send_job` wrote, or None at the end of the input."""
    pieces: list[bytes] = []
    while len(header := pipe.read(8)) == 8:
        if not (length := int.from_bytes(header)):
            return b"".join(pieces)
        pieces.append(pipe.read(length))
    return None


class _Worker:
    """Runs jobs on the main thread, while another thread listens for new ones and for the end."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self._requests, self._replies = requests, replies
        self._jobs: SimpleQueue[bytes] = SimpleQueue()
        self._busy, self._replying = threading.Lock(), threading.Lock()
        self._progress = Progress()
        self._reported = "", 0.0

    def serve(self, modules: list[str]) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        for module in modules:
            import_module(module)
        while True:
            job = self._jobs.get()
            with self._busy:
                self._reply(self._outcome(job))

    def _listen(self) -> None:
        with suppress(OSError):
            while job := _receive_job(self._requests):
                self._progress, self._reported = Progress(self._report), ("", 0.0)
                self._jobs.put(job)
        self._progress.cancel()
        self._busy.acquire(timeout=SECONDS_TO_STOP)
        os._exit(0)

    def _outcome(self, pickled: bytes) -> bytes:
        try:
            job: Callable[[Progress], object] = pickle.loads(pickled)
            return pickle.dumps(JobResult(job(self._progress)), pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            return pickle.dumps(JobResult(error=_portable(error)))

    def _report(self, status: Status) -> None:
        (said, then), news = self._reported, f"{status.stage} {len(status.found)}"
        if news != said or time.monotonic() > then + _SECONDS_BETWEEN_STATUSES:
            self._reported = news, time.monotonic()
            self._reply(pickle.dumps(status))

    def _reply(self, message: bytes) -> None:
        with self._replying, suppress(OSError):  # Nobody is left to tell, as `_listen` will find.
            self._replies.write(message)
            self._replies.flush()


def _portable(error: Exception) -> Exception:
    """Add the traceback to an error as text, or make a stand-in if the error would not pickle."""
    trace = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(f"In the worker process:\n{trace}")
    return error


def main(modules: list[str]) -> None:
    """Serve jobs over standard input and output until the input ends, after importing `modules`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the program that started us.
    if hasattr(os, "nice"):
        os.nice(5)  # The work fills every core, and the window must come first.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    # On Windows, a library that touches standard input as it loads hangs for as long as a thread
    # waits on that pipe. NumPy is one.
    os.dup2(null, 0)
    os.dup2(null, 1)  # A library's print would garble the replies.
    os.close(null)
    _Worker(requests, replies).serve(modules)


if __name__ == "__main__":
    # By the module's own name, which is the one that pickles must hold.
    import_module(ARGUMENTS[-1]).main(sys.argv[1:])
