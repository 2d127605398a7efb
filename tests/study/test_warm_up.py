import subprocess

import pytest

from bovw_studio.errors import CancelledError
from bovw_studio.study.warm_up import warm_up
from bovw_studio.work.progress import Progress


@pytest.fixture
def started(monkeypatch):
    processes, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda c: processes.append(start(c)) or processes[-1])
    return processes


def test_warming_up_runs_to_its_end(started):
    warm_up(Progress())
    assert [process.returncode for process in started] == [0]


def test_a_cancel_ends_the_process(started):
    progress = Progress()
    progress.cancel()
    with pytest.raises(CancelledError):
        warm_up(progress)
    assert started[0].returncode not in (None, 0)
