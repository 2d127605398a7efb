"""The tab about the label table's other columns."""

import numpy as np

from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.compare.tab import Tab
from bovw_studio.gui.widgets.basic import STRETCH, Choice, column, label, row, split
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.report.figures import subgroups
from bovw_studio.study.study import Study
from bovw_studio.study.subgroups import break_down


class AttributesTab(Tab):
    def suits(self, study: Study) -> bool:
        return bool(study.attributes.used)

    def build(self) -> None:
        self.attribute = Choice("Attribute")
        self.chart = ChartView(self.studio)
        self.table, self.worst = TableView(self.studio), TableView(self.studio)
        tables = split((self.table, 300), (self.worst, 280), vertical=True)
        parts = split((self.chart, 560), (tables, 620))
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
        self.studio.tasks.start(
            self, lambda _: subgroups.worst_groups_table(study, [attribute]), self.worst.show_table
        )

    def _open(self, at: int) -> None:
        study, group = self.study, self._groups[at]
        attribute, labels = (
            study.attributes.used[self.attribute.currentIndex()],
            study.dataset.labels,
        )
        chosen = study.design.split.test & (attribute.codes == attribute.values.index(group.value))
        if group.category is not None:
            chosen &= labels == study.category_number(group.category)
        rows, title = np.flatnonzero(chosen).tolist(), subgroups.group_name(group)
        link = Link("Inspect", int(labels[rows[0]]), self.model, rows, title)
        self.studio.document.go(link)
