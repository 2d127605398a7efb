import gc
import logging
import shutil
import sys
import threading

import platformdirs
import pytest
from PySide6.QtCore import QEvent, QSettings, QThread, QTimer
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from bovw_studio import operations
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.gui import dialogs, jobs, tasks
from bovw_studio.gui.app import open_window, set_up
from bovw_studio.project.contents import Contents, Record
from bovw_studio.project.file import save_project
from bovw_studio.reliance.audit import run_audit
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings
from bovw_studio.work.processes import WorkerPool
from bovw_studio.work.workers import working
from tests.gui import stand_ins
from tests.gui.user import Button, User


@pytest.fixture(scope="session")
def app(qapp, tmp_path_factory):
    """With its settings and its log in a temporary folder."""
    home = tmp_path_factory.mktemp("home")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(home))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(platformdirs, "user_log_path", lambda _: home)
        set_up(qapp)
        yield qapp
    logger = logging.getLogger("bovw_studio")
    for handler in logger.handlers[:]:
        logger.removeHandler(handler)
        handler.close()


@pytest.fixture(scope="session")
def workers(private_cache):
    """One pool serves every window, as starting a worker takes longer than most tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        pool = WorkerPool([jobs.__name__])
        patch.setattr(tasks, "WorkerPool", lambda _: pool)
        patch.setattr(pool, "close", lambda: None)
        yield pool
    pool.close()


@pytest.fixture
def user(app, workers, qtbot, monkeypatch, tmp_path):
    """At a new window. Afterwards no message may be left unread, and nothing left running."""
    QSettings().clear()
    monkeypatch.setattr(platformdirs, "user_data_path", lambda _: tmp_path / "data")
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # The window replaces it.
    threads = set(threading.enumerate())
    window = open_window()
    window.resize(1280, 720)
    user = User(qtbot, window)
    for name in ("choose_folder", "choose_file", "choose_files", "choose_destination"):
        monkeypatch.setattr(dialogs, name, lambda *_: user.files.pop(0))
    user.settle()
    assert window.workspace, [box.detailedText() for box in user.messages()]
    yield user

    unread = [box.text() + box.detailedText() for box in user.messages()]
    for box in user.messages():
        box.close()
    left_over = user.answers + user.files
    if window.isVisible():
        user.answers = [Button.Discard if user.document.is_modified else Button.Yes]
        window.close()
    user.until(lambda: not window.isVisible())
    user.settle()
    user.watch.stop()
    running = [each for each in window.findChildren(QThread) if each.isRunning()]
    running += [repr(each.parent()) for each in window.findChildren(QTimer) if each.isActive()]
    running += [
        each
        for each in set(threading.enumerate()) - threads
        if not isinstance(each, threading._DummyThread)  # Python's record of a QThread.
    ]
    window.deleteLater()
    app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()  # Here, and not on a thread of the next test.
    assert not list((tmp_path / "data").glob("recovery/*"))
    assert not unread
    assert not user.unanswered
    assert not left_over
    assert not running
    assert not isValid(window)
    # Qt keeps one tooltip window for the whole application.
    assert not [each for each in QApplication.topLevelWidgets() if not each.inherits("QTipLabel")]


@pytest.fixture
def endless_study(monkeypatch):
    """A study runs until it is cancelled."""
    monkeypatch.setattr(operations, "audit_dataset", stand_ins.endless)


@pytest.fixture(scope="session")
def demo_project(demo_study, tmp_path_factory):
    return _saved(demo_study, tmp_path_factory.mktemp("projects") / "demo.bovw")


@pytest.fixture(scope="session")
def digits_project(digits_study, tmp_path_factory):
    return _saved(digits_study, tmp_path_factory.mktemp("projects") / "digits.bovw")


@pytest.fixture(scope="session")
def messy_original(demo_root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("messy")
    root = folder / "a&b"
    names = ["=1+1", "a_b$c$", "50%", "猫", "a&b"]
    for category, source in {"<b>x": "fish", "=1+1 猫 a_b$c$ 50%": "house"}.items():
        (root / category).mkdir(parents=True)
        for number, file in enumerate(sorted((demo_root / source).iterdir())[:14]):
            shutil.copy(file, root / category / f"{names[number % len(names)]}{number}.jpg")
    (root / "<b>x" / "broken.jpg").write_bytes(b"not an image")
    (root / "<b>x" / ".DS_Store").touch()
    settings = Settings.from_preset("paper", words=20, classifiers=["naive_bayes", "adaboost"])
    with working(root, jobs=2) as work:
        study = run_study(list_dataset(root, work.progress), settings, work)
    return _saved(study, folder / "messy.bovw")


@pytest.fixture
def messy_project(messy_original, tmp_path):
    """A test's own copy of a small, quick project, beside its dataset of awkward names."""
    return shutil.copytree(messy_original.parent, tmp_path / "copy") / messy_original.name


@pytest.fixture
def messy_root(messy_project):
    return messy_project.with_name("a&b")


def _saved(study, path):
    with working(study.dataset.root, jobs=2) as work:
        audit = run_audit(study, study.choose_classifier(None), work)
    save_project(Contents((Record(1, study, audit),), 1), path)
    return path
