import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

import bovw_studio as bovw
from tests.audit.scenes import write_clinics, write_lettered
from tests.gui.user import LEFT, PLAIN, captions, column_of


def saved(root, **options):
    bovw.run(root, **options, project=root.with_suffix(".bovw"))
    return root.with_suffix(".bovw")


@pytest.fixture
def boxes(user, tmp_path):
    found = write_lettered(tmp_path / "lettered", 16)
    user.open(saved(tmp_path / "lettered", words=16, sizes=[2], classifiers="logistic"))
    user.choose(user.go("Inspect").view, "mark")
    return found


def place_on(picture, x, y):
    frame, zoom = picture.frame, picture.frame.width() / picture.picture.width()
    return (frame.topLeft() + QPointF(x, y) * zoom).toPoint()


def test_a_drawn_box_becomes_a_finding_whose_matches_can_be_corrected(user, boxes):
    page, marking = user.page, user.page.marking
    x, y, width, height = boxes[user.document.study.dataset.entries[page.rows[0]].path]
    QTest.mousePress(marking.picture, LEFT, PLAIN, place_on(marking.picture, x + width, y + height))
    QTest.mouseRelease(marking.picture, LEFT, PLAIN, place_on(marking.picture, x, y))
    assert not marking.search.isEnabled()
    user.type(marking.name, "<b>R")
    user.click(marking.search)
    user.settle()

    detail = user.page.detail
    assert "of marked images have the mark “<b>R”, against 0% elsewhere" in user.reads()
    assert captions(detail.gallery) == sorted(captions(detail.gallery), reverse=True)
    user.click_item(detail.gallery, 3)
    wrong = detail.gallery.tile(3).entry
    user.click(detail.reject)
    user.settle()
    assert wrong not in [detail.gallery.tile(at).entry for at in range(detail.gallery.count)]
    assert not detail.accept.isVisible()
    user.choose(detail.which, 2)
    user.click_item(detail.gallery, 0)
    missed = detail.gallery.tile(0).entry
    user.click(detail.accept)
    user.settle()
    assert missed in [detail.gallery.tile(at).entry for at in range(detail.gallery.count)]
    assert "Matches, the best first" in detail.which.currentText()
    user.click(detail.forget)
    user.settle()
    assert not user.document.audit.checks.mark_matches
    user.menu("Edit", "Undo")
    assert "Marks, words or selections have changed since this audit" in user.reads()


def test_clicked_words_become_a_mark(user, boxes):
    marking = user.page.marking
    user.click(marking.picture, place_on(marking.picture, 60, 40))
    (word,) = marking.words
    user.type(marking.name, "blob")
    user.click(marking.search)
    user.settle()
    assert user.document.audit.checks.mark_matches["blob"].mark.words == (word,)
    assert "Mark “blob”" in user.page.detail.title.text()


def test_compare_shows_the_groups_of_an_attribute_which_open_in_inspect(user, tmp_path):
    user.open(saved(write_clinics(tmp_path / "clinics"), preset="pixels", pixel_side=4))
    tab = user.go_to_tab("Attributes")
    assert len(tab.chart.content.series) == 4
    assert "The worst group is" in user.reads()
    assert column_of(tab.table, 1) == ["A", "B"] * 3
    user.click_item(tab.table.view, 3, twice=True)
    entries = user.document.study.dataset.entries
    assert {(entries[row].category, entries[row].cells[0]) for row in user.page.rows} == {
        ("sick", "B")
    }
