"""Keeping what was read from a few large files, for as long as they stay the same."""

import os
import threading
from collections.abc import Callable
from functools import lru_cache, wraps
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def stamp_of(path: str | Path) -> str:
    """What differs once a file has changed. Copying can keep the mtime, but not the ctime."""
    status = os.stat(path)  # noqa: PTH116  # Making a Path costs more than the call.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def remembering(files: int) -> Callable[[Callable[[Path], T]], Callable[[Path], T]]:
    def decorate(read: Callable[[Path], T]) -> Callable[[Path], T]:
        cached, lock = lru_cache(files)(lambda path, _: read(path)), threading.Lock()

        @wraps(read)
        def remembered(path: Path) -> T:
            with lock:  # Or each thread would read the file for itself.
                return cached(path, stamp_of(path))

        return remembered

    return decorate
