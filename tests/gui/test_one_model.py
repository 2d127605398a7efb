"""The model in the header is the subject of every page, and a click on any image inspects it."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from bovw_studio.gui.widgets.pictures import Strip
from tests.gui.test_audit_page import select
from tests.gui.user import heat_maps, place_of_point


@pytest.fixture
def user(user, messy_project):
    user.open(messy_project)
    return user


def inspected_path(user):
    """Return the image on show in Inspect, which must have its heat-maps and diagnostics."""
    user.settle()
    assert user.window.page_name == "Inspect"
    page, study = user.page, user.document.study
    row = page.rows[page.gallery.current]
    assert page.heat.isVisible()
    assert np.array_equal(page.heat.heat_maps[0].image, study.read(row))
    assert study.dataset.entries[row].path.endswith(page.diagnostics.name.text())
    return study.dataset.entries[row].path


def test_the_chosen_model_is_the_subject_of_every_page_and_the_report(user, messy_root, tmp_path):
    user.choose_model("pyramid")
    user.open(messy_root / "<b>x" / "猫3.jpg")
    user.choose_model("naive_bayes")
    assert user.page.detail.heat.heat_maps[0].model == "Naive Bayes"
    assert "Naive Bayes" in user.go("Audit").summary.score.text()
    assert user.go_to_tab("Confusion").matrix.title.text().startswith("Naive Bayes")
    assert user.go("Words").card.title.text().startswith("Naive Bayes")
    assert heat_maps(user.go("Inspect")) == [
        ("Naive Bayes", "evidence"),
        ("AdaBoost", "importance"),
    ]
    assert "Quantile 0.75" in user.reads()
    user.files = [tmp_path / "report.html"]
    user.press("Ctrl+E")
    user.settle()
    score = user.go("Audit").summary.score.text()
    assert score in (tmp_path / "report.html").read_text("utf-8")


def test_a_link_to_another_classifier_puts_it_beside_the_chosen_one(user):
    user.choose_model("pyramid")
    bars = user.go_to_tab("Overview").bars
    user.click_plot(bars, place_of_point(bars, "naive_bayes") - QPoint(20, 0))
    assert [model for model, _ in heat_maps(user.page)] == ["Spatial pyramid", "Naive Bayes"]
    assert user.header.models.currentData() == "pyramid"


def test_a_click_on_an_image_of_any_page_inspects_it(user, messy_root):
    user.choose(user.go("Inspect").view, "mark")
    gallery = user.go("Dataset").gallery
    user.click_item(gallery, 3)
    assert inspected_path(user) == gallery.tile(3).entry.path

    page = user.go("Audit")
    user.click(page.summary.findChild(Strip), QPoint(40, 40))
    assert inspected_path(user)
    select(user, user.go("Audit"), "rim")
    user.click_item(page.baseline.gallery, 1)
    assert inspected_path(user) == page.baseline.gallery.tile(1).hint

    page = user.go("Words")
    user.click(page.example)
    assert inspected_path(user) == page.where.text()

    user.open(messy_root / "<b>x" / "猫3.jpg")
    gallery = user.page.detail.similar
    user.click_item(gallery, 1)
    assert inspected_path(user) == gallery.tile(1).entry.path
