"""Decisions follow their pictures, whatever happens to the files."""

import shutil
from pathlib import Path

import pytest

import bovw_studio as bovw
from tests.small_projects import QUICK, current, write_stripes


@pytest.fixture
def root(tmp_path):
    return write_stripes(tmp_path / "data")


def renumber(folder):
    """Delete the first file, and close the gap."""
    files = sorted(folder.iterdir(), key=lambda file: int(file.stem.split("-")[1]))
    files[0].unlink()
    for name, file in zip(files, files[1:], strict=False):  # noqa: RUF007
        file.rename(name)


def pictures(folder):
    return {file.read_bytes() for file in Path(folder).glob("*.png")}


def test_a_relabel_and_an_exclusion_outlast_a_renumbering(root, tmp_path):
    relabelled, excluded = ((root / f"down/down-{n}.png").read_bytes() for n in (2, 5))
    project = bovw.run(root, **QUICK)
    project.edit(relabel={"down/down-2.png": "slanted"}, exclude="down/down-5.png")
    renumber(root / "down")
    project.run(**QUICK).repair(tmp_path / "copy", findings=[])
    assert pictures(tmp_path / "copy/slanted") == pictures(root / "slanted") | {relabelled}
    assert pictures(tmp_path / "copy/down") == pictures(root / "down") - {relabelled, excluded}


def test_a_renumbering_moves_no_picture_across_the_split(root):
    def sides(project):
        study = current(project).study
        return {
            (e.digest, t)
            for e, t in zip(study.dataset.entries, study.design.split.test, strict=True)
        }

    project = bovw.run(root, **QUICK)
    before = sides(project)
    renumber(root / "down")
    assert sides(project.run(**QUICK)) < before


def test_an_edit_whose_picture_is_gone_is_reported_until_it_is_forgotten(root):
    project = bovw.run(root, **QUICK)
    project.edit(relabel={"down/down-0.png": "slanted"})
    renumber(root / "down")
    notes = project.run(**QUICK).results()["notes"]
    assert project.edits()["relabel"] == {}
    assert any("down/down-0.png" in note for note in notes)
    assert project.lost_edits() == ["down/down-0.png"]
    project.edit(restore="down/down-0.png")
    assert project.lost_edits() == []


def test_identical_files_keep_separate_decisions_in_a_renamed_folder(root):
    shutil.copy(root / "down/down-3.png", root / "down/twin.png")
    shutil.copy(root / "down/down-3.png", root / "slanted/third.png")
    project = bovw.run(root, **QUICK)
    project.edit(exclude="down/twin.png", relabel={"slanted/third.png": "down"})
    (root / "down").rename(root / "upright")
    edits = project.run(**QUICK).edits()
    assert edits["exclude"] == ["upright/twin.png"]
    assert edits["relabel"] == {"slanted/third.png": "upright"}


def test_deleting_an_excluded_twin_does_not_exclude_the_other(root):
    shutil.copy(root / "down/down-3.png", root / "down/a-twin.png")
    project = bovw.run(root, **QUICK)
    project.edit(exclude="down/a-twin.png")
    (root / "down/a-twin.png").unlink()
    project.run(**QUICK).edit(exclude="down/down-9.png")
    assert project.edits()["exclude"] == ["down/down-9.png"]


def test_an_excluded_category_stays_excluded_under_a_new_name(root):
    project = bovw.run(root, **QUICK)
    project.edit(exclude_categories="down")
    (root / "down").rename(root / "upright")
    assert list(project.run(**QUICK).results()["categories"]) == ["across", "slanted"]


def test_a_path_that_holds_another_picture_by_now_is_refused(root):
    project = bovw.run(root, **QUICK)
    renumber(root / "down")
    with pytest.raises(bovw.BovwError, match="no longer the picture"):
        project.edit(exclude="down/down-2.png")


def test_a_rejected_match_stays_rejected_under_a_new_name(root):
    project = bovw.run(root, **QUICK)
    first = project.mark(name="words", words=[1, 2])["matches"][0]["path"]
    project.mark(name="words", reject=first)
    (root / first).rename((root / first).with_suffix(".x.png"))
    matches = project.run(**QUICK).mark(name="words")["matches"]
    assert not [each for each in matches if ".x." in each["path"]]


def test_a_project_follows_its_dataset_to_a_new_folder_with_its_edits(root, tmp_path):
    project = bovw.run(root, **QUICK)
    project.edit(exclude="down/down-5.png")
    project.save(tmp_path / "p.bovw")
    moved = bovw.run(root.rename(tmp_path / "moved"), project=tmp_path / "p.bovw", **QUICK)
    assert moved.edits()["exclude"] == ["down/down-5.png"]


def test_saving_over_a_project_with_edits_keeps_it(root, tmp_path):
    project = bovw.run(root, **QUICK)
    project.edit(exclude="down/down-5.png")
    project.save(tmp_path / "p.bovw")
    for _ in range(2):
        bovw.run(root, **QUICK).save(tmp_path / "p.bovw")
    (backup,) = tmp_path.glob("*.bak*")
    assert bovw.load(backup).edits()["exclude"] == ["down/down-5.png"]
