import hashlib
import io
import random
import socket
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bovw_studio.datasets.downloads import SAMPLES, Sample, SampleFile, download_sample
from bovw_studio.errors import CancelledError, DatasetError, OutputError
from bovw_studio.work.progress import Progress

IMAGES = {f"set/cat/{n}.jpg": random.Random(n).randbytes(100_000) for n in range(4)}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/moving":  # Each visit gets a new address, and the first has expired.
            self.send_response(302)
            self.send_header("Location", f"/signed-{self.server.requests.count(self.path)}")
            self.end_headers()
            return
        content = self.server.files.get(self.path)
        self.send_response(404 if content is None else 200)
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def offer(server, name, content, inner_tar=None):
    server.files[f"/{name}"] = content
    address = f"http://127.0.0.1:{server.server_port}/{name}"
    return SampleFile(name, address, f"md5:{hashlib.md5(content).hexdigest()}", inner_tar)


def offer_archive(server, files):
    packed, outer = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    with zipfile.ZipFile(outer, "w") as archive:
        archive.writestr("inner/set.tar.gz", packed.getvalue())
    return offer(server, "set.zip", outer.getvalue(), "inner/set.tar.gz")


def sample_of(*files):
    return Sample("toy", "Toy", "paper", 1, "nobody", files)


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_a_sample_is_fetched_and_unpacked_once(server, tmp_path):
    sample = sample_of(offer_archive(server, IMAGES), offer(server, "labels.gz", b"labels"))
    statuses = []
    folder = download_sample(sample, Progress(statuses.append), tmp_path)
    assert files_in(folder) == IMAGES | {"labels.gz": b"labels"}
    assert list(tmp_path.iterdir()) == [folder]
    assert {s.stage for s in statuses if 0 < s.fraction < 1} == {"Downloading Toy", "Unpacking Toy"}
    assert download_sample(sample, Progress(), tmp_path) == folder
    assert server.requests == ["/set.zip", "/labels.gz"]


@pytest.mark.parametrize(("stage", "requests"), [("Downloading Toy", 2), ("Unpacking Toy", 1)])
def test_cancelling_leaves_nothing_that_looks_whole(server, tmp_path, stage, requests):
    sample = sample_of(offer_archive(server, IMAGES))
    progress = Progress(
        lambda status: status.stage == stage and status.fraction and progress.cancel()
    )
    with pytest.raises(CancelledError):
        download_sample(sample, progress, tmp_path)
    assert not (tmp_path / "toy").exists()
    assert files_in(download_sample(sample, Progress(), tmp_path)) == IMAGES
    assert len(server.requests) == requests


@pytest.mark.parametrize(("served", "message"), [(b"other", "checksum"), (None, "answered 404")])
def test_a_wrong_answer_is_refused(server, tmp_path, served, message):
    sample = sample_of(offer(server, "labels.gz", b"labels"))
    server.files["/labels.gz"] = served
    with pytest.raises(DatasetError, match=message):
        download_sample(sample, Progress(), tmp_path)
    assert files_in(tmp_path) == {}


def test_offline_it_says_so(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        file = SampleFile("a", f"http://127.0.0.1:{deaf.getsockname()[1]}/a", "md5:0")
        with pytest.raises(DatasetError, match="offline"):
            download_sample(sample_of(file), Progress(), tmp_path)


def test_nothing_is_unpacked_outside_the_folder(server, tmp_path):
    sample = sample_of(offer_archive(server, {"../../../stray.jpg": b"x"}))
    with pytest.raises(DatasetError, match="outside the destination"):
        download_sample(sample, Progress(), tmp_path)
    assert not list(tmp_path.rglob("stray.jpg"))


def test_an_unwritable_place_is_reported_before_the_download(server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError):
        download_sample(sample_of(offer(server, "a", b"a")), Progress(), tmp_path / "file")
    assert server.requests == []


def test_listing_the_samples_imports_nothing_heavy():
    code = "import sys, bovw_studio.datasets.downloads; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pooch", "requests", "numpy", "cv2"} & set(modules)


@pytest.mark.realdata
def test_the_checksums_of_mnist_are_those_of_the_original_files(real_data):
    (mnist,) = (sample for sample in SAMPLES if sample.id == "mnist")
    for file in mnist.files:
        content = (real_data / "mnist" / file.name).read_bytes()
        assert file.checksum == f"md5:{hashlib.md5(content).hexdigest()}"


def test_a_retry_starts_from_the_first_address(server, tmp_path):
    file = offer(server, "moving", b"content")
    server.files["/signed-2"] = b"content"
    assert files_in(download_sample(sample_of(file), Progress(), tmp_path)) == {
        "moving": b"content"
    }
    assert server.requests == ["/moving", "/signed-1", "/moving", "/signed-2"]
