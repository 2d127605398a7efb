import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bovw_studio as bovw
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.edits import Edits
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import open_project, save_project
from bovw_studio.project.merging import merge
from bovw_studio.project.recovery import Origin, read_copy, write_copy
from tests.small_projects import QUICK, write_stripes


@pytest.fixture
def path(tmp_path):
    bovw.run(write_stripes(tmp_path / "stripes"), project=tmp_path / "p.bovw", **QUICK)
    return tmp_path / "p.bovw"


def test_a_renumbered_repair_still_names_the_study_that_it_repairs(path):
    ours, theirs = bovw.load(path), bovw.load(path)
    theirs.run(**QUICK, seed=1).save(path)
    ours.run(**QUICK, seed=2).repair(findings="frame", rerun=True)
    ours.save(path)
    titles = list(bovw.load(path).studies().values())
    assert titles[1:] == [
        "2. Standard, 12 words, seed 1",
        "3. Standard, 12 words, seed 2",
        "4. Repair of 3",
    ]
    assert (ours.studies(), ours.results()["study"]) == (bovw.load(path).studies(), 4)


def test_what_each_found_out_about_one_study_is_kept(path):
    one, other, third = (bovw.load(path) for _ in range(3))
    one.audit(classifier="pyramid")
    other.audit(classifier="logistic")
    third.sweep([6])
    for project in (one, other, third):
        project.save(path)
    record = open_project(path).contents.current
    assert (record.audit.verdicts.keys(), record.sweep.words) == ({"pyramid", "logistic"}, (6,))


def test_a_study_that_we_removed_stays_removed(path):
    bovw.load(path).run(**QUICK, seed=1).save(path)
    ours = open_project(path)
    bovw.load(path).run(**QUICK, seed=2).save(path)
    save_project(ours.contents.removing(1), path, ours)
    assert list(bovw.load(path).studies()) == [2, 3]


@pytest.mark.parametrize("mover_saves_first", [True, False])
def test_a_dataset_that_either_has_located_stays_found(path, mover_saves_first):
    mover, other = bovw.load(path), bovw.load(path).run(**QUICK, seed=1)
    mover.locate(shutil.move(path.with_name("stripes"), path.with_name("moved")))
    for project in (mover, other) if mover_saves_first else (other, mover):
        project.save(path)
    roots = [record.study.dataset.root.name for record in open_project(path).contents.records]
    assert roots == ["moved", "moved"]


@pytest.mark.parametrize("cause", ["another dataset", "cannot read"])
def test_a_file_that_has_become_something_else_is_left_alone(path, tmp_path, cause):
    ours = bovw.load(path)
    if cause == "another dataset":
        bovw.run(write_stripes(tmp_path / "other", count=4, seed=1), **QUICK).save(path)
    else:
        path.write_text("Not a project.")
    before = path.read_bytes()
    with pytest.raises(bovw.BovwError, match=f"{cause}.*Save under another name"):
        ours.save(path)
    assert path.read_bytes() == before


def test_a_script_that_never_read_a_file_replaces_it(path):
    bovw.run(path.with_name("stripes"), **QUICK, seed=1).save(path)
    assert list(bovw.load(path).studies().values()) == ["1. Standard, 12 words, seed 1"]


names = st.sampled_from("abcd")
edits = st.builds(
    Edits,
    st.sets(names).map(sorted).map(tuple),
    st.sets(names).map(sorted).map(tuple),
    st.dictionaries(names, names),
)


@given(base=edits, ours=edits, theirs=edits)
def test_each_edit_is_ours_where_we_changed_it_and_else_theirs(base, ours, theirs):
    digests = {"a": "1", "b": "2", "c": "3", "d": "3"}
    dataset = Dataset(Path(), tuple(Entry(name, name, digest=d) for name, d in digests.items()))
    sides = (Decisions().updated(dataset, each) for each in (base, ours, theirs))
    merged = merge(*(Contents(decisions=each, dataset=dataset) for each in sides)).edits
    for name in "abcd":
        for state in (
            lambda each, name=name: name in each.excluded,
            lambda each, name=name: name in each.excluded_categories,
            lambda each, name=name: each.labels.get(name),
        ):
            assert state(merged) == state(theirs if state(ours) == state(base) else ours)


def test_saving_a_copy_elsewhere_does_not_forget_the_first_file(path):
    ours = bovw.load(path)
    bovw.load(path).run(**QUICK, seed=1).save(path)
    ours.save(path.with_name("copy.bovw"))
    ours.save(path)
    assert list(bovw.load(path).studies()) == [1, 2]


def test_a_slow_sweep_leaves_the_newer_study_current_in_the_file(path):
    ours = bovw.load(path)
    ours.sweep([6])
    bovw.load(path).run(**QUICK, seed=1).save(path)
    ours.save(path)
    assert (ours.results()["study"], bovw.load(path).results()["study"]) == (1, 2)


def test_an_edit_that_was_undone_before_a_crash_stays_undone(path, tmp_path):
    project = bovw.load(path)
    project.edit(exclude="down/down-0.png")
    project.save(path)
    saved = open_project(path)
    origin = Origin("p", str(saved.path), saved.revision, saved.contents.decisions)
    write_copy(tmp_path / "slot", replace(saved.contents, decisions=Decisions()), origin)
    project.run(**QUICK).save(path)
    contents, since = read_copy(tmp_path / "slot")
    merged = save_project(contents, path, since).contents
    assert (len(merged.records), merged.edits) == (2, Edits())
