"""How much memory this process may take."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil


def memory_limit() -> int:
    """Return the machine's memory in bytes, or less where a container or `ulimit` says so."""
    limits = [psutil.virtual_memory().total]
    if sys.platform == "linux":
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)
