import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from bovw_studio.storage.cache import Cache
from bovw_studio.work.workers import Work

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
    """Keep tests out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOVW_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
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
