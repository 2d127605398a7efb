import shutil

import pytest

from tests.small_projects import full_project, write_stripes


@pytest.fixture(scope="package")
def made(tmp_path_factory):
    """A full project as it is in memory, and the folder that holds its file and its dataset."""
    folder = tmp_path_factory.mktemp("made")
    project = full_project(write_stripes(folder / "stripes"))
    project.save(folder / "stripes.bovw")
    return project, folder


@pytest.fixture
def home(made, tmp_path):
    """A copy of that folder, for a test to change."""
    return shutil.copytree(made[1], tmp_path / "home")
