import shutil
from pathlib import Path

import numpy as np
import pytest

import bovw_studio
from tests.audit.test_levels import PIXELS, write
from tests.project.formats.make import FOLDER
from tests.small_projects import QUICK, current, save_image, tree_digest, write_stripes

AUDIT = "audit data --preset standard"


def test_a_folder_leads_to_a_verdict_and_a_report_with_no_project(bovw):
    before = set(tree_digest(Path()))
    found = bovw(f"{AUDIT} --report r.html --json").json
    assert (found["classifier"], found["findings"][0]["id"]) == ("pyramid", "frame:across")
    assert set(tree_digest(Path())) - before == {Path("r.html")}
    assert found["summary"]["sentence"] in Path("r.html").read_text("utf-8")


def test_a_table_of_predictions_is_audited_and_kept(bovw):
    rows = [f"{file.parent.name}/{file.name},down" for file in Path("data").glob("*/*")]
    Path("t.csv").write_text("\n".join(["file,prediction", *rows]))
    assert bovw(f"{AUDIT} --model t.csv -o q.bovw --json").json["classifier"] == "mine"
    assert bovw("results q.bovw --json").json["classifiers"]["mine"]["accuracy"] == 1 / 3


def test_the_exit_code_follows_the_level(bovw):
    def codes(project):
        levels = ("shortcuts", "caution")
        return [bovw(f"audit {project} --fail-on {level}").code for level in levels]

    assert codes(shutil.copy(FOLDER / "format-2-repairs.bovw", "flawed.bovw")) == [3, 3]
    assert bovw("audit p.bovw --json").json["summary"]["level"] == "inconclusive"
    assert codes("p.bovw") == [0, 3]
    footed = write(Path("footed"), rim=0.9)
    bovw_studio.audit(footed, project="f.bovw", **PIXELS)
    assert codes("f.bovw") == [0, 3]
    bovw("audit f.bovw --labels-describe scene")
    assert codes("f.bovw") == [0, 0]


def test_without_weights_or_a_network_it_names_the_preset_that_needs_neither(bovw, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "nowhere://")
    outcome = bovw("audit data")
    assert outcome.code == 1
    assert "--preset standard" in outcome.err


@pytest.mark.parametrize(
    "line", ["p.bovw --preset standard", "data --study 1", "data --scale unit"]
)
def test_an_option_that_would_be_ignored_is_refused(bovw, line):
    assert bovw(f"audit {line}").code == 2


@pytest.fixture
def flat(bovw):
    """Stripes with no labels, and one each of a copy, a blank, a broken file and a stranger."""
    root = write_stripes(Path("flat"), [".", "."], count=30)
    shutil.copy(root / ".-1.png", root / "copy.png")
    for file in root.glob(".-*"):
        file.rename(root / file.name[2:])
    save_image(np.zeros((64, 80, 3), np.uint8), root / "blank.png")
    save_image(np.random.default_rng(0).integers(0, 256, (64, 80, 3), np.uint8), root / "noise.png")
    (root / "broken.png").write_bytes((root / "2.png").read_bytes()[:200])
    return root


def test_images_without_labels_get_the_checks_that_need_none(bovw, flat):
    found = bovw("audit flat --preset standard --report r.html -o f.bovw --json").json

    assert (found["score"], found["findings"], found["summary"]["level"]) == (None, [], "caution")
    assert [sorted(each["images"]) for each in found["duplicates"]] == [["1.png", "copy.png"]]
    faults = {each["path"]: each["fault"] for each in found["faulty_files"]}
    assert faults == {"blank.png": "blank", "broken.png": "damaged"}
    assert {each["path"] for each in found["outliers"][:2]} == {"blank.png", "noise.png"}
    assert "broken.png" in Path("r.html").read_text("utf-8")
    assert bovw("audit f.bovw --json").json == found
    assert found.keys() == bovw(f"{AUDIT} --json").json.keys()
    assert "no labels" in bovw("results f.bovw").err


def test_a_split_without_categories_is_checked_for_leaks(bovw):
    write_stripes(Path("sides"), ["train", "test"], count=8)
    shutil.copy("sides/train/train-0.png", "sides/test/again.png")
    outcome = bovw("audit sides --preset standard --fail-on caution")
    assert (outcome.code, "Training holds a copy of 1 test image" in outcome.out) == (3, True)


def test_one_model_is_trained_and_the_others_only_when_asked_for(bovw):
    bovw(f"{AUDIT} -o q.bovw")
    assert [*bovw("results q.bovw --json").json["classifiers"]] == ["pyramid"]
    assert bovw("audit q.bovw --classifier knn --json").json["classifier"] == "knn"
    assert len(bovw("results q.bovw --json").json["classifiers"]) == 9


def test_a_report_that_cannot_be_written_does_not_cost_the_audit(bovw):
    assert bovw("audit p.bovw --report data/r.html").code == 1
    assert current(bovw_studio.load("p.bovw")).audit


def test_classifiers_that_a_command_had_to_train_are_kept(bovw):
    bovw_studio.audit("data", preset="standard", project="q.bovw", **QUICK)
    line = "explain q.bovw down/down-0.png --category down --classifier logistic -o heat.npy"
    assert bovw(line).code == 0
    assert "logistic" in bovw("results q.bovw --json").json["classifiers"]
