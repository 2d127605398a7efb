"""One click leads from a folder to its verdict, and the other classifiers follow."""

import shutil

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from bovw_studio.gui import jobs
from bovw_studio.gui.commands.base import CLASSIFIERS
from bovw_studio.gui.commands.studying import Studying
from bovw_studio.gui.workspace import PAGES
from tests.gui import stand_ins
from tests.gui.user import LEFT, PLAIN, Button, column_of, heat_maps
from tests.small_projects import write_stripes


@pytest.fixture
def stripes(tmp_path):
    return write_stripes(tmp_path / "stripes", count=8)


def test_declining_the_weights_leads_to_a_verdict_on_sift_and_is_asked_once(user, stripes):
    user.open(stripes)
    page = user.page
    assert "to the verdict" in page.check_estimate.text()
    assert "to the verdict" in page.estimate.text()
    user.answers = [Button.No]
    user.click(page.check_button)
    user.until(lambda: user.document.audit)
    assert list(user.document.study.results) == ["pyramid"]
    assert user.page.summary.level.isVisible()
    user.until(lambda: user.window.tasks.is_busy(CLASSIFIERS))
    user.settle()
    assert user.window.page_name == "Audit"
    assert user.header.models.count() == 9
    assert user.header.models.currentData() == "pyramid"

    assert user.go("Dataset").check_estimate.text() == page.estimate.text()
    user.press("Ctrl+R")
    user.settle()
    assert (user.window.page_name, len(user.asked)) == ("Audit", 1)


def test_a_failed_download_says_so_and_goes_on_with_sift(user, stripes, monkeypatch):
    monkeypatch.setattr(jobs, "get_weights", stand_ins.no_network)
    monkeypatch.setattr(Studying, "train_pending", lambda _: None)
    user.open(stripes)
    user.answers = [Button.Yes]
    user.click(user.page.check_button)
    assert user.dismiss_message() == "The download failed."
    user.settle()
    assert (user.window.page_name, user.document.audit.classifier) == ("Audit", "pyramid")


def test_the_other_classifiers_fill_in_and_reset_no_page(user, stripes, monkeypatch):
    user.open(stripes)
    form = user.page.form
    user.click(form.unfold)
    user.type(form.numbers["words"], "12")
    with monkeypatch.context() as patch:  # They wait until every page has been used.
        patch.setattr(Studying, "train_pending", lambda _: None)
        user.click(user.page.run_button)
        user.settle()
    user.drop(*sorted((stripes / "down").iterdir())[:2])
    user.settle()
    user.click_item(user.page.gallery, 1)
    user.click_item(user.go("Words").gallery, 3)
    user.click_item(user.go_to_tab("Categories").table.view, 2)
    user.go("Audit")
    user.press("Down")
    subject = user.page.tree.current
    inspect = user.go("Inspect")
    user.click_item(inspect.gallery, 2)
    assert heat_maps(inspect) == [("Spatial pyramid", "evidence")]
    user.choose(inspect.view, "mark")
    picture = inspect.marking.picture
    QTest.mousePress(picture, LEFT, PLAIN, picture.rect().center())
    QTest.mouseRelease(picture, LEFT, PLAIN, picture.rect().center() + QPoint(40, 40))

    user.window.workspace.studio.studying.train_pending()
    user.settle()
    assert picture.box
    user.choose(inspect.view, "heat")
    assert inspect.gallery.current == 2
    assert heat_maps(inspect)[1] == ("AdaBoost", "importance")
    assert user.go("Audit").tree.current == subject
    assert user.go("Words").gallery.current == 3
    assert user.go("Classify").gallery.current == 1
    assert user.go_to_tab("Categories").curves.content.title.endswith("slanted")
    assert len(column_of(user.go_to_tab("Details").classifiers, 0)) == 9
    assert not user.page.train.isVisible()


def test_images_without_labels_get_a_verdict_a_project_and_a_report(user, stripes, tmp_path):
    root = stripes / "down"
    shutil.copy(root / "down-0.png", root / "twin.png")
    (root / "broken.png").write_bytes(b"not an image")
    user.open(root)
    user.answers = [Button.No]
    user.click(user.page.check_button)
    user.settle()
    page, sentence = user.page, user.page.summary.sentence.text()
    assert (user.window.page_name, user.document.study) == ("Audit", None)
    assert not page.retrain.isVisible()
    seen = set()
    for _ in page.tree.subjects:
        user.press("Down")
        user.settle()
        if page.tree.current == "duplicates":
            seen = {page.detail.gallery.tile(at).entry.path for at in range(2)}
    assert seen == {"down-0.png", "twin.png"}
    for name in PAGES.keys() - {"Dataset", "Audit"}:
        user.go(name)
        assert "no labels" in user.reads(), name

    user.files = [tmp_path / "p.bovw", tmp_path / "report.html"]
    user.press("Ctrl+S")
    user.settle()
    user.open(stripes)
    user.open(tmp_path / "p.bovw")
    assert (user.window.page_name, user.page.tree.current) == ("Audit", "summary")
    assert sentence in user.reads()
    assert not user.window.isWindowModified()
    user.press("Ctrl+E")
    user.settle()
    assert "twin.png" in (tmp_path / "report.html").read_text("utf-8")
