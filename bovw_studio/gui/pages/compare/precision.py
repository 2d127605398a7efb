"""The tabs about average precision."""

from bovw_studio.gui.pages.compare.tab import Tab
from bovw_studio.gui.ui import STRETCH, column, holder, label, row, split, tip
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.classifier_picker import ClassifierPicker
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.report.figures import charts, tables
from bovw_studio.report.headline import headline
from bovw_studio.study.study import Study
from bovw_studio.table import Table

_AP = (
    "Average precision (AP) says how well a model ranks a category's test images above its "
    "negatives: 1 is perfect. mAP is the mean over the categories."
)


class OverviewTab(Tab):
    """Plots each classifier's mAP, and its AP against the size of the category."""

    def build(self) -> None:
        self.headline, self.notes = label(wrap=True), label(role="quiet", wrap=True)
        self.headline.setToolTip(tip(_AP))
        self.picker = ClassifierPicker()
        self.picker.changed.connect(self._draw_scatter)
        self.bars, self.scatter = ChartView(self.studio), ChartView(self.studio, self.picker)
        self.bars.title.setToolTip(tip(_AP))
        parts = split((self.bars, 470), (self.scatter, 710))
        self.setLayout(column(self.headline, parts, self.notes, grow=parts))
        self.bars.picked.connect(self.inspect_model)
        self.scatter.picked.connect(lambda name: self.inspect(name))
        self._flagged: set[str] = set()

    def show_study(self) -> None:
        study = self.study
        self.headline.setText(headline(study))
        self.notes.setText(" ".join(study.notes))
        self.notes.setVisible(bool(study.notes))
        self.bars.show_chart(charts.map_chart(study))
        _offer_best_and_worst(self.picker, study)
        self._draw_scatter()

    def refresh(self) -> None:
        if self._flagged != self._relied_on():
            self._draw_scatter()

    def _relied_on(self) -> set[str]:
        return self.record.audit.relied_on() if self.record.audit else set()

    def _draw_scatter(self) -> None:
        self._flagged = self._relied_on()
        self.scatter.show_chart(charts.size_chart(self.study, self.picker.ticked, self._flagged))


class CategoriesTab(Tab):
    """Lists every AP, beside the selected category's precision-recall curves."""

    def build(self) -> None:
        self.table, self.curves = TableView(self.studio, shaded=True), ChartView(self.studio)
        self.picker, self._category, self._name = ClassifierPicker(), 0, ""
        choice = row(label("Curves for"), self.picker, STRETCH)
        side = holder(column(self.curves, choice, grow=self.curves))
        self.setLayout(column(split((self.table, 850), (side, 330))))
        self.table.selected.connect(self._choose)
        self.table.activated.connect(self._open)
        self.picker.changed.connect(self._draw_curves)

    def show_study(self) -> None:
        study = self.study
        _offer_best_and_worst(self.picker, study)
        self.table.show_table(tables.category_table(study))
        self.table.put_first([study.classifier(name).name for name in study.ranking])
        names = study.categories
        kept = names.index(self._name) if self._name in names else study.design.tested[0]
        self.table.view.selectRow(kept)

    def _choose(self, category: int) -> None:
        self._category, self._name = category, self.study.categories[category]
        self._draw_curves()

    def _draw_curves(self) -> None:
        study, category, shown = self.study, self._category, self.picker.ticked
        is_tested = category in study.design.tested
        chart = charts.precision_recall_chart(study, category, shown) if is_tested else None
        self.curves.show_chart(chart)

    def _open(self, category: int, at: int) -> None:
        assert isinstance(self.table.content, Table)
        self.inspect(self.study.categories[category], self.table.content.columns[at])


class DetailsTab(Tab):
    """Lists the classifiers' figures and parameters, and the study's settings."""

    def build(self) -> None:
        self.classifiers = TableView(self.studio)
        self.parameters, self.settings = TableView(self.studio), TableView(self.studio)
        below = split((self.parameters, 820), (self.settings, 360))
        self.setLayout(column(split((self.classifiers, 340), (below, 230), vertical=True)))

    def show_study(self) -> None:
        self.classifiers.show_table(tables.classifier_table(self.study))
        self.parameters.show_table(tables.parameter_table(self.study))
        self.settings.show_table(tables.settings_table(self.study), fill=True)


def _offer_best_and_worst(picker: ClassifierPicker, study: Study) -> None:
    picker.offer(map(study.classifier, study.ranking), charts.best_and_worst(study))
