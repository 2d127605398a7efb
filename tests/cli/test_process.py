"""The command as a process of its own."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

BOVW = [sys.executable, "-c", "from bovw_studio.cli.app import main; main()"]
RUN = "run data -o p.bovw --words 24 --step 3 --classifiers logistic,random_forest --json"


def stopped(stage, how):
    """Send a signal to a run as soon as it names a stage. Returns its exit code and last words."""
    command = [*BOVW, *RUN.split(), "--cache-dir", "cache"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith(stage) for line in process.stderr)
        process.send_signal(how)
        rest = process.stderr.read()
    return process.returncode, rest


def without_times(results):
    return {
        name: {key: value for key, value in result.items() if not key.endswith("_seconds")}
        for name, result in results["classifiers"].items()
    }


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_a_run_that_is_killed_or_interrupted_loses_nothing_and_resumes(bovw):
    earlier = Path("p.bovw").read_bytes()
    for stage in ("Sampling patches", "Finding words"):
        assert stopped(stage, signal.SIGKILL)[0] == -signal.SIGKILL
        assert Path("p.bovw").read_bytes() == earlier
    code, last_words = stopped("Training: Logistic", signal.SIGINT)
    assert code == 130
    assert "Stopped." in last_words
    assert "Traceback" not in last_words
    assert Path("p.bovw").read_bytes() == earlier

    resumed = bovw(f"{RUN} --cache-dir cache")
    assert "Sampling" not in resumed.err
    assert "Learning" not in resumed.err
    unbroken = bovw(RUN.replace("p.bovw", "q.bovw"), "--cache-dir", "cold")
    assert without_times(resumed.json) == without_times(unbroken.json)
    assert bovw("results p.bovw --study 1 --json").json["settings"]["words"] == 12


def test_tables_survive_a_pipe_that_has_no_unicode(prepared):
    command, ascii_only = [*BOVW, "results", prepared / "p.bovw"], {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, env=os.environ | ascii_only, capture_output=True, check=True)
    assert b"Logistic regression" in done.stdout


def test_help_waits_for_no_numerical_library():
    script = "import sys, json, bovw_studio.cli.app; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert not {"numpy", "sklearn", "matplotlib", "PySide6"} & set(loaded)


def test_opening_a_project_does_not_wait_for_scikit_learn():
    script = "import sys, bovw_studio.api; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_an_audit_and_its_report_need_no_qt(prepared, tmp_path):
    without_qt = "import sys; sys.modules['PySide6'] = sys.modules['shiboken6'] = None; "
    arguments = [
        "audit",
        shutil.copy(prepared / "p.bovw", tmp_path),
        "--report",
        tmp_path / "r.html",
    ]
    subprocess.run([*BOVW[:2], without_qt + BOVW[2], *arguments], check=True)
    assert "data:image/" in (tmp_path / "r.html").read_text(encoding="utf-8")
