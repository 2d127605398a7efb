import os
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from bovw_studio.errors import CancelledError, ImageError, WorkerError
from bovw_studio.work.processes import WorkerPool
from bovw_studio.work.progress import Progress

ORPHANING = """
import os
from bovw_studio.work.processes import WorkerPool
from bovw_studio.work.progress import Progress
from tests.work.test_processes import ignore_cancel
workers = WorkerPool()
def die(_):
    workers.start_spare()
    os._exit(0)
workers.run(ignore_cancel, Progress(die))
"""


INTERRUPTED = """
import os, signal, sys
from bovw_studio.work.processes import WorkerPool
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work
from tests.work.test_processes import ignore_cancel

workers = WorkerPool()

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.

def load(is_slow):
    if is_slow:
        interrupt = Progress(lambda _: os.kill(os.getpid(), signal.SIGINT))
        workers.run(ignore_cancel, interrupt, patience=0)

try:
    list(Work(jobs=int(sys.argv[1])).spread(load, [True, False]))
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture
def workers():
    pool = WorkerPool()
    yield pool
    pool.close()


def process_id(progress):
    print("Noise on standard output.", flush=True)
    for stage in ("First", "Second"):
        progress.begin(stage)
    return os.getpid()


def standard_input_is_null(_):
    return os.path.samestat(os.fstat(0), Path(os.devnull).stat())


def give(value, _):
    return value


def fail(error, _):
    raise error


def fail_unpicklably(_):
    raise ValueError(threading.Lock())


def die(_):
    os._exit(7)


def tidy_up_on_cancel(path, progress):
    try:
        progress.begin("Waiting")
        while not time.sleep(0.005):
            progress.check()
    finally:
        path.touch()


def ignore_cancel(progress):
    progress.begin("Sleeping")
    time.sleep(1_000)


def cancelled_once_begun():
    progress = Progress(lambda _: progress.cancel())
    return progress


def test_a_job_runs_in_another_process_that_reports_and_is_used_again(workers):
    statuses = []
    first = workers.run(process_id, Progress(statuses.append))
    assert [status.stage for status in statuses] == ["First", "Second"]
    assert os.getpid() != first == workers.run(process_id, Progress())


def test_a_worker_leaves_standard_input_to_libraries(workers):
    """On Windows, importing NumPy hangs while another thread waits on descriptor 0."""
    assert workers.run(standard_input_is_null, Progress())


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("threads", ["1", "2"])
def test_the_first_ctrl_c_stops_a_job_that_never_looks_up(threads):
    command = [sys.executable, "-c", INTERRUPTED, threads]
    assert subprocess.run(command, timeout=120).returncode == 130


def test_large_arrays_of_any_layout_go_there_and_back(workers):
    array = np.arange(600_000).reshape(600, 1_000)
    sent = [array, array.T, array[::2], array[:0]]
    for there, back in zip(sent, workers.run(partial(give, sent), Progress()), strict=True):
        np.testing.assert_array_equal(back, there, strict=True)
        assert back.flags.writeable


def test_an_error_arrives_as_itself_with_its_traceback(workers):
    with pytest.raises(ImageError, match="a: broken") as raised:
        workers.run(partial(fail, ImageError("a", "broken")), Progress())
    assert ", in fail" in raised.value.__notes__[0]
    with pytest.raises(RuntimeError, match=r"ValueError: .*lock"):
        workers.run(fail_unpicklably, Progress())


def test_a_worker_that_dies_gives_an_error_and_is_replaced(workers):
    with pytest.raises(WorkerError, match="ended with code 7"):
        workers.run(die, Progress())
    assert workers.run(process_id, Progress())


def test_a_cancel_crosses_over_and_the_job_tidies_up(workers, tmp_path):
    with pytest.raises(CancelledError):
        workers.run(partial(tidy_up_on_cancel, tmp_path / "tidy"), cancelled_once_begun())
    assert (tmp_path / "tidy").exists()
    assert workers.run(process_id, Progress())


def test_a_job_that_ignores_a_cancel_is_killed(workers):
    with pytest.raises(CancelledError):
        workers.run(ignore_cancel, cancelled_once_begun(), patience=0)


@pytest.mark.skipif(os.name != "posix", reason="probes a process by signal 0")
def test_closing_the_pool_ends_its_workers(workers):
    worker = workers.run(process_id, Progress())
    workers.close()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_no_worker_outlives_a_program_that_is_killed():
    # Workers inherit standard error, which so ends only when the last of them has.
    ended = subprocess.run([sys.executable, "-c", ORPHANING], stderr=subprocess.PIPE, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, b"")
