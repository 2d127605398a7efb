import subprocess
import sys

import pytest

import bovw_studio as bovw
from bovw_studio.project.file import open_project
from bovw_studio.project.recovery import abandoned_slots, recovery_folder
from tests.gui.test_projects import make_an_edit
from tests.gui.user import Button
from tests.small_projects import QUICK

CRASH = """
import os, sys
from pathlib import Path
import platformdirs
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication
from bovw_studio.gui.app import open_window

home, project = map(Path, sys.argv[1:])
platformdirs.user_data_path = lambda _: home / "data"
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(home))
app = QApplication([])
window = open_window()
window.open(project)

def edit_and_crash():
    document = window.workspace and window.workspace.studio.document
    if document and document.dataset and window.tasks.idle:
        if document.edits:
            os._exit(9)
        document.edit("Exclude", document.contents.source, document.edits.excluding(["<b>x/猫3.jpg"]))

timer = QTimer(interval=20, timeout=edit_and_crash)
timer.start()
app.exec()
"""


@pytest.fixture
def start_again(request, monkeypatch, messy_project, tmp_path):
    """A window has died with an unsaved edit. Start another, and answer its question."""
    command = [sys.executable, "-c", CRASH, tmp_path, messy_project]
    assert subprocess.run(command, timeout=300).returncode == 9

    def start(answer):
        monkeypatch.setattr("tests.gui.user.User.FIRST_ANSWERS", (answer,))
        return request.getfixturevalue("user")

    return start


def test_work_that_a_crash_left_is_offered_and_saved_beside_newer_work(
    start_again, messy_project, messy_root
):
    bovw.run(messy_root, project=messy_project, **QUICK)
    user = start_again(Button.Open)
    assert "messy.bovw, from 20" in user.asked[0]
    assert user.document.edits.excluded == ("<b>x/猫3.jpg",)
    assert user.window.isWindowModified()
    assert len(list(recovery_folder().iterdir())) == 1
    user.press("Ctrl+S")
    user.settle()
    saved = open_project(messy_project).contents
    assert (len(saved.records), saved.edits) == (2, user.document.edits)
    assert not list(recovery_folder().iterdir())


def test_work_that_is_put_off_is_offered_again_until_it_is_discarded(start_again):
    user = start_again(Button.Cancel)
    assert user.document.root is None
    user.answers = [Button.Discard]
    user.window.workspace.studio.recovering.offer()
    user.settle()
    assert len(user.asked) == 2
    assert not list(recovery_folder().iterdir())


def test_a_living_windows_copy_follows_its_edits_and_is_offered_to_no_other(user, messy_root):
    user.open(messy_root)
    make_an_edit(user)
    (copy,) = recovery_folder().glob("*/*.bovw")
    assert open_project(copy).contents.edits == user.document.edits
    assert not list(abandoned_slots())
    user.press("Ctrl+Z")
    user.settle()
    assert not copy.exists()
