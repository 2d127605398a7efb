"""Reading a container once, for as long as it stays the same, and naming what is wrong with it."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from cachetools import LRUCache, cached

from bovw_studio.errors import DatasetError

T = TypeVar("T")


def stamp_of(path: str | Path) -> str:
    """Return text that changes when the file does. Copying can keep the mtime, but not the ctime."""
    status = os.stat(path)  # noqa: PTH116  # Making a Path costs more than the call.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def remembering(files: int) -> Callable[[Callable[[Path], T]], Callable[[Path], T]]:
    """Cache a reader's results for so many files. Threads wait for the one that is reading."""
    return cached(
        LRUCache(files), lambda path: (path, stamp_of(path)), condition=threading.Condition()
    )


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    """Turn whatever a library raises on reading the file into a DatasetError."""
    try:
        yield
    except DatasetError:
        raise
    except (PermissionError, FileNotFoundError) as error:
        raise DatasetError(f"Cannot read {path.name}: {os.strerror(error.errno or 0)}.") from error
    except Exception as error:  # Each library has half a dozen exceptions for damage.
        raise DatasetError(
            f"{path.name} is truncated or damaged. Download or copy it again."
        ) from error
