"""The tabs about the models that name a category outright."""

from dataclasses import replace
from functools import partial

import numpy as np

from bovw_studio.figures import charts, tables
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.compare.tab import Tab
from bovw_studio.gui.widgets.basic import column, holder, row, split
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.matrix_view import MatrixView
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.study.study import Study

_MOST_MODELS = 2


class ConfusionTab(Tab):
    def build(self) -> None:
        self.matrices: list[MatrixView] = []
        self.pairs: list[TableView] = []
        self._tables = column()
        self._parts = split((holder(self._tables), 300))
        self.setLayout(column(self._parts))
        self._add_views()

    def _add_views(self) -> None:
        at, matrix, pairs = len(self.matrices), MatrixView(self.studio), TableView(self.studio)
        self.matrices.append(matrix)
        self.pairs.append(pairs)
        self._parts.insertWidget(at, matrix)
        self._tables.addWidget(pairs)
        matrix.picked.connect(partial(self._open_cell, at))
        pairs.activated.connect(partial(self._open_pair, at))

    def show_study(self) -> None:
        self._shown = list(charts.confusion_matrices(self.study).items())
        while len(self.matrices) < len(self._shown):
            self._add_views()
        for at in range(len(self.matrices)):
            self.matrices[at].setVisible(at < len(self._shown))
            self.pairs[at].setVisible(at < len(self._shown))
        for at, (name, matrix) in enumerate(self._shown):
            self.matrices[at].show_matrix(matrix)
            model = f"By {self.study.classifier(name).name}"
            self.pairs[at].show_table(replace(tables.confused_pairs_table(matrix), caption=model))
            self.pairs[at].fill_width()
        self._parts.setSizes([9000 // len(self._shown)] * len(self.matrices) + [2800])

    def _open_cell(self, at: int, true: int, predicted: int) -> None:
        self._open(
            at, {(true, predicted)}, predicted, self._shown[at][1].name_cell(true, predicted)
        )

    def _open_pair(self, at: int, pair: int, _: int) -> None:
        a, b, _ = self._shown[at][1].confusion.confused_pairs(pair + 1)[pair]
        names = self.study.categories
        self._open(at, {(a, b), (b, a)}, a, f"{names[a]} and {names[b]}, confused")

    def _open(self, at: int, cells: set[tuple[int, int]], category: int, title: str) -> None:
        study, classifier = self.study, self._shown[at][0]
        predicted = study.results[classifier].scores.argmax(axis=1)
        inside = np.any([(study.dataset.labels == a) & (predicted == b) for a, b in cells], axis=0)
        if rows := np.flatnonzero(inside & study.design.split.test).tolist():
            self.studio.document.go(Link("Inspect", category, classifier, rows, title))


class AccuracyTab(Tab):
    def build(self) -> None:
        self.chart = ChartView(self.studio)
        self.setLayout(column(self.chart))
        self.chart.picked.connect(self.inspect)

    def show_study(self) -> None:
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
