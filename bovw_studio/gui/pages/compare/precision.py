"""The tabs about average precision."""

from PySide6.QtWidgets import QMenu, QToolButton

from bovw_studio.figures import charts, tables
from bovw_studio.figures.headline import headline
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.compare.tab import Tab
from bovw_studio.gui.widgets.basic import column, label, split, tip
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.table_view import TableView

_AP = (
    "Average precision (AP) says how well a model ranks a category's test images above its "
    "negatives: 1 is perfect. mAP is the mean over the categories."
)
_FIRST_AP_COLUMN = 3


class OverviewTab(Tab):
    def build(self) -> None:
        self.headline, self.notes = label(wrap=True), label(role="quiet", wrap=True)
        self.headline.setToolTip(tip(_AP))
        self.picker = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.picker.setText("Classifiers  ")
        self.picker.setMenu(QMenu(self.picker))
        self.picker.menu().triggered.connect(self._draw_scatter)
        self.bars, self.scatter = ChartView(self.exporting), ChartView(self.exporting, self.picker)
        self.bars.title.setToolTip(tip(_AP))
        parts = split((self.bars, 470), (self.scatter, 710))
        self.setLayout(column(self.headline, parts, self.notes, grow=parts))
        self.bars.picked.connect(
            lambda name: self.studio.document.go(Link("Inspect", classifier=name))
        )
        self.scatter.picked.connect(lambda name: self.inspect(name))
        self._flagged: set[str] = set()

    def show_study(self) -> None:
        study, menu = self.study, self.picker.menu()
        self.headline.setText(headline(study))
        self.notes.setText(" ".join(study.notes))
        self.notes.setVisible(bool(study.notes))
        self.bars.show_chart(charts.map_chart(study))
        menu.clear()
        for name in study.ranking:
            action = menu.addAction(study.classifier(name).name)
            action.setData(name)
            action.setCheckable(True)
            action.setChecked(name in charts.best_and_worst(study))
        self._draw_scatter()

    def refresh(self) -> None:
        if self._flagged != self._relied_on():
            self._draw_scatter()

    def _relied_on(self) -> set[str]:
        return self.record.audit.relied_on() if self.record.audit else set()

    def _draw_scatter(self) -> None:
        shown = [action.data() for action in self.picker.menu().actions() if action.isChecked()]
        self._flagged = self._relied_on()
        self.scatter.show_chart(charts.size_chart(self.study, shown, self._flagged))


class CategoriesTab(Tab):
    def build(self) -> None:
        self.table, self.curves = TableView(self.exporting, shaded=True), ChartView(self.exporting)
        self.setLayout(column(split((self.table, 800), (self.curves, 380))))
        self.table.selected.connect(self._draw_curves)
        self.table.activated.connect(self._open)

    def show_study(self) -> None:
        self.table.show_table(tables.category_table(self.study))
        self.table.view.selectRow(self.study.design.tested[0])

    def _draw_curves(self, category: int) -> None:
        study = self.study
        tested = category in study.design.tested
        self.curves.show_chart(
            charts.precision_recall_chart(study, category, study.ranking) if tested else None
        )

    def _open(self, category: int, at: int) -> None:
        names = dict(enumerate(self.study.results, _FIRST_AP_COLUMN))
        self.inspect(self.study.categories[category], names.get(at))


class DetailsTab(Tab):
    def build(self) -> None:
        self.classifiers, self.parameters, self.settings = (
            TableView(self.exporting) for _ in range(3)
        )
        below = split((self.parameters, 820), (self.settings, 360))
        self.setLayout(column(split((self.classifiers, 340), (below, 230), vertical=True)))

    def show_study(self) -> None:
        self.classifiers.show_table(tables.classifier_table(self.study))
        self.parameters.show_table(tables.parameter_table(self.study))
        self.settings.show_table(tables.settings_table(self.study))
