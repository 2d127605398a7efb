import csv
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from tests.explore.scenes import COUNT, ODD, project_with_a_weak_table, write_batch
from tests.gui.user import LEFT, PLAIN, Button, captions
from tests.small_projects import tree_digest


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project_with_a_weak_table(folder := tmp_path_factory.mktemp("lamps"))
    return folder


@pytest.fixture
def page(user, original, tmp_path):
    user.open(shutil.copytree(original, tmp_path / "home") / "p.bovw")
    return user.go("Explore")


def are_odd(page):
    return [".odd" in page.collection.entry(row).path for row in page.rows]


def press(user, button):
    user.click(button)
    user.settle()


def lasso(user, view, rows):
    pixels = view.pixels()[rows]
    (left, top), (right, bottom) = pixels.min(axis=0) - 2, pixels.max(axis=0) + 3
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    first, *others = (QPoint(int(x), int(y)) for x, y in corners)
    QTest.mousePress(view, LEFT, PLAIN, first)
    for corner in others:
        QTest.mouseMove(view, corner)
    QTest.mouseRelease(view, LEFT, PLAIN, others[-1])
    user.settle()


def test_a_slice_opens_from_the_summary_and_is_relabelled_and_undone(user, page):
    press(user, user.go("Audit").summary.buttons["slice:1"])
    assert user.page is page
    assert all(are_odd(page))
    assert set(captions(page.gallery)) == {"✗ lamp → log"}
    assert "0% right, against 100% of the rest" in page.about.text()

    user.answers = ["log"]
    press(user, page.buttons.relabel)
    assert len(user.document.edits.labels) == len(page.rows) > 5
    user.press("Ctrl+Z")
    assert not user.document.edits


def test_a_lasso_and_a_filter_narrow_one_selection_which_is_exported(user, page, tmp_path):
    lasso(user, page.map.view, page.rows[are_odd(page)])
    assert are_odd(page) == [True] * ODD

    page.filters.menu.popup(QPoint(200, 100))
    user.pick(page.filters.menu, "Split")
    user.until(lambda: page.filters.menu.activeAction().menu().isVisible())
    user.pick(page.filters.menu.activeAction().menu(), "test")
    tested = page.gallery.count
    assert 0 < tested == user.document.study.design.split.test[page.rows].sum() < ODD

    user.files = [tmp_path / "s.csv"]
    press(user, page.buttons.export)
    with (tmp_path / "s.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["label"], row["prediction"], row["split"]) for row in csv.DictReader(file)]
    assert rows == [("lamp", "log", "test")] * tested
    press(user, page.filters.chips["Split"])
    assert page.gallery.count == ODD


def test_a_dot_is_picked_finds_its_like_and_is_excluded(user, page):
    row = page.rows[are_odd(page)][0]
    user.click(page.map.view, QPoint(*np.rint(page.map.view.pixels()[row]).astype(int).tolist()))
    assert page.about.text().startswith("You picked 1 image")
    press(user, page.buttons.like)
    assert all(are_odd(page)[:15])
    user.click_item(page.gallery, 1)
    press(user, page.buttons.exclude)
    assert user.document.edits.excluded == (page.collection.entry(page.rows[1]).path,)
    user.click_item(page.gallery, 1, twice=True)
    assert user.window.page_name == "Inspect"


def test_a_named_selection_is_measured_and_becomes_a_filter(user, page):
    lasso(user, page.map.view, page.rows[are_odd(page)])
    user.answers = ["<b>upright"]
    press(user, page.buttons.name)
    assert "0% right, against 100% of the rest" in user.status
    assert "Selection “<b>upright”" in page.collection.facets


def test_a_dropped_folder_is_mapped_added_and_trained_on(user, page, tmp_path):
    user.choose_model("logistic")
    before, batch = tree_digest(tmp_path / "home/data"), write_batch(tmp_path / "new", ["log"] * 24)
    user.open(batch)
    assert (user.page, page.order.currentData()) == (page, "Best to label next")
    assert "100% are taken for log" in page.note.text()
    assert np.isfinite(page.map.view.places).sum() == 2 * (2 * COUNT + 24)

    user.click_item(page.gallery, 0)
    user.answers = ["lamp"]
    press(user, page.buttons.add_as)
    user.press("Ctrl+Z")
    assert not user.document.edits
    user.press("Ctrl+Shift+Z")
    page.gallery.clearSelection()
    press(user, page.buttons.accept)
    assert captions(page.gallery)[0] == "+ lamp"
    assert (added := len(user.document.edits.added)) > 20

    press(user, page.buttons.retrain)
    assert user.document.study.design.train_counts.sum() == COUNT + added
    assert "under the same label" in user.reads()
    assert len(user.go("Explore").collection.batch) == 24 - added
    assert tree_digest(tmp_path / "home/data") == before

    user.answers = [Button.Discard]
    user.open(tmp_path / "home/p.bovw")
    assert not user.go("Explore").collection.batch


def test_heat_maps_come_on_request_from_a_model_that_has_them(user, page):
    assert not page.heat.isEnabled()
    user.choose_model("logistic")
    plain = page.gallery.picture(0)
    press(user, page.heat)
    assert page.gallery.picture(0) not in (None, plain)


def test_a_search_asks_before_the_download(user, page):
    user.type(page.search, "a lamp")
    user.answers = [Button.Cancel]
    QTest.keyClick(page.search, "\r")
    assert "SigLIP" in user.asked[0]
    assert page.gallery.count == 2 * COUNT
