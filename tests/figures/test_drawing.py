from itertools import combinations

import matplotlib
import numpy as np
import pytest

from bovw_studio.evaluation.confusion import Confusion
from bovw_studio.report.figures import charts, montages
from bovw_studio.report.figures.content import ConfusionMatrix
from bovw_studio.report.figures.drawing import draw
from bovw_studio.report.figures.placing import place_labels
from bovw_studio.report.figures.saving import _style


def drawn(drawing):
    with matplotlib.rc_context(_style()):
        figure = draw(drawing)
        figure.draw_without_rendering()
        return figure, figure.get_tightbbox()


def test_nothing_runs_off_the_page(demo_study, digits_study):
    everyone = list(demo_study.results)
    drawings = [
        charts.map_chart(demo_study),
        charts.size_chart(demo_study, everyone, ["fish"]),
        charts.precision_recall_chart(demo_study, 1, everyone),
        charts.class_accuracy_chart(digits_study),
        *charts.confusion_matrices(demo_study).values(),
        *charts.tuning_charts(digits_study).values(),
        montages.template_montages(digits_study)["Weights"],
    ]
    for drawing in drawings:
        figure, ink = drawn(drawing)
        page = figure.bbox_inches.padded(0.01)
        assert page.contains(*ink.p0), drawing.title
        assert page.contains(*ink.p1), drawing.title


def test_the_names_of_102_categories_do_not_overlap_in_a_confusion_matrix():
    names = [f"category_{number}" for number in range(102)]
    figure, _ = drawn(ConfusionMatrix("", names, Confusion(np.eye(102, dtype=np.int64))))
    boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
    assert len(boxes) == 102
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_the_area_under_a_precision_recall_curve_is_its_ap(demo_study):
    _, curve = charts.precision_recall_chart(demo_study, 1, ["logistic"]).series
    ap = demo_study.results["logistic"].measures.ap[demo_study.categories[1]]
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(ap)


def test_labels_of_a_crowd_in_a_corner_stay_inside_and_apart():
    anchors, size, area = np.full((5, 2), 30.0), np.array([50.0, 12]), np.array([400.0, 300])
    centres = place_labels(anchors, np.tile(size, (5, 1)), anchors, area)
    assert ((centres >= size / 2) & (centres <= area - size / 2)).all()
    assert all((np.abs(a - b) >= size).any() for a, b in combinations(centres, 2))
