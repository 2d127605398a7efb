import gc
import threading

import pytest
from PySide6.QtCore import QMetaObject, Qt

from bovw_studio import operations
from bovw_studio.gui.dialogs import log_file
from bovw_studio.project.file import open_project
from tests.gui import stand_ins
from tests.gui.user import Button


def test_only_the_latest_request_on_a_channel_is_answered(user):
    tasks, release, replies = user.window.tasks, threading.Event(), []
    tasks.start("channel", lambda _: release.wait() and "first", replies.append)
    tasks.start("channel", lambda _: "second", replies.append)
    tasks.start("channel", lambda _: "third", replies.append)
    release.set()
    user.settle()
    assert replies == ["third"]


def test_work_runs_off_the_gui_thread_and_replies_on_it(user):
    threads = []

    def reply(worker):
        threads.extend([worker, threading.get_ident()])

    user.window.tasks.start("channel", lambda _: threading.get_ident(), reply)
    user.settle()
    assert threads[0] != threads[1] == threading.get_ident()


def test_chores_run_once_each_in_order_and_let_events_in_between(user):
    tasks, done = user.window.tasks, []

    def first():
        done.append("first")
        QMetaObject.invokeMethod(user.window, "showMinimized", Qt.ConnectionType.QueuedConnection)

    def second():
        done.append(("second", user.window.isMinimized()))

    tasks.soon(lambda: done.append("last"), last=True)
    for chore in (first, second, first):
        tasks.soon(chore)
    user.settle()
    assert done == ["first", ("second", True), "last"]


def test_garbage_is_collected_on_the_gui_thread_only(user):
    collected_on = set()

    class Cycle:
        def __init__(self):
            self.itself = self

        def __del__(self):
            collected_on.add(threading.get_ident())

    def litter(_):
        for _ in range(10 * gc.get_threshold()[0]):
            Cycle()

    user.window.tasks.start("channel", litter)
    user.settle()
    user.until(lambda: collected_on)
    assert collected_on == {threading.get_ident()}


@pytest.mark.parametrize("by_key", [False, True])
def test_cancel_stops_a_run_and_lets_another_start(user, messy_root, endless_study, by_key):
    user.open(messy_root)
    page = user.page
    user.click(page.run_button)
    user.until(lambda: stand_ins.FOR_EVER in user.reads())
    assert not page.run_button.isEnabled()
    assert not page.check_button.isEnabled()
    assert user.page.isAncestorOf(user.window.focusWidget())
    if by_key:
        user.press("Esc")
    else:
        user.click(user.window.status.cancel)
    user.until(lambda: user.status == "Cancelled: Checking the dataset")
    user.settle()
    assert user.document.study is None
    assert page.run_button.isEnabled()


def test_closing_mid_run_asks_and_then_stops_the_work(user, messy_root, endless_study):
    user.open(messy_root)
    user.click(user.go("Dataset").run_button)
    user.until(lambda: stand_ins.FOR_EVER in user.reads())
    user.answers = [Button.No]
    user.press("Ctrl+Q")
    assert "Stop the study" in user.asked[0]
    assert user.window.isEnabled()
    assert not user.window.tasks.idle

    user.answers = [Button.Yes]
    user.press("Ctrl+Q")
    user.until(lambda: not user.window.isVisible())
    assert user.window.tasks.idle


def test_a_failed_run_gives_its_message_and_loses_nothing(user, messy_project, monkeypatch):
    monkeypatch.setattr(operations, "audit_dataset", stand_ins.refuse)
    user.open(messy_project)
    study = user.document.study
    user.click(user.go("Dataset").run_button)
    assert user.dismiss_message() == "<b>x is too small. Add images."
    assert user.document.study is study


def test_a_worker_that_dies_gives_a_message_and_the_next_job_runs(user, messy_project, monkeypatch):
    monkeypatch.setattr(operations, "audit_dataset", stand_ins.die)
    user.open(messy_project)
    user.click(user.go("Dataset").run_button)
    assert "The process that was doing the work" in user.dismiss_message()
    user.files = [messy_project.with_name("rescued.bovw")]
    user.menu("File", "Save as")
    user.settle()
    assert user.document.path.name == "rescued.bovw"


def test_a_folder_without_images_is_refused_and_the_project_stays(user, messy_project, tmp_path):
    (tmp_path / "empty").mkdir()
    user.open(messy_project)
    user.open(tmp_path / "empty")
    assert "empty" in user.dismiss_message()
    assert user.document.path == messy_project


@pytest.mark.parametrize(
    "where",
    ["operations.audit_dataset", "gui.commands.studying.Studying.run"],
    ids=["in a task", "in a slot"],
)
def test_a_bug_is_shown_and_logged_and_the_study_can_be_saved(
    user, messy_project, monkeypatch, tmp_path, where
):
    monkeypatch.setattr(f"bovw_studio.{where}", stand_ins.bug)
    user.open(messy_project)
    user.click(user.go("Dataset").run_button)
    user.until(user.messages)
    assert "stand_ins.py" in user.messages()[0].detailedText()
    assert "planted on purpose" in user.dismiss_message()
    assert "planted on purpose" in log_file().read_text("utf-8")

    user.files = [tmp_path / "rescued.bovw"]
    user.menu("File", "Save as")
    user.settle()
    assert open_project(tmp_path / "rescued.bovw").contents.current
