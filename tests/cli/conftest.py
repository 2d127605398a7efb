import json
import shutil
import sys
from dataclasses import dataclass

import pytest

import bovw_studio
from bovw_studio.cli.app import main
from tests.small_projects import QUICK, write_stripes


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture(scope="package")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    bovw_studio.run(write_stripes(folder / "data"), **QUICK).save(folder / "p.bovw")
    (folder / "notes.txt").write_text("Not an image.")
    return folder


@pytest.fixture
def bovw(prepared, tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds the dataset `data` and its project `p.bovw`."""
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "home"))

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["bovw", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Outcome(ending.value.code, *capsys.readouterr())

    return run
