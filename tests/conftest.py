import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from sklearn.datasets import load_digits

from bovw_studio.datasets.demo import make_demo
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.errors import WeightsError
from bovw_studio.features.networks import runtime
from bovw_studio.features.networks.weights import DINOV2, SIGLIP
from bovw_studio.storage.cache import Cache
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings
from bovw_studio.work.libraries import use_one_thread_per_chunk
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work, working

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep tests out of the user's own cache and weights."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOVW_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("BOVW_WEIGHTS_DIR", str(tmp_path_factory.mktemp("no-weights")))
        yield


@pytest.fixture(scope="session")
def real_weights(request, tmp_path_factory):
    """A folder with the network's own weights."""
    return _weights_in(tmp_path_factory.mktemp("weights"), DINOV2, request)


@pytest.fixture
def with_text_weights(request, monkeypatch, tmp_path):
    monkeypatch.setenv("BOVW_WEIGHTS_DIR", str(tmp_path / "weights"))
    yield _weights_in(SIGLIP.folder, SIGLIP, request)
    runtime._session.cache_clear()
    shutil.rmtree(SIGLIP.folder)


def _weights_in(folder, weights, request):
    """They are downloaded only once, and copied, or graphs of earlier code would lie beside them."""
    try:
        kept = weights.download(Progress(), request.config.cache.mkdir(weights.id))
    except WeightsError as error:
        if os.environ.get("BOVW_TEST_WEIGHTS") == "required":
            raise
        pytest.skip(str(error))
    weights.install(kept, folder)
    return folder


@pytest.fixture(scope="module")
def with_weights(real_weights):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOVW_WEIGHTS_DIR", str(real_weights))
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("BOVW_TEST_DATA")
    if not folder:
        pytest.skip("BOVW_TEST_DATA does not name a folder of real datasets")
    return Path(folder).resolve()


@pytest.fixture
def work(tmp_path_factory):
    """Two threads and an empty cache."""
    return Work(cache=Cache(tmp_path_factory.mktemp("cold-cache")), jobs=2)


@pytest.fixture(scope="session", autouse=True)
def one_thread_per_chunk():
    """As in a real run. BLAS's own threads crawl on a busy machine."""
    with use_one_thread_per_chunk():
        yield


@pytest.fixture(scope="session")
def demo_root(tmp_path_factory, private_cache):
    """A small demo dataset. Copy it before changing it."""
    root = tmp_path_factory.mktemp("datasets") / "demo"
    with working(jobs=2) as work:
        make_demo(root, work, images_per_category=24)
    return root


@pytest.fixture(scope="session")
def demo_study(demo_root):
    """All nine models of visual words."""
    return _run(demo_root, Settings.from_preset("standard", words=48, sizes=(2.0, 4.0)))


@pytest.fixture(scope="session")
def digits_root(tmp_path_factory):
    """scikit-learn's digits as MNIST keeps its own: 1,200 to train and 597 to test."""
    root = tmp_path_factory.mktemp("datasets") / "digits"
    root.mkdir()
    digits = load_digits()
    enlarged = [cv2.resize(image, (16, 20)) for image in digits.images / 16]
    inked = np.clip(2 * np.array(enlarged) - 0.5, 0, 1)
    images = np.pad(np.rint(255 * inked), ((0, 0), (4, 4), (6, 6)))
    for part, rows in {"train": slice(1200), "t10k": slice(1200, None)}.items():
        _write_idx(root / f"{part}-images-idx3-ubyte", images[rows])
        _write_idx(root / f"{part}-labels-idx1-ubyte", digits.target[rows])
    return root


@pytest.fixture(scope="session")
def digits_study(digits_root, private_cache):
    """Both models of pixels."""
    return _run(digits_root, Settings.from_preset("pixels"))


def _run(root, study_settings):
    with working(root, jobs=2) as work:
        return run_study(list_dataset(root, work.progress), study_settings, work)


def _write_idx(path, array):
    header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    path.write_bytes(header + array.astype(np.uint8).tobytes())
