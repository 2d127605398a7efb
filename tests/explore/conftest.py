import shutil

import pytest

import bovw_studio as bovw
from tests.explore.scenes import project_with_a_weak_table


@pytest.fixture(scope="package")
def original(tmp_path_factory):
    project_with_a_weak_table(folder := tmp_path_factory.mktemp("lamps"))
    return folder


@pytest.fixture
def home(original, tmp_path):
    return shutil.copytree(original, tmp_path / "home")


@pytest.fixture
def project(home):
    return bovw.load(home / "p.bovw")
