import shutil

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.errors import SettingsError
from bovw_studio.reliance.ablation import Ablation
from bovw_studio.work.progress import Progress
from tests.audit.scenes import scene, write_lettered
from tests.small_projects import QUICK, current, save_image, write_stripes

FIRST = "marked/1.png"


@pytest.fixture(scope="module")
def boxes_and_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lettered")
    boxes = write_lettered(folder / "dataset", 40)
    project = bovw.run(folder / "dataset", words=64, sizes=[2, 4], step=3, classifiers="logistic")
    project.mark(FIRST, boxes[FIRST], name="R")
    project.save(folder / "p.bovw")
    return boxes, folder / "p.bovw"


@pytest.fixture
def boxes(boxes_and_file):
    return boxes_and_file[0]


@pytest.fixture
def project(boxes_and_file):
    return bovw.load(boxes_and_file[1])


def marks_in(audit):
    return {each["id"]: each for each in audit["findings"] if each["kind"] == "mark"}


def test_a_saved_mark_is_a_finding_with_its_prevalence_and_proof(project):
    audit = project.audit(classifier="logistic")
    finding = marks_in(audit)["mark:R:marked"]
    assert (finding["prevalence"] >= 0.9, finding["elsewhere"]) == (True, 0)
    assert (finding["verdict"], audit["summary"]["level"]) == ("relied_on", "shortcuts")
    scores = [match["score"] for match in audit["marks"]["R"]["matches"]]
    assert scores == sorted(scores, reverse=True)


def test_the_default_repair_paints_it_out_unless_it_is_expected(project, boxes, tmp_path):
    assert (
        "mark:R:marked" in project.repair(tmp_path / "copy", preview=tmp_path / "p.png")["findings"]
    )
    assert (tmp_path / "p.png").stat().st_size > 10_000
    brightest = [decode_image(tmp_path / "copy" / path).max() for path in boxes]
    assert np.mean(np.array(brightest) < 230) >= 0.9
    project.expect("mark:R:marked", "It is the subject")
    assert "mark:R:marked" not in project.repair(tmp_path / "again")["findings"]


def test_a_rejected_match_and_a_removed_mark_leave_the_next_audit(project):
    weakest = project.audit()["marks"]["R"]["matches"][-1]["path"]
    project.mark(name="R", reject=weakest)
    assert weakest not in marks_in(project.audit())["mark:R:marked"]["images"]
    project.unmark("R")
    assert not marks_in(project.audit())


def test_a_near_miss_is_accepted_by_one_program_and_rejected_later(project, tmp_path):
    project.save(tmp_path / "p.bovw")
    other = bovw.load(tmp_path / "p.bovw")
    assert other.mark(name="R", accept="plain/0.png")["matches"][-1]["path"] == "plain/0.png"
    other.save(tmp_path / "p.bovw")
    project.mark(name="R", reject="marked/5.png")
    project.save(tmp_path / "p.bovw")
    assert project.audit()["marks"]["R"]["categories"]["plain"] == 1
    found = project.mark(name="R", reject="plain/0.png", accept="marked/5.png")
    assert found["categories"]["plain"] == 0
    assert "marked/5.png" in [each["path"] for each in found["matches"]]


def test_a_second_example_may_be_a_file_from_elsewhere(project, boxes, tmp_path):
    outside = shutil.copy(current(project).study.dataset.root / "marked/3.png", tmp_path)
    found = project.mark(outside, boxes["marked/3.png"], name="R")
    assert len(project._contents.annotations.marks["R"].examples) == 2
    assert found["categories"]["marked"] >= 36 > 0 == found["categories"]["plain"]


def test_two_programs_keep_each_others_marks_and_expectations(project, tmp_path):
    project.audit()
    project.save(tmp_path / "p.bovw")
    other = bovw.load(tmp_path / "p.bovw")
    other.mark(FIRST, (0, 0, 20, 20), name="corner", fixed=True)
    other.unmark("R")
    other.save(tmp_path / "p.bovw")
    project.expect("rim", "No matter")
    project.save(tmp_path / "p.bovw")
    known = bovw.load(tmp_path / "p.bovw")._contents.annotations
    assert (list(known.marks), list(known.expected)) == (["corner"], ["rim"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": FIRST, "box": (500, 0, 20, 20)}, "outside the image, which is 128 × 96"),
        ({"image": FIRST, "box": (5, 5, 0, 20)}, "four numbers"),
        ({"image": FIRST, "box": (5, 5, 2, 2)}, "too small"),
        ({"image": FIRST}, "with a box"),
        ({"words": [64]}, "from 0 to 63"),
        ({"reject": FIRST}, "no mark “new”"),
        ({"name": "R", "accept": "lost.png"}, "no image “lost.png”"),
        ({"name": "R", "accept": FIRST, "reject": FIRST}, "both rejected and accepted"),
        ({"image": FIRST, "box": (5, 5, 30, 30), "name": "R", "fixed": True}, "another sort"),
    ],
)
def test_a_mark_that_cannot_be_made_is_refused_and_changes_nothing(project, arguments, message):
    with pytest.raises(SettingsError, match=message):
        project.mark(**{"name": "new"} | arguments)
    assert not project.is_modified


def test_two_programs_keep_each_others_rejections(project, tmp_path):
    project.save(tmp_path / "p.bovw")
    for each, path in ((bovw.load(tmp_path / "p.bovw"), "marked/5.png"), (project, "marked/7.png")):
        each.mark(name="R", reject=path)
        each.save(tmp_path / "p.bovw")
    mark = project._contents.annotations.marks["R"]
    rejected = [each.path for each in project._source.entries if each.digest in mark.rejected]
    assert (rejected, len(mark.examples)) == (["marked/5.png", "marked/7.png"], 1)


def test_a_part_too_large_for_a_control_is_not_convicted_and_its_repair_warns(project, tmp_path):
    project.mark(FIRST, (8, 8, 112, 80), name="all", fixed=True)
    assert marks_in(project.audit())["mark:all:marked"]["verdict"] == "undecided"
    (warning,) = project.repair(findings="mark:all", preview=tmp_path / "p.png")["warnings"]
    assert "73% of every image" in warning


def test_a_fixed_part_is_relied_on_only_if_it_tells_the_category(tmp_path):
    for number in range(80):
        image = scene(number, 40, 40)
        image[2:12, 2:12, number % 2] = 255
        save_image(image, tmp_path / "dataset" / "ab"[number % 2] / f"{number}.png")
    project = bovw.run(tmp_path / "dataset", preset="pixels", pixel_side=8)
    project.mark("b/1.png", (0, 0, 15, 15), name="tag", fixed=True)
    project.mark("b/1.png", (25, 15, 15, 10), name="side", fixed=True)
    verdicts = {name: each["verdict"] for name, each in marks_in(project.audit()).items()}
    assert (verdicts["mark:tag:b"], verdicts["mark:side:b"]) == ("relied_on", "not_relied_on")

    assert project.repair(findings="mark:tag", rerun=True)["study"] == 2
    study = current(project).study
    assert study.most_accurate.per_class < 0.75
    from_disk = project.explain(tmp_path / "dataset/b/1.png", "b")
    np.testing.assert_allclose(from_disk, project.explain("b/1.png", "b"))


def test_every_patch_of_a_marks_words_is_hidden_even_where_they_are_few(project):
    study = current(project).study
    word = project.telling_words()[0]["words"][0]
    project.mark(name="few", words=[word])
    project.audit()
    checks = current(project).audit.checks
    finding = next(each for each in checks.findings if each.name == "few")
    ablation = Ablation(study, checks.regions, study.features.encode, Progress())
    rows = np.flatnonzero(study.counts[:, word])
    assert len(np.setdiff1d(rows, finding.carriers)) >= 5
    assert not any(ablation.treated(finding, row).counts()[word] for row in rows)
    # Or no image would be left to serve as the control.
    assert np.array_equal(checks.regions.marked(finding.marks), finding.carriers)


def test_picked_words_make_a_mark_in_their_own_study_alone(tmp_path):
    project = bovw.run(write_stripes(tmp_path / "stripes"), **QUICK)
    study = current(project).study
    own = study.dataset.labels == study.category_number("down")
    word = (study.examples[own].mean(axis=0) - study.examples[~own].mean(axis=0)).argmax()
    found = project.mark(name="bars", words=[word])
    assert found["categories"] == {"across": 0, "down": 16, "slanted": 0}
    assert "mark:bars:down" in marks_in(project.audit())
    audit = project.run(**QUICK, seed=1).audit()
    assert not marks_in(audit)
    assert any("another study's words" in line for line in audit["summary"]["not_checked"])
