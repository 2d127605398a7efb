import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from PySide6.QtGui import QFileOpenEvent

import bovw_studio as bovw
from bovw_studio.datasets.downloads import Sample, SampleFile
from bovw_studio.gui import dialogs, jobs
from bovw_studio.gui.app import FileOpener
from bovw_studio.gui.pages import start
from bovw_studio.project.file import open_project, save_project
from bovw_studio.storage.files import drafting
from tests.gui import stand_ins
from tests.gui.user import Button
from tests.small_projects import QUICK


def make_an_edit(user):
    user.context_menu(user.go("Dataset").gallery, 0, "Exclude image")
    assert user.window.isWindowModified()


def test_a_saved_project_reopens_from_the_recent_list(user, messy_project, messy_root, tmp_path):
    user.open(messy_project)
    make_an_edit(user)
    edits = user.document.edits
    user.files = [tmp_path / "a&b.bovw"]
    user.press("Ctrl+Shift+S")
    user.settle()
    assert not user.window.isWindowModified()

    user.open(messy_root)
    assert user.document.study is None
    user.click_item(user.go("Start").recent, 0)
    assert user.document.path == tmp_path / "a&b.bovw"
    assert user.document.edits == edits
    user.menu("File", "Open recent", str(messy_project))
    user.settle()
    assert user.document.path == messy_project


@pytest.mark.parametrize(
    ("answer", "closes", "saves"),
    [(Button.Cancel, False, False), (Button.Discard, True, False), (Button.Save, True, True)],
)
def test_closing_with_unsaved_changes_does_as_answered(user, messy_project, answer, closes, saves):
    user.open(messy_project)
    make_an_edit(user)
    user.answers = [answer]
    user.press("Ctrl+Q")
    user.settle()
    assert user.window.isVisible() != closes
    assert bool(open_project(messy_project).contents.edits) == saves


def test_opening_something_else_asks_before_changes_are_lost(user, messy_project, messy_root):
    user.open(messy_project)
    make_an_edit(user)
    user.answers = [Button.Cancel]
    user.open(messy_root)
    assert user.document.study
    assert user.document.edits


def test_a_save_that_fails_keeps_the_changes_unsaved(user, messy_project, messy_root):
    user.open(messy_project)
    make_an_edit(user)
    user.files = [messy_root / "inside.bovw"]
    user.menu("File", "Save as")
    assert "inside the dataset" in user.dismiss_message()
    assert user.window.isWindowModified()


def test_a_save_that_outruns_its_cancel_counts_as_saved(user, messy_project, monkeypatch):
    monkeypatch.setattr(jobs, "save", stand_ins.save_once_cancelled)
    user.open(messy_project)
    make_an_edit(user)
    user.answers = [Button.Save]
    user.press("Ctrl+Q")
    user.until(lambda: stand_ins.FOR_EVER in user.reads())
    user.click(user.window.status.cancel)
    user.settle()
    assert user.status == f"Saved {messy_project}"
    assert not user.window.isWindowModified()
    assert user.window.isVisible()


def test_a_save_keeps_the_study_that_a_command_has_added_meanwhile(user, messy_project, messy_root):
    user.open(messy_project)
    make_an_edit(user)
    edits = user.document.edits
    bovw.run(messy_root, project=messy_project, **QUICK)
    user.press("Ctrl+S")
    user.settle()
    saved = open_project(messy_project).contents
    assert (len(saved.records), saved.edits) == (2, edits)
    assert "another program" in user.status
    assert user.header.studies.count() == 2
    assert not user.window.isWindowModified()


def test_edits_are_saved_before_the_first_study(user, messy_root, tmp_path):
    user.open(messy_root)
    make_an_edit(user)
    edits = user.document.edits
    user.files = [tmp_path / "edits.bovw"]
    user.press("Ctrl+S")
    user.settle()
    assert not user.window.isWindowModified()

    user.open(messy_root)
    assert not user.document.edits
    user.open(tmp_path / "edits.bovw")
    assert (user.window.page_name, user.document.edits) == ("Dataset", edits)
    assert "1 edit will apply" in user.reads()
    sizes = bovw.load(tmp_path / "edits.bovw").run(**QUICK).results()["categories"]
    assert sum(sum(size.values()) for size in sizes.values()) == 27


def test_an_export_never_replaces_the_open_project(user, messy_project):
    user.open(messy_project)
    user.files = [messy_project]
    user.menu("File", "Export", "HTML")
    assert "would destroy" in user.dismiss_message()
    assert open_project(messy_project).contents.current


def test_saves_that_overlap_are_all_made_in_order(user, messy_project, tmp_path):
    user.open(messy_project)
    user.files = [tmp_path / "one.bovw", tmp_path / "two.bovw"]
    for keys in ("Ctrl+Shift+S", "Ctrl+Shift+S", "Ctrl+S"):
        user.press(keys)
    user.settle()
    assert (tmp_path / "one.bovw").is_file()
    assert user.document.path == tmp_path / "two.bovw"


def test_an_edit_made_during_the_last_save_is_asked_about_too(user, messy_project):
    user.open(messy_project)
    make_an_edit(user)
    user.answers = [Button.Save, Button.Save]
    with drafting(messy_project, messy_project.parent, 0):  # The save must wait its turn.
        user.press("Ctrl+Q")
        user.press("Ctrl+Z")
    user.until(lambda: not user.window.isVisible())
    assert not open_project(messy_project).contents.edits


def test_a_damaged_project_is_refused_by_name(user, tmp_path):
    (tmp_path / "cut.bovw").write_bytes(b"PK")
    user.open(tmp_path / "cut.bovw")
    assert "cut.bovw is damaged" in user.dismiss_message()


def test_a_project_works_without_its_dataset_and_can_locate_it(
    user, messy_project, messy_root, demo_root, tmp_path
):
    save_project(
        open_project(messy_project).contents, messy_project
    )  # So that it knows only this copy.
    moved = messy_root.rename(tmp_path / "moved")
    user.open(messy_project)
    header = user.header
    assert "no longer at" in header.notice.text()
    assert user.go_to_tab("Overview").bars.content
    assert "No heat-map" in user.go("Inspect").heat.message.text()
    user.open(moved / "<b>x" / "猫3.jpg")
    assert user.page.studio.batch.predictions[0].probabilities

    user.files = [demo_root]
    user.click(header.locate)
    assert "does not hold this project's images" in user.dismiss_message()
    user.files = [moved]
    user.click(header.locate)
    user.settle()
    assert not header.notice.isVisible()
    assert user.go("Inspect").heat.heat_maps


def test_a_changed_image_is_noticed_and_gets_no_heat_map(
    user, messy_project, messy_root, demo_root
):
    user.open(messy_project)
    page = user.go("Inspect")
    second = user.document.study.dataset.entries[page.rows[1]].path
    shutil.copy(demo_root / "car" / "car_001.jpg", messy_root / second)
    user.menu("Study", "Check the folder again")
    user.settle()
    assert "1 image changed" in user.reads()
    user.click_item(page.gallery, 1)
    assert not page.heat.heat_maps
    assert "has changed" in page.heat.message.text()


@pytest.fixture
def sample(digits_root, monkeypatch, tmp_path):
    """The only one on offer, served from this machine."""
    served, kept = tmp_path / "served", 100
    served.mkdir()
    for file in digits_root.iterdir():
        data, (start_at, size) = file.read_bytes(), (16, 784) if "images" in file.name else (8, 1)
        (served / file.name).write_bytes(
            data[:4] + kept.to_bytes(4) + data[8 : start_at + kept * size]
        )
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        files = tuple(
            SampleFile(
                file.name,
                f"http://127.0.0.1:{server.server_port}/{file.name}",
                f"sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}",
            )
            for file in served.iterdir()
        )
        sample = Sample("digits", "Digits", "pixels", 1, "", files)
        monkeypatch.setattr(start, "SAMPLES", [sample])
        yield sample
        server.shutdown()
        thread.join()


def test_one_click_downloads_a_sample_and_studies_it(sample, user):
    button = user.window.start.sample_buttons[sample]
    assert button.text() == "Download 1 MB and run"
    user.click(button)
    user.settle()
    assert user.window.page_name == "Compare"
    assert list(user.document.study.results) == ["gaussian_nb", "logistic"]
    user.go("Start")
    assert button.text() == "Run"


def test_a_project_opened_from_the_finder_is_shown(user, digits_project):
    assert FileOpener(user.window).eventFilter(user.window, QFileOpenEvent(str(digits_project)))
    user.settle()
    assert user.document.path == digits_project


def test_a_name_with_a_dot_still_gets_the_suffix_and_replaces_nothing_unasked(user, tmp_path):
    typed = str(tmp_path / "run.v2")
    assert dialogs.with_suffix(user.window, typed, ".bovw") == typed + ".bovw"
    (tmp_path / "run.v2.bovw").touch()
    user.answers.append(Button.No)
    assert dialogs.with_suffix(user.window, typed, ".bovw") == ""
