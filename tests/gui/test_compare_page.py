from itertools import pairwise

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from tests.gui.user import column_of, place_of_point


def test_the_scatter_plot_shows_the_best_and_worst_and_others_on_request(user, demo_project):
    user.open(demo_project)
    tab = user.go_to_tab("Overview")
    assert len(tab.picker.ticked) == 2
    user.tick(tab.picker, "Spatial pyramid")
    assert "Spatial pyramid" in [series.label for series in tab.scatter.content.series]


def test_a_bar_opens_its_classifier(user, demo_project):
    user.open(demo_project)
    bars = user.go_to_tab("Overview").bars
    user.click_plot(bars, place_of_point(bars, "knn") - QPoint(20, 0))
    assert user.page.heat.heat_maps[-1].model == "Nearest neighbours"


def test_the_keyboard_steps_down_the_bars_and_opens_one(user, demo_project):
    user.open(demo_project)
    study = user.document.study
    user.tab_to(user.go_to_tab("Overview").bars.canvas)
    user.press("Down, Down, Return")
    user.settle()
    assert user.page.heat.heat_maps[-1].model == study.classifier(study.ranking[2]).name


def test_the_keyboard_stays_inside_the_confusion_matrix_and_opens_a_cell(user, digits_project):
    user.open(digits_project)
    user.tab_to(user.go_to_tab("Confusion").matrix.canvas)
    user.press("Up, Down, Right, Return")
    user.settle()
    assert user.page.set_choice.currentText() == "1 named rightly"


def test_a_tab_can_be_clicked_while_the_keyboard_is_on_a_plot(user, demo_project):
    user.open(demo_project)
    user.go("Compare").named["Confusion"].ensure_built()  # As an idle moment does.
    user.tab_to(user.go_to_tab("Overview").bars.canvas)
    tabs, confusion = user.page.tabs, user.page.named["Confusion"]
    user.click(tabs.tabBar(), tabs.tabBar().tabRect(tabs.indexOf(confusion)).center())
    user.settle()
    assert confusion.matrix.content
    assert not user.messages()


def test_the_category_table_puts_the_best_first_sorts_and_opens_a_cell(user, demo_project):
    user.open(demo_project)
    study, tab = user.document.study, user.go_to_tab("Categories")
    header, columns = tab.table.view.horizontalHeader(), tab.table.content.columns
    shown = [columns[header.logicalIndex(at)] for at in range(1, 10)]
    assert shown == [study.classifier(name).name for name in study.ranking]

    column = columns.index("χ² SVM")
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(column) + 20, 10))
    aps = [float(text or 0) for text in column_of(tab.table, column)]
    assert aps == sorted(aps)
    category = column_of(tab.table, 0)[2]
    user.click_item(tab.table.view, 2, column, twice=True)
    assert tab.curves.content.title.endswith(category)
    assert user.page.heat.heat_maps[-1].title == f"χ² SVM: evidence for {category}"


def test_a_confusion_cell_opens_its_images(user, digits_project):
    user.open(digits_project)
    study, matrix = user.document.study, user.go_to_tab("Confusion").matrix
    mistakes = matrix.content.confusion.counts * (1 - np.eye(10, dtype=int))
    true, predicted = np.unravel_index(mistakes.argmax(), mistakes.shape)
    user.click_plot(matrix, matrix.position_of(true, predicted))
    assert user.page.set_choice.currentText() == f"{true} taken for {predicted}"
    assert study.dataset.labels[user.page.rows].tolist() == [true] * mistakes.max()


def test_a_confused_pair_opens_the_mistakes_both_ways(user, digits_project):
    user.open(digits_project)
    tab = user.go_to_tab("Confusion")
    user.choose_model("gaussian_nb")
    pairs = tab.pairs
    user.click_item(pairs.view, 0, twice=True)
    assert len(user.page.rows) == pairs.content.rows[0][2]


def test_crowded_tick_labels_are_thinned(user, digits_project):
    user.open(digits_project)
    chart = user.go_to_tab("Tuning").charts[0]
    plot = chart.canvas.getItem(0, 0)
    named = [(at, text) for at, text in plot.getAxis("bottom")._tickLevels[0] if text]
    per_unit, width = (
        plot.vb.width() / np.ptp(plot.viewRange()[0]),
        chart.fontMetrics().horizontalAdvance,
    )
    assert len(named) > 2
    for (a, left), (b, right) in pairwise(named):
        assert (b - a) * per_unit > (width(left) + width(right)) / 2


def test_the_tabs_follow_from_a_study_of_words_to_one_of_pixels(user, demo_project, digits_project):
    user.open(demo_project)
    user.open(digits_project)
    assert user.go_to_tab("Tuning").isVisible()


def test_a_sweep_plots_each_size(user, messy_project):
    user.open(messy_project)
    tab = user.go_to_tab("Vocabulary size")
    user.type(tab.sizes, "8, 16")
    user.click(tab.start)
    user.settle()
    assert [series.x.tolist() for series in tab.chart.content.series] == [[8, 16]] * 3


@pytest.mark.parametrize("typed", ["many", " ", "0"])
def test_a_sweep_of_impossible_sizes_gets_a_message(user, messy_project, typed):
    user.open(messy_project)
    tab = user.go_to_tab("Vocabulary size")
    user.type(tab.sizes, typed)
    user.click(tab.start)
    assert "words" in user.dismiss_message()
