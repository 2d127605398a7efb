"""Compiling the kernels ahead of need. This imports nothing slow, so that it can begin at once."""

from bovw_studio.work.processes import WorkerPool
from bovw_studio.work.progress import Progress


def warm_up(workers: WorkerPool, progress: Progress) -> None:
    """Compile in a worker. The compiler cannot be cancelled, so the worker is killed instead."""
    workers.run(_precompile, progress, patience=0)


def _precompile(_: Progress) -> None:
    from bovw_studio.study.precompile import precompile

    precompile()
