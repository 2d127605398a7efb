"""The options for reading a dataset, and refusals that come before any work."""

import subprocess
import sys
from pathlib import Path

import pytest

from bovw_studio.study import pipeline
from tests.datasets.forms import as_csv, pixels_of, png, put


def test_the_chosen_columns_are_shown_and_kept_for_the_next_run(bovw):
    rows = [(f"{n}.png", "ab"[n % 2], "xyz"[n % 3], n // 2) for n in range(24)]
    images = {f"images/{n}.png": png(pixels_of(n)) for n in range(24)}
    put(Path("set"), images | {"t.csv": as_csv([("file", "kind", "tray", "pot"), *rows])})
    assert "--label-column" in bovw("scan set").err
    said = bovw("scan set --label-column kind --group-column pot").out
    assert 'Groups: the column "pot" of t.csv: 12 groups.' in said
    assert bovw("run set -o q.bovw --preset pixels --label-column kind").code == 0
    assert list(bovw("run set -o q.bovw --preset pixels --seed 1 --json").json["categories"]) == [
        "a",
        "b",
    ]


def test_settings_past_the_memory_are_refused_with_the_estimate(bovw, monkeypatch):
    monkeypatch.setattr(pipeline, "memory_limit", lambda: 300 * 2**20)
    outcome = bovw("run data -o q.bovw --words 8192")
    assert outcome.code == 1
    assert "GB. Use fewer words." in outcome.err
    assert "Sampling" not in outcome.err


@pytest.mark.parametrize(
    "line",
    [
        "scan loop",
        "scan data --cache-dir loop",
        "run loop -o q.bovw",
        "run data -o loop",
        "run data -o loop/q.bovw",
        "run data -o q.bovw --weights loop",
        "results loop",
        "classify p.bovw loop",
        "classify p.bovw data -o loop",
        "explain p.bovw loop --category down -o out.png",
        f"explain p.bovw {'x' * 300}.png --category down -o out.png",
        "export p.bovw -o loop",
        "repair p.bovw -o loop",
        "table p.bovw -o loop",
        "locate p.bovw loop",
        "add-model p.bovw loop --name mine",
        "mark p.bovw loop --box 1,1,9,9 --name m",
    ],
    ids=lambda line: line[:50],
)
def test_a_path_that_cannot_be_followed_is_an_error_and_no_traceback(bovw, line):
    Path("loop").symlink_to("loop")
    outcome = bovw(line)
    assert outcome.code in (1, 2)
    assert "loop" in outcome.err or "xxx" in outcome.err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_standard_output_on_a_full_disk_is_an_error(bovw, options):
    command = [sys.executable, "-c", "from bovw_studio.cli.app import main; main()"]
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(
            [*command, "scan", "data", *options], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert ended.returncode == 1
    assert ended.stderr.endswith("Error: standard output: No space left on device.\n")


def test_a_category_may_be_called_as_the_list_of_changes_is(bovw):
    put(
        Path("set"),
        {f"{('changes.csv', 'b')[n % 2]}/{n}.png": png(pixels_of(n)) for n in range(12)},
    )
    assert bovw("run set -o q.bovw --preset pixels").code == 0
    assert bovw("repair q.bovw -o clean --split").code == 0
    assert "changes.csv" in bovw("scan clean --json").json["classes"]
