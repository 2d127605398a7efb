"""The tabs about how often the models name the right category."""

import numpy as np

from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.compare.tab import Tab
from bovw_studio.gui.ui import STRETCH, Choice, column, holder, label, row, split
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.matrix_view import MatrixView
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.report.figures import charts, subgroups, tables
from bovw_studio.study.study import Study
from bovw_studio.study.subgroups import break_down

_MOST_MODELS = 2


class ConfusionTab(Tab):
    """Shows which categories the chosen model mixes up."""

    def build(self) -> None:
        self.matrix, self.pairs = MatrixView(self.studio), TableView(self.studio)
        self.setLayout(column(split((self.matrix, 850), (self.pairs, 330))))
        self.matrix.picked.connect(self._open_cell)
        self.pairs.activated.connect(self._open_pair)

    def show_study(self) -> None:
        self._shown = charts.confusion_matrices(self.study)[self.model]
        self.matrix.show_matrix(self._shown)
        self.pairs.show_table(tables.confused_pairs_table(self._shown), fill=True)

    def _open_cell(self, true: int, predicted: int) -> None:
        self._open({(true, predicted)}, self._shown.name_cell(true, predicted))

    def _open_pair(self, pair: int, _: int) -> None:
        a, b, _ = self._shown.confusion.confused_pairs(pair + 1)[pair]
        names = self.study.categories
        self._open({(a, b), (b, a)}, f"{names[a]} and {names[b]}, confused")

    def _open(self, cells: set[tuple[int, int]], title: str) -> None:
        study = self.study
        test = np.flatnonzero(study.design.split.test)
        true, predicted = study.dataset.labels[test], study.test_labels(self.model)
        inside = np.any([(true == a) & (predicted == b) for a, b in cells], axis=0)
        if rows := test[inside].tolist():
            self.document.go(Link("Explore", rows=rows, title=title))


class AccuracyTab(Tab):
    """Plots each model's accuracy, overall and per category."""

    def build(self) -> None:
        self.bars, self.chart = ChartView(self.studio), ChartView(self.studio)
        self.setLayout(column(split((self.bars, 470), (self.chart, 710))))
        self.bars.picked.connect(self.inspect_model)
        self.chart.picked.connect(self.inspect)

    def show_study(self) -> None:
        self.bars.show_chart(charts.accuracy_chart(self.study))
        self.chart.show_chart(charts.class_accuracy_chart(self.study))


class TuningTab(Tab):
    """Plots the parameters that cross-validation tried."""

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


class AttributesTab(Tab):
    """Breaks the chosen model's accuracy down by another column of the label table."""

    def suits(self, study: Study) -> bool:
        return bool(study.attributes.used)

    def build(self) -> None:
        self.attribute = Choice("Attribute")
        self.chart = ChartView(self.studio)
        self.table, self.worst = TableView(self.studio), TableView(self.studio)
        right = split((self.table, 300), (self.worst, 280), vertical=True)
        parts = split((self.chart, 560), (right, 620))
        choices = row(label("Accuracy by"), self.attribute, STRETCH)
        self.setLayout(column(choices, parts, grow=parts))
        self.attribute.currentIndexChanged.connect(self._show)
        self.table.activated.connect(self._open)

    def show_study(self) -> None:
        study = self.study
        if not self.suits(study):
            return
        names = [each.name for each in study.attributes.used]
        self.attribute.offer(zip(names, names, strict=True), self.attribute.currentData())
        self._show()

    def _show(self) -> None:
        study, name = self.study, self.model
        attribute = study.attributes.used[self.attribute.currentIndex()]
        breakdown = break_down(study, name, attribute)
        self.chart.show_chart(subgroups.groups_chart(study, name, breakdown))
        self.table.show_table(subgroups.groups_table(study, name, [breakdown]))
        self._groups = [*breakdown.values, *breakdown.groups]
        self.tasks.start(
            self, lambda _: subgroups.worst_groups_table(study, [attribute]), self.worst.show_table
        )

    def _open(self, at: int) -> None:
        study, group = self.study, self._groups[at]
        attribute = study.attributes.used[self.attribute.currentIndex()]
        chosen = study.design.split.test & (attribute.codes == attribute.values.index(group.value))
        if group.category is not None:
            chosen &= study.dataset.labels == study.category_number(group.category)
        rows, title = np.flatnonzero(chosen).tolist(), subgroups.group_name(group)
        self.document.go(Link("Explore", rows=rows, title=title))
