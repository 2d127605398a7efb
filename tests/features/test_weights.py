"""Getting the weights, with a stand-in for them on a server of our own."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import bovw_studio as bovw
from bovw_studio.features.dinov2 import weights
from tests.small_projects import QUICK, write_stripes

CONTENT = bytes(range(256)) * 1_000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(200)
        self.send_header("Content-Length", len(CONTENT))
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.requests = CONTENT, []
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("BOVW_WEIGHTS_DIR", str(tmp_path / "weights"))
        monkeypatch.setattr(weights, "SHA256", hashlib.sha256(CONTENT).hexdigest())
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_they_are_fetched_once_at_the_pinned_revision_with_a_word(server, caplog):
    for _ in range(2):
        bovw.download("dinov2-small")
    (asked,) = server.requests
    assert asked.startswith("/facebook/dinov2-small/resolve/ed25f3a")
    assert weights.read_weights(weights.weights_folder()) == CONTENT
    assert caplog.text.count("Downloading DINOv2-small (88 MB") == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [(CONTENT[::-1], "checksum is wrong"), (CONTENT[:9_000], "cut off")],
    ids=["wrong", "short"],
)
def test_a_bad_download_names_its_cause_and_leaves_nothing(server, content, cause):
    server.content = content
    with pytest.raises(bovw.BovwError, match=cause):
        bovw.download("dinov2-small")
    assert not list(weights.weights_folder().iterdir())


def test_with_no_network_learned_says_how_to_get_them_and_others_work(monkeypatch, tmp_path):
    root = write_stripes(tmp_path / "stripes", count=6)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(bovw.BovwError, match=r"offline.*bovw download dinov2-small.*--weights"):
            bovw.run(root, preset="learned")
        assert bovw.run(root, **QUICK).studies()


def test_they_are_carried_in_a_folder_and_checked_there(tmp_path):
    folder = tmp_path / "stick"
    bovw.download("dinov2-small", folder)
    assert not weights.has_weights()
    weights.install_weights(folder)
    assert weights.has_weights()
    (folder / weights.FILE).write_bytes(b"Something else.")
    with pytest.raises(bovw.BovwError, match="digest is wrong"):
        bovw.run(tmp_path, preset="learned", weights=folder)
