"""Getting the weights, with a stand-in for them on a server of our own."""

import hashlib
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

import bovw_studio as bovw
from bovw_studio.errors import CancelledError, WeightsError
from bovw_studio.features.networks.weights import DINOV2, SIGLIP, TENSORS
from bovw_studio.work.progress import Progress
from tests.small_projects import QUICK, write_stripes

CONTENT = bytes(range(256)) * 1_000


class Handler(BaseHTTPRequestHandler):
    """Answers as the Hugging Face Hub does, and hangs up after `server.most` bytes of a file."""

    def do_HEAD(self):
        self.server.headers = self.headers
        self.answer(self.server.status, len(CONTENT))

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.server.requests.append((self.path, start))
        self.answer(206 if start else 200, len(CONTENT) - start)
        self.wfile.write(self.server.content[start:][: self.server.most])

    def answer(self, status, length):
        self.send_response(status)
        self.send_header("Content-Length", length)
        self.send_header("ETag", '"stand-in"')
        self.send_header("X-Repo-Commit", self.path.split("/")[-2])
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.requests = CONTENT, []
        server.status, server.most = 200, None
        monkeypatch.setenv("HF_TOKEN", "stand-in")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("BOVW_WEIGHTS_DIR", str(tmp_path / "weights"))
        for digests in (DINOV2.digests, SIGLIP.digests):
            for name in digests:
                monkeypatch.setitem(digests, name, hashlib.sha256(CONTENT).hexdigest())
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_they_are_fetched_once_at_the_pinned_revision_with_a_word(server, caplog):
    for _ in range(2):
        bovw.download("dinov2-small")
    ((asked, _),) = server.requests
    assert asked.startswith("/facebook/dinov2-small/resolve/ed25f3a")
    assert (DINOV2.folder / TENSORS).read_bytes() == CONTENT
    assert caplog.text.count("Downloading DINOv2-small (88 MB") == 1
    assert [path.name for path in DINOV2.folder.iterdir()] == [TENSORS]


def test_the_server_gets_the_token_and_no_telemetry(server):
    before = constants.HF_HUB_DISABLE_TELEMETRY, constants.DOWNLOAD_CHUNK_SIZE
    bovw.download("dinov2-small")
    assert server.headers["Authorization"] == "Bearer stand-in"
    assert "agent/" not in server.headers["User-Agent"]
    assert before == (constants.HF_HUB_DISABLE_TELEMETRY, constants.DOWNLOAD_CHUNK_SIZE)


def test_a_dropped_download_resumes(server):
    server.most = 3 * 2**16
    bovw.download("dinov2-small")
    assert [start for _, start in server.requests] == [0, server.most]
    assert (DINOV2.folder / TENSORS).read_bytes() == CONTENT


def test_it_reports_progress_and_a_cancel_leaves_nothing():
    progress = Progress(lambda status: status.fraction and progress.cancel())
    with pytest.raises(CancelledError):
        bovw.download("dinov2-small", progress=progress)
    assert not list(DINOV2.folder.iterdir())


def test_offline_mode_asks_no_server(server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)  # As the variable does, at import.
    with pytest.raises(WeightsError, match=r"offline.*--preset standard"):
        bovw.download("dinov2-small")
    assert not hasattr(server, "headers")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"content": CONTENT[::-1]}, "checksum is wrong"),
        ({"most": 9_000}, "cut off"),
        ({"status": 404}, "answered 404"),
        ({"status": 503}, "answered 503"),
    ],
    ids=["wrong", "short", "missing", "down"],
)
def test_a_bad_download_names_its_cause_and_leaves_nothing(server, monkeypatch, fault, cause):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    vars(server).update(fault)
    with pytest.raises(bovw.BovwError, match=cause):
        bovw.download("dinov2-small")
    assert not list(DINOV2.folder.iterdir())


def test_with_no_network_learned_says_how_to_get_them_and_others_work(monkeypatch, tmp_path):
    root = write_stripes(tmp_path / "stripes", count=6)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        began = time.monotonic()
        with pytest.raises(
            WeightsError, match=r"offline.*download dinov2-small.*--preset standard"
        ):
            bovw.run(root, preset="learned")
        assert time.monotonic() - began < 15  # The library's own retries take 23 s.
        assert bovw.run(root, **QUICK).studies()


def test_they_are_carried_in_a_folder_and_checked_there(tmp_path):
    folder = tmp_path / "stick"
    bovw.download("dinov2-small", folder)
    assert not DINOV2.is_here
    DINOV2.install(folder)
    assert DINOV2.is_here
    (folder / TENSORS).write_bytes(b"Something else.")
    with pytest.raises(bovw.BovwError, match="digest is wrong"):
        bovw.run(tmp_path, preset="learned", weights=folder)


def test_the_second_network_comes_with_its_pieces_and_leaves_the_first_alone(server):
    bovw.download("siglip-base")
    assert [path.split("/")[-1] for path, _ in server.requests] == list(SIGLIP.digests)
    assert (SIGLIP.is_here, DINOV2.is_here) == (True, False)
