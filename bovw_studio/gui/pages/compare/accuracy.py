"""The tabs about the models that name a category outright."""

import numpy as np

from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.compare.tab import Tab
from bovw_studio.gui.widgets.basic import column, holder, row, split
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.matrix_view import MatrixView
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.report.figures import charts, tables
from bovw_studio.study.study import Study

_MOST_MODELS = 2


class ConfusionTab(Tab):
    def build(self) -> None:
        self.matrix, self.pairs = MatrixView(self.studio), TableView(self.studio)
        self.setLayout(column(split((self.matrix, 850), (self.pairs, 330))))
        self.matrix.picked.connect(self._open_cell)
        self.pairs.activated.connect(self._open_pair)

    def show_study(self) -> None:
        self._shown = charts.confusion_matrices(self.study)[self.model]
        self.matrix.show_matrix(self._shown)
        self.pairs.show_table(tables.confused_pairs_table(self._shown))
        self.pairs.fill_width()

    def _open_cell(self, true: int, predicted: int) -> None:
        self._open({(true, predicted)}, predicted, self._shown.name_cell(true, predicted))

    def _open_pair(self, pair: int, _: int) -> None:
        a, b, _ = self._shown.confusion.confused_pairs(pair + 1)[pair]
        names = self.study.categories
        self._open({(a, b), (b, a)}, a, f"{names[a]} and {names[b]}, confused")

    def _open(self, cells: set[tuple[int, int]], category: int, title: str) -> None:
        study, classifier = self.study, self.model
        test = np.flatnonzero(study.design.split.test)
        true, predicted = study.dataset.labels[test], study.test_labels(classifier)
        if rows := test[
            np.any([(true == a) & (predicted == b) for a, b in cells], axis=0)
        ].tolist():
            self.studio.document.go(Link("Inspect", category, classifier, rows, title))


class AccuracyTab(Tab):
    def build(self) -> None:
        self.bars, self.chart = ChartView(self.studio), ChartView(self.studio)
        self.setLayout(column(split((self.bars, 470), (self.chart, 710))))
        self.bars.picked.connect(
            lambda name: self.studio.document.go(Link("Inspect", classifier=name))
        )
        self.chart.picked.connect(self.inspect)

    def show_study(self) -> None:
        self.bars.show_chart(charts.accuracy_chart(self.study))
        self.chart.show_chart(charts.class_accuracy_chart(self.study))


class TuningTab(Tab):
    def suits(self, study: Study) -> bool:
        return any(trained.trials for trained in study.trained.values())

    def build(self) -> None:
        self.charts = [ChartView(self.studio) for _ in range(_MOST_MODELS)]
        self.table = TableView(self.studio)
        self.setLayout(column(split((holder(row(*self.charts)), 790), (self.table, 400))))

    def show_study(self) -> None:
        found = list(charts.tuning_charts(self.study).values())
        for at, view in enumerate(self.charts):
            view.setVisible(at < len(found))
            view.show_chart(found[at] if at < len(found) else None)
        self.table.show_table(tables.tuning_table(self.study))
