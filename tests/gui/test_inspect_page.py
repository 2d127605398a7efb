import threading

import numpy as np
import pytest
from PySide6.QtTest import QTest

from bovw_studio.explain.heatmaps import Explainer
from bovw_studio.explain.words import words_at
from tests.gui.user import Key, heat_maps, place_of_pixel


@pytest.fixture
def page(user, demo_project):
    """With AdaBoost as the chosen model, so that its heat-map stands alone."""
    user.open(demo_project)
    user.choose_model("adaboost")
    return user.go("Inspect")


def shows_row(user, row):
    return np.array_equal(user.page.heat.heat_maps[0].image, user.document.study.read(row))


def test_arrow_keys_step_through_the_images(user, page):
    user.press("Right")
    user.press("Right")
    user.settle()
    assert shows_row(user, page.rows[2])


def test_a_slow_heat_map_never_replaces_a_later_one(user, page, monkeypatch):
    release, explain = threading.Event(), Explainer.explain
    monkeypatch.setattr(Explainer, "explain", lambda *a: release.wait() and explain(*a))
    for _ in range(3):
        user.press("Right")
    release.set()
    user.settle()
    assert shows_row(user, page.rows[3])


def test_zoom_is_linked_across_the_panels(user, page):
    before = page.heat.views[2].viewRect()
    user.scroll(page.heat, place_of_pixel(page.heat, 40, 60), 3)
    first, *others = (view.viewRect() for view in page.heat.views)
    assert first.width() < 0.8 * before.width()
    for other in others:
        assert other.getRect() == pytest.approx(first.getRect(), abs=1)


def test_a_higher_quantile_keeps_fewer_words(user, page):
    before = np.count_nonzero(page.heat.heat_maps[0].heat)
    QTest.keyClick(page.quantile, Key.Key_PageUp)
    QTest.keyClick(page.quantile, Key.Key_PageUp)
    user.settle()
    assert "Quantile 0.95" in user.reads()
    assert np.count_nonzero(page.heat.heat_maps[0].heat) < before


def test_no_opacity_leaves_the_overlay_grey(user, page):
    assert np.ptp(page.heat.content.pictures[2][1], axis=2).any()
    QTest.keyClick(page.opacity, Key.Key_Home)
    assert not np.ptp(page.heat.content.pictures[2][1], axis=2).any()


def test_filters_divide_the_images_by_outcome_and_side(user, page):
    study, category, everything = user.document.study, page.categories.current, set(page.rows)
    found = {}
    for outcome in ("hits", "misses", "false_alarms"):
        user.choose(page.outcome, outcome)
        found[outcome] = set(page.rows)
    assert found["hits"] | found["misses"] == everything
    assert not found["hits"] & found["misses"]
    assert category not in study.dataset.labels[list(found["false_alarms"])]
    user.choose(page.outcome, "all")
    user.choose(page.side, False)
    assert page.rows
    assert study.design.split.train[page.rows].all()


def test_two_classifiers_stand_side_by_side_as_importance_or_evidence(user, page):
    user.choose(page.second, "chi2_svm")
    assert heat_maps(page) == [("AdaBoost", "importance"), ("χ² SVM", "evidence")]
    user.choose(page.method, "evidence")
    assert heat_maps(page) == [("AdaBoost", "evidence"), ("χ² SVM", "evidence")]
    assert not page.quantile.isVisible()


def test_the_mean_gives_way_to_a_clicked_image(user, page):
    user.click(page.mean)
    user.settle()
    assert "mean of" in page.heat.title.text()
    user.click_item(page.gallery, 1)
    assert not page.mean.isChecked()
    assert shows_row(user, page.rows[1])


def test_the_deletion_curve_keeps_its_units_from_image_to_image(user, page):
    user.click_item(page.gallery, 1)
    plot = page.diagnostics.curve.canvas.getItem(0, 0)
    assert page.diagnostics.curve.content
    assert [plot.getAxis(side).autoSIPrefixScale for side in ("left", "bottom")] == [1, 1]


def test_a_spot_names_its_word_and_a_click_opens_it(user, page):
    place, word_map = place_of_pixel(page.heat, 90, 120), page.heat.heat_maps[0].view
    user.point_at(page.heat, place)
    word = int(page.heat.pointer.text().split()[1])
    assert word in {words_at(word_map, 90 + y, 120 + x)[0] for y in (-1, 1) for x in (-1, 1)}
    user.click_plot(page.heat, place)
    assert user.window.page_name == "Words"
    assert user.page.name.text() == f"Where word {word} falls"


def test_a_category_is_found_by_typing_and_leads_to_its_proof(user, page):
    user.type(page.categories.search, "HOU\r")
    user.settle()
    assert page.heat.title.text().endswith("house")
    user.click(page.diagnostics.to_audit)
    assert user.page.detail.title.text().endswith("house")
