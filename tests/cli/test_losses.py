"""Ways in which a command could destroy a user's work. They use the command line and API alone."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

import bovw_studio
from tests.audit.scenes import scene
from tests.small_projects import QUICK, save_image, tree_digest

SMALL = "--words 12 --sizes 2 --classifiers logistic"
EXPORT = "export p.bovw -o out --dpi 30"
posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links and modes")

RUN_AND_WAIT = """
import sys, bovw_studio.operations as operations, bovw_studio.cli.app as cli
run = operations.run_study
def run_and_wait(*arguments):
    change = run(*arguments)
    print(flush=True)
    sys.stdin.read()
    return change
operations.run_study = run_and_wait
cli.main()
"""
DIE_WHILE_SAVING = """
import os, bovw_studio
os.fsync = lambda _: os._exit(9)
bovw_studio.load("p.bovw").save("p.bovw")
"""


def hidden_files():
    return sorted(Path().glob(".*"))


@pytest.mark.parametrize(("name", "seeds"), [("p.bovw", [0, 1, 2]), ("new.bovw", [1, 2])])
def test_two_runs_on_one_project_both_keep_their_study(bovw, name, seeds):
    line = [sys.executable, "-c", RUN_AND_WAIT, *f"run data -o {name} {SMALL} --seed".split()]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with (
        subprocess.Popen([*line, "1"], **pipes) as one,
        subprocess.Popen([*line, "2"], **pipes) as two,
    ):
        for process in (one, two):
            process.stdout.readline()
        for process in (one, two):
            process.stdin.close()
        said = [process.stderr.read().decode() for process in (one, two)]
    project = bovw_studio.load(name)
    found = [project.select(number).results()["settings"]["seed"] for number in project.studies()]
    assert sorted(found) == seeds
    assert {text.rpartition("Saved study ")[2].partition(" in ")[0] for text in said} == set(
        list(project.studies().values())[-2:]
    )
    assert not hidden_files()


@pytest.mark.parametrize(
    "line",
    [
        "explain p.bovw photo.png --category down -o photo.png",
        "explain p.bovw photo.png --category down -o data/../photo.png",
        "classify p.bovw data/down -o p.bovw",
        "classify p.bovw . -o photo.png",
        pytest.param("explain p.bovw link.png --category down -o photo.png", marks=posix),
        pytest.param("sweep p.bovw --words 6 -o linked-to.png", marks=posix),
        pytest.param(f"run data {SMALL} -o linked-to.png", marks=posix),
    ],
)
def test_no_output_replaces_an_input(bovw, line):
    save_image(scene(0), Path("photo.png"))
    if os.name == "posix":
        Path("link.png").symlink_to("photo.png")
        Path("data/down/down-0.png").rename("linked-to.png")
        Path("data/down/down-0.png").symlink_to("../../linked-to.png")
    before = tree_digest(Path())
    outcome = bovw(line)
    assert tree_digest(Path()) == before
    assert outcome.code == 1
    assert "would destroy" in outcome.err


@posix
@pytest.mark.parametrize(
    "line", ["classify p.bovw data/down", "explain p.bovw down/down-0.png --category down"]
)
def test_a_pipe_is_not_replaced_by_a_file(bovw, line):
    os.mkfifo("pipe.png")
    outcome = bovw(f"{line} -o pipe.png")
    assert Path("pipe.png").is_fifo()
    assert "is a device or a pipe" in outcome.err


@pytest.mark.parametrize("name", ["report.html", "categories.csv"])
def test_an_export_never_replaces_the_users_own_file(bovw, name):
    Path("out").mkdir()
    Path("out", name).write_text("Mine.")
    outcome = bovw(EXPORT)
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == {name: b"Mine."}
    assert f"would replace {name} in out" in outcome.err


def test_an_export_replaces_an_earlier_one_unless_that_was_edited(bovw):
    assert bovw(EXPORT).code == 0
    Path("out/notes.txt").write_text("Mine.")
    Path("out/report.html").rename("moved.html")
    assert bovw(f"{EXPORT} --format svg").code == 0
    assert bovw(EXPORT).code == 0
    assert Path("out/notes.txt").read_text() == "Mine."
    for edited in (Path("out/classifiers.csv"), Path("out/report.html")):
        edited.write_bytes(b"Checked. " + edited.read_bytes())
        assert "has been edited since" in bovw(EXPORT).err
        assert edited.read_bytes().startswith(b"Checked.")


def test_the_next_save_clears_away_what_a_killed_one_left(bovw):
    assert subprocess.run([sys.executable, "-c", DIE_WHILE_SAVING]).returncode == 9
    assert hidden_files()
    assert bovw("locate p.bovw data").code == 0
    assert not hidden_files()


def test_a_save_clears_away_old_drafts_of_other_files_and_nothing_else(bovw):
    old, fresh, theirs = (Path(f".{name}.partial") for name in ("a" * 16, "b" * 16, "download"))
    for path in (old, fresh, theirs):
        path.touch()
    for path in (old, theirs):
        os.utime(path, (0, 0))
    bovw("locate p.bovw data")
    assert hidden_files() == [fresh, theirs]


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_save_keeps_the_files_permissions(bovw, mode):
    Path("p.bovw").chmod(mode)
    assert bovw("locate p.bovw data").code == 0
    assert stat.S_IMODE(Path("p.bovw").stat().st_mode) == mode


def test_repairing_blur_after_greyscale_gives_a_study_of_its_own(tmp_path):
    for number in range(16):
        save_image(scene(number), tmp_path / "fine" / f"{number}.png")
        flawed = cv2.GaussianBlur(scene(100 + number), (0, 0), 3)[..., [1, 1, 1]]
        save_image(flawed, tmp_path / "flawed" / f"{number}.png")
    project = bovw_studio.run(tmp_path, **QUICK)
    numbers = [
        project.select(1).repair(findings=kind, rerun=True)["study"]
        for kind in ("greyscale", "blur")
    ]
    assert numbers == [2, 3]
    assert "sharpness" in project.results()["notes"][0]
