import os
import sys
import threading
import time
from functools import partial

import psutil
import pytest

import bovw_studio as bovw
from bovw_studio.datasets import reading
from bovw_studio.errors import CancelledError, ImageError
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work
from tests.small_projects import write_stripes


def with_process(number):
    return number, os.getpid()


def fail(_):
    raise ImageError("a.png", f"met in {os.getpid()}")


def linger_in_a_helper(parent, _):
    if os.getpid() != parent:
        time.sleep(600)


def test_a_helper_takes_a_share_in_order_and_ends_with_the_work():
    with Work(jobs=2).helped() as work:
        numbers, processes = zip(*work.map("", with_process, range(40)), strict=True)
        assert {each for _, each in work.spread(with_process, range(4))} == {os.getpid()}
    assert numbers == tuple(range(40))
    (helper,) = set(processes) - {os.getpid()}
    assert not psutil.pid_exists(helper)


def test_the_function_is_sent_as_it_was_before_any_chunk_ran():
    state = {}
    with Work(jobs=2).helped() as work:
        shared = work.helpers.sharing(state.get, work.progress)
        state["cached"] = threading.Lock()  # It could not be pickled now.
        assert shared("cached") is None


def test_one_job_starts_no_helper():
    with Work(jobs=1).helped() as work:
        assert {each for _, each in work.map("", with_process, range(4))} == {os.getpid()}


def test_a_frozen_program_that_uses_the_api_is_not_started_again(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with Work(jobs=2).helped() as work:
        assert {each for _, each in work.map("", with_process, range(4))} == {os.getpid()}


def test_an_error_in_a_helper_arrives_as_itself():
    with Work(jobs=2).helped() as work, pytest.raises(ImageError) as raised:
        work.helpers.sharing(fail, work.progress)(0)
    assert raised.value.path == "a.png"
    assert raised.value.reason != f"met in {os.getpid()}"


def test_cancelling_does_not_wait_for_a_helper():
    progress = Progress()
    threading.Timer(0.5, progress.cancel).start()
    with Work(progress, jobs=2).helped() as work, pytest.raises(CancelledError):
        list(work.map("", partial(linger_in_a_helper, os.getpid()), range(4)))


def test_helpers_change_no_study_and_no_audit(tmp_path, monkeypatch):
    write_stripes(tmp_path / "dataset", count=70, seed=1)

    def outcome(name):
        options = {"jobs": 2, "cache_dir": tmp_path / name}
        project = bovw.run(tmp_path / "dataset", words=16, classifiers=["logistic"], **options)
        return project.results()["classifiers"]["logistic"]["ap"], project.audit(**options)

    alone = outcome("alone")
    monkeypatch.setattr(reading, "_IMAGES_WORTH_HELPERS", 1)
    assert outcome("helped") == alone
