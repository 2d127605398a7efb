"""The connection to a Dask scheduler."""

import concurrent.futures
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bovw_studio.errors import ClusterError
from bovw_studio.version import __version__
from bovw_studio.work.libraries import use_one_thread_per_chunk

TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Cluster:
    """A Dask cluster's executor, and the number of threads that its workers have in all."""

    executor: concurrent.futures.Executor
    threads: int


@contextmanager
def connected(address: str, dataset_root: Path | None) -> Iterator[Cluster]:
    """Connect, and check that every worker can do the work. Raises ClusterError if one cannot."""
    if not find_spec("distributed"):
        raise ClusterError('A scheduler needs Dask. Install it with: pip install ".[cluster]"')
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "or run without a scheduler."
        ) from error

    def find_problem() -> str | None:
        # Nested, so that it travels by value to workers that lack this package.
        try:
            from bovw_studio.version import __version__ as theirs
        except ImportError:
            return "BoVW Studio is not installed there"
        if theirs != __version__:
            return f"it has BoVW Studio {theirs}, and this is {__version__}"
        if dataset_root and not os.access(dataset_root, os.R_OK):
            return f"it cannot see {dataset_root}. Mount the dataset at that path on every worker"
        return None

    def limit_threads() -> None:
        use_one_thread_per_chunk()  # What it returns cannot travel back.

    with client:
        try:
            client.wait_for_workers(1, timeout=TIMEOUT_SECONDS)
        except TimeoutError as error:
            raise ClusterError(
                f"The scheduler has no workers. Start some with `dask worker {address}`."
            ) from error
        _check_python(client.get_versions())
        for worker, problem in client.run(find_problem).items():
            if problem:
                raise ClusterError(f"The worker at {worker} cannot help: {problem}.")
        client.run(limit_threads)
        try:
            yield Cluster(client.get_executor(pure=False), sum(client.nthreads().values()))
        except (concurrent.futures.CancelledError, KilledWorker, TimeoutError) as error:
            raise ClusterError(
                f"The cluster at {address} lost its scheduler or its workers. Restart them and run "
                "again: finished stages are cached."
            ) from error


def _check_python(versions: Any) -> None:
    """Before any function is sent, since another version's bytecode would crash the worker."""
    ours = "{}.{}".format(*sys.version_info)
    parts = {f"The worker at {name}": own for name, own in versions["workers"].items()}
    for name, own in ({"The scheduler": versions["scheduler"]} | parts).items():
        if (theirs := ".".join(own["packages"]["python"].split(".")[:2])) != ours:
            raise ClusterError(f"{name} runs Python {theirs}, and this is {ours}. Use one version.")
