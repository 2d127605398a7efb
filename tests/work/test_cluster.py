"""The tests share one cluster, and the last of them use up its workers."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.errors import CancelledError, ClusterError, ImageError
from bovw_studio.features.vocabulary import EXTRACTING
from bovw_studio.storage.keys import content_key
from bovw_studio.study.pipeline import run_study
from bovw_studio.work import cluster
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import working
from tests.external.graphs import write_tints

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    file = folder / "scheduler.json"
    with dask(folder, "scheduler", "--port", 0, "--scheduler-file", file) as process:
        while not (file.exists() and file.read_text().endswith("}")):
            assert process.poll() is None
            time.sleep(0.05)
        yield json.loads(file.read_text())["address"]


@pytest.fixture(scope="module")
def workers(scheduler, with_weights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    arguments = "worker", scheduler, "--no-nanny", "--nthreads", 2, "--local-directory", folder
    with ExitStack() as stack:
        processes = [stack.enter_context(dask(folder, *arguments)) for _ in range(2)]
        with distributed.Client(scheduler) as client:
            client.wait_for_workers(2, timeout=120)
        yield processes


def run_remotely(local, scheduler, cache_dir, progress=None):
    settings = replace(local.settings, classifiers=("adaboost", "chi2_svm"))
    root = local.dataset.root
    with working(root, progress=progress, cache_dir=cache_dir, scheduler=scheduler) as work:
        return run_study(list_dataset(root, work.progress), settings, work)


def assert_same(remote, local):
    assert content_key(remote.features) == content_key(local.features)
    np.testing.assert_array_equal(remote.counts, local.counts)
    for name, result in remote.results.items():
        np.testing.assert_array_equal(result.scores, local.results[name].scores)


def process_ids(work):
    return set(work.map("Asking", lambda _: os.getpid(), range(20)))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "TIMEOUT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ClusterError, match=f"answers at {address}"), working(scheduler=address):
            pass


def test_a_dataset_that_the_workers_cannot_see_is_named(scheduler, workers, tmp_path):
    with (
        pytest.raises(ClusterError, match=r"cannot see .*elsewhere"),
        working(tmp_path / "elsewhere", scheduler=scheduler),
    ):
        pass


def test_a_worker_on_another_python_is_named_before_anything_is_sent(
    scheduler, workers, monkeypatch
):
    get_versions = distributed.Client.get_versions

    def with_another(client):
        versions = get_versions(client)
        next(iter(versions["workers"].values()))["packages"]["python"] = "3.99.1.final.0"
        return versions

    monkeypatch.setattr(distributed.Client, "get_versions", with_another)
    with (
        pytest.raises(ClusterError, match=r"worker at .* runs Python 3\.99"),
        working(scheduler=scheduler),
    ):
        pass


def test_chunks_run_on_the_workers(scheduler, workers):
    with working(scheduler=scheduler) as work:
        assert process_ids(work) == {worker.pid for worker in workers}


@pytest.mark.filterwarnings("error::UserWarning")
def test_errors_and_cancels_reach_the_caller(scheduler, workers):
    def fail(_):
        raise ImageError("cat.jpg", "it is gone")

    with working(scheduler=scheduler) as work:
        with pytest.raises(ImageError, match=r"cat\.jpg: it is gone"):
            list(work.map("Failing", fail, range(4)))
        results = work.map("Counting", abs, range(1_000))
        next(results)
        work.progress.cancel()
        with pytest.raises(CancelledError):
            next(results)


def test_losing_the_chunks_on_the_way_gives_a_message(scheduler, workers):
    with pytest.raises(ClusterError, match="lost its scheduler"), working(scheduler=scheduler):
        raise distributed.client.FutureCancelledError("chunk", "scheduler-connection-lost")


def test_a_study_on_the_cluster_equals_the_local_one(scheduler, workers, demo_study, tmp_path):
    assert_same(run_remotely(demo_study, scheduler, tmp_path), demo_study)


def test_an_audit_on_the_cluster_equals_the_local_one(scheduler, workers, tmp_path):
    root = write_tints(tmp_path / "tints")
    local = bovw.audit(root, cache_dir=tmp_path / "here")
    remote = bovw.audit(root, cache_dir=tmp_path / "there", scheduler=scheduler)
    assert remote.to_dict() == local.to_dict()


def test_a_study_outlives_a_killed_worker(scheduler, workers, demo_study, tmp_path):
    victim, survivor = workers
    steps = []

    def kill_halfway(status):
        steps.append(status.stage)
        if steps.count(EXTRACTING) == 2:
            victim.kill()

    assert_same(run_remotely(demo_study, scheduler, tmp_path, Progress(kill_halfway)), demo_study)
    assert victim.wait(60) != 0
    with working(scheduler=scheduler) as work:
        assert process_ids(work) == {survivor.pid}


def test_a_run_whose_last_worker_dies_can_be_cancelled(scheduler, workers):
    with working(scheduler=scheduler) as work:
        results = work.spread(time.sleep, [0, 600], local=False)
        next(results)
        for worker in workers:
            worker.kill()
        work.progress.cancel()
        with pytest.raises(CancelledError):
            next(results)


def test_a_scheduler_without_workers_says_so(scheduler, workers, monkeypatch):
    with distributed.Client(scheduler) as client:
        for worker in workers:
            worker.kill()
        while client.nthreads():
            time.sleep(0.05)
    monkeypatch.setattr(cluster, "TIMEOUT_SECONDS", 2)
    with pytest.raises(ClusterError, match="no workers"), working(scheduler=scheduler):
        pass
