import threading

import pytest

from bovw_studio.errors import CancelledError, OutputError, SettingsError
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, working

pytestmark = pytest.mark.filterwarnings("error")


def test_results_keep_their_order_when_later_chunks_finish_first(work):
    last_done = threading.Event()

    def square(number):
        if number == 0:
            assert last_done.wait(60)
        if number == 3:
            last_done.set()
        return number**2

    assert list(work.map("Squaring", square, range(4))) == [0, 1, 4, 9]


def test_a_lone_chunk_runs_on_the_calling_thread(work):
    assert list(work.spread(lambda _: threading.get_ident(), [0])) == [threading.get_ident()]
    assert list(work.spread(abs, [])) == []


@pytest.mark.parametrize("jobs", [1, 2])
def test_stopping_early_is_quiet_and_leaves_no_thread(jobs):
    before = set(threading.enumerate())
    results = Work(jobs=jobs).spread(abs, range(1_000))
    next(results)
    results.close()
    assert set(threading.enumerate()) <= before


def test_a_failure_arrives_only_when_the_running_chunks_have_ended(work):
    started, ended = threading.Event(), []

    def run(number):
        if number == 0:
            started.wait(60)
            raise KeyError(number)
        started.set()
        ended.append(sum(range(3_000_000)))

    before = set(threading.enumerate())
    with pytest.raises(KeyError):
        list(work.spread(run, range(2)))
    assert ended
    assert set(threading.enumerate()) <= before


def test_no_chunk_starts_after_a_cancel(work):
    started = []

    def run(number):
        started.append(number)
        work.progress.cancel()

    with pytest.raises(CancelledError):
        list(work.map("Running", run, range(100)))
    assert len(started) <= work.jobs


def test_a_plan_gives_the_fraction_of_the_whole():
    seen = []
    progress = Progress(seen.append)
    progress.plan({"short": 1, "long": 3})
    for stage in ("short", "long"):
        progress.begin(stage, 2)
        progress.advance()
    progress.begin("unplanned")
    assert [status.fraction for status in seen] == [0, 0.125, 0.25, 0.625, None]


def test_bad_jobs_and_a_cache_inside_the_dataset_are_refused(tmp_path):
    with pytest.raises(SettingsError, match="at least 1"), working(jobs=0):
        pass
    with pytest.raises(OutputError, match="inside"), working(tmp_path, cache_dir=tmp_path / "c"):
        pass
