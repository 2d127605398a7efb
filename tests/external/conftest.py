import pytest

import bovw_studio as bovw
from tests.external.graphs import write_tints
from tests.small_projects import QUICK


@pytest.fixture(scope="package")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adding")
    bovw.run(write_tints(folder / "tints"), **QUICK).save(folder / "p.bovw")
    return folder / "p.bovw"


@pytest.fixture
def project(saved):
    return bovw.load(saved)
