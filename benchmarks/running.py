"""Running the real command line, and timing it by its own report of stages."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from bovw_studio.datasets.demo import make_demo
from bovw_studio.work.workers import working

BOVW = Path(sys.executable).with_name("bovw")


@dataclass(frozen=True)
class Run:
    output: Any
    seconds: float
    """From the start of the process to its end."""
    gigabytes: float
    """The peak resident memory of it and its helpers together."""
    stages: Counter[str]
    peaks: Counter[str]
    """The most bytes that were seen in each stage."""


def bovw(*arguments: object) -> Run:
    command = [BOVW, *map(str, arguments), "--json"]
    began = last = time.perf_counter()
    stages, stage = Counter[str](), "Starting"
    with tempfile.TemporaryFile() as output, ThreadPoolExecutor(1) as thread:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, text=True)
        sampled = thread.submit(_peak_bytes, psutil.Process(process.pid), lambda: stage)
        for line in process.stderr:
            now = time.perf_counter()
            stages[stage] += now - last
            stage, last = line.strip(), now
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            sys.exit(stage)
        output.seek(0)
        peak = max(1024 * usage.ru_maxrss, *sampled.result().values())
        return Run(json.load(output), seconds, peak / 2**30, stages, sampled.result())


def _peak_bytes(process: psutil.Process, stage: Callable[[], str]) -> Counter[str]:
    """The kernel keeps each process's own peak, but not that of their sum."""
    peaks = Counter[str]()
    while process.is_running():
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peaks |= Counter({stage(): sum(each.memory_info().rss for each in family)})
        time.sleep(0.25)
    return peaks


def study(dataset: Path, scratch: Path, *options: object) -> Run:
    """A study with its project and its cache in `scratch`: a cold one, if that is new."""
    return bovw("run", dataset, "-o", scratch / "study.bovw", "--cache-dir", scratch, *options)


def audit(scratch: Path) -> Run:
    """Of the study in `scratch`."""
    return bovw("audit", scratch / "study.bovw", "--cache-dir", scratch)


def compile_kernels() -> None:
    """Do a tiny study, so that no measured one pays for the first launch."""
    with tempfile.TemporaryDirectory() as name, working() as work:
        make_demo(Path(name, "demo"), work, images_per_category=8)
        for preset in ("paper", "standard"):
            study(Path(name, "demo"), Path(name, preset), "--preset", preset, "--words", 16)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, as the manual shows it."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
