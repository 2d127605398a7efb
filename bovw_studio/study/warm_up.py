"""Compiling the kernels ahead of need. This imports nothing slow, so that it can begin at once."""

import subprocess
import sys
import time

from bovw_studio.work.progress import Progress

ARGUMENTS = ["-P", "-m", "bovw_studio.study.precompile"]


def warm_up(progress: Progress) -> None:
    """In another process, since compiling holds the GIL."""
    # Not multiprocessing, which would run the program that opened the window a second time.
    with subprocess.Popen([sys.executable, *ARGUMENTS]) as process:
        try:
            while process.poll() is None:
                progress.check()
                time.sleep(0.1)
        finally:
            process.kill()
