import shutil
from pathlib import Path

import pytest

from tests.project.formats.make import FOLDER
from tests.small_projects import tree_digest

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
    assert codes("p.bovw") == [0, 3]
    for subject in ("rim", "frame:across"):
        bovw(f"expect p.bovw {subject} --reason Fine")
    assert codes("p.bovw") == [0, 0]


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
