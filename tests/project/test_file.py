import errno
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.datasets.edits import Edits
from bovw_studio.errors import DatasetError, OutputError
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import open_project, save_project
from tests.small_projects import current, write_stripes


def test_a_reopened_project_scores_exactly_as_before(made):
    project, folder = made
    reopened, compared = bovw.load(folder / "stripes.bovw"), set()
    images = sorted((folder / "stripes").glob("*/*-1?.png"))
    assert reopened.studies() == project.studies()
    for number in project.studies():
        assert reopened.select(number).results() == project.select(number).results()
        for name in project.results()["classifiers"]:
            both = project, reopened
            before, after = (each.classify(images, classifier=name) for each in both)
            assert before == after
            before, after = (each.explain(images[0], "down", classifier=name) for each in both)
            assert np.array_equal(before, after)
            compared.add((current(project).study.settings.has_words, name))
    assert len(compared) == 9 + 2


def test_a_project_keeps_its_audit_sweep_repair_and_edits(made):
    project, folder = made
    contents = open_project(folder / "stripes.bovw").contents
    first, repaired, _ = contents.records
    assert bovw.load(folder / "stripes.bovw").select(1).audit() == project.select(1).audit()
    assert first.sweep == current(project).sweep
    assert (repaired.repair.findings, repaired.repair_of) == (("frame:across",), 1)
    assert repaired.study.dataset.entries == current(project.select(2)).study.dataset.entries
    assert contents.edits == Edits(("down/down-0.png",), (), {"down/down-1.png": "slanted"})
    assert contents.current_number == 3


def test_a_project_file_holds_only_json_and_arrays(made):
    with zipfile.ZipFile(made[1] / "stripes.bovw") as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}


def test_a_project_moved_with_its_dataset_just_opens(home):
    project = bovw.load(home / "stripes.bovw")
    assert current(project).study.dataset.root == home / "stripes"
    assert not any(project.changes().values())


def test_a_project_moved_alone_finds_its_dataset_where_it_was(made, tmp_path):
    project = bovw.load(shutil.copy(made[1] / "stripes.bovw", tmp_path))
    assert current(project).study.dataset.root == made[1] / "stripes"


def test_a_project_is_told_where_its_dataset_went(home, tmp_path):
    project = bovw.load(home / "stripes.bovw")
    (home / "stripes").rename(tmp_path / "elsewhere")
    with pytest.raises(DatasetError, match="does not hold this project's images"):
        project.locate(write_stripes(tmp_path / "other", count=3, seed=1))
    project.locate(tmp_path / "elsewhere")
    assert not any(project.changes().values())


def test_a_full_disk_leaves_the_earlier_file_whole(home, monkeypatch):
    path = home / "stripes.bovw"
    project, before = bovw.load(path).select(1), path.read_bytes()

    def fail(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    for module, name in [(np.lib.format, "write_array"), (os, "fsync")]:
        with monkeypatch.context() as patch:
            patch.setattr(module, name, fail)
            with pytest.raises(OutputError, match="No space left"):
                project.save(path)
        assert path.read_bytes() == before
        assert sorted(item.name for item in home.iterdir()) == ["stripes", "stripes.bovw"]


def test_a_project_is_never_saved_inside_its_dataset(home):
    with pytest.raises(OutputError, match="inside the dataset"):
        save_project(open_project(home / "stripes.bovw").contents, home / "stripes" / "inside.bovw")


def test_repeating_a_study_goes_back_to_the_original(made):
    contents = open_project(made[1] / "stripes.bovw").contents
    again = contents.adding(replace(contents.records[0].study))
    assert (len(again.records), again.current_number) == (3, 1)


def test_removing_the_current_study_leaves_the_latest_current(made):
    contents = open_project(made[1] / "stripes.bovw").contents.removing(3)
    assert contents.current_number == 2
    assert contents.removing(1).removing(2).current is Contents().current
