import pickle
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio import operations
from bovw_studio.checks.artifacts.survey import Survey
from bovw_studio.checks.check import CheckInput
from bovw_studio.checks.results import run_checks
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.datasets.splits import draw_split
from bovw_studio.project.contents import Contents
from bovw_studio.study.settings import Settings
from tests.small_projects import QUICK, current, write_stripes


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_stripes(tmp_path_factory.mktemp("stripes"))


def test_the_checks_find_a_frame_with_no_features_and_no_model(root, work):
    dataset = check_dataset(list_dataset(root, work.progress), work)
    data = SplitDataset(dataset, draw_split(dataset, seed=0), 0)
    checks = run_checks(CheckInput(dataset, data), work)
    assert checks.findings[0].id == "frame:across"
    assert checks.baselines["rim"].test.per_category["across"] == 1


def test_the_checks_run_once_for_all_studies_of_a_split(root):
    project = bovw.audit(root, preset="standard", **QUICK).project

    def survey_after(**settings):
        project.run(**settings).audit()
        return current(project).audit.checks.get(Survey)

    first = current(project).audit.checks.get(Survey)
    assert survey_after(preset="pixels", pixel_side=6) is first
    assert survey_after(preset="pixels", pixel_side=6, seed=1) is not first


def test_a_study_that_is_finished_later_equals_one_that_ran_in_one_go(root, work):
    settings = Settings.from_preset("standard", **QUICK)
    contents = operations.audit_dataset(Contents(), root, Choices(), settings, work)(Contents())
    assert [*contents.current.study.results] == ["pyramid"]

    # The window sends a change between processes, and the user goes on meanwhile.
    change = pickle.loads(pickle.dumps(operations.train_pending(contents, work)))
    later, whole = change(contents).current, current(bovw.run(root, **QUICK)).study
    assert later.audit is contents.current.audit
    assert ([*later.study.results], later.study.notes) == ([*whole.results], whole.notes)
    for name, result in whole.results.items():
        np.testing.assert_array_equal(later.study.results[name].scores, result.scores)
    assert not change(contents.removing(1)).records


def test_the_report_is_about_one_model(root, tmp_path):
    project = bovw.run(root, **QUICK | {"classifiers": ["logistic", "adaboost"]})
    project.audit(classifier="logistic")
    project.report(tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text("utf-8")
    about, comparison = html.split(">The classifiers compared</h2>")
    assert "about the model Logistic regression" in about
    assert "The model: Logistic regression" in about
    assert "Spatial pyramid gives" not in about
    assert "What AdaBoost looked at" in comparison


@pytest.fixture(scope="module")
def audited(root):
    return bovw.audit(root, preset="standard", **QUICK).project._contents


def test_a_broken_file_that_was_deleted_is_no_longer_reported(root, tmp_path):
    data = shutil.copytree(root, tmp_path / "data")
    (data / "down/broken.jpg").touch()
    audit = partial(bovw.audit, data, preset="pixels", pixel_side=6, project=tmp_path / "p.bovw")
    assert [each["path"] for each in audit().to_dict()["faulty_files"]] == ["down/broken.jpg"]
    (data / "down/broken.jpg").unlink()
    assert audit().to_dict()["faulty_files"] == []


def test_an_edit_does_not_undo_another_program_s_checks_of_unlabelled_images(root, tmp_path):
    data, file = shutil.copytree(root / "down", tmp_path / "flat"), tmp_path / "p.bovw"
    audit = partial(bovw.audit, data, preset="pixels", pixel_side=6, project=file)
    ours = audit().project
    shutil.copy(data / "down-0.png", data / "copy.png")
    audit()
    ours.edit(exclude="down-1.png")
    ours.save(file)
    saved = bovw.load(file)
    assert (len(saved.audit()["duplicates"]), saved.edits()["exclude"]) == (1, ["down-1.png"])


def test_late_classifiers_do_not_undo_a_move_of_the_dataset(audited, tmp_path, work):
    later = operations.train_pending(audited, work)(audited.moved_to(tmp_path))
    assert (later.source.root, later.current.study.pending) == (tmp_path, [])


def test_a_late_audit_drops_the_verdicts_of_a_model_that_was_removed(audited):
    study, audit = audited.current.study, audited.current.audit
    late = replace(audit, verdicts=audit.verdicts | {"gone": audit.verdicts["pyramid"]})
    assert [*audited.attaching(study.key, audit=late).current.audit.verdicts] == ["pyramid"]


def test_a_sweep_refuses_before_it_trains_the_pending_classifiers(audited, work, monkeypatch):
    assert [*operations.sweep(audited, [6], work)(audited).current.sweep.maps] == [
        "logistic",
        "pyramid",
    ]
    monkeypatch.delattr(operations.pipeline, "train_pending")
    with pytest.raises(bovw.BovwError, match="at least one"):
        operations.sweep(audited, [], work)
