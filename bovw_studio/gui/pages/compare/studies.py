"""The tabs that set one study beside others."""

from PySide6.QtWidgets import QLineEdit

from bovw_studio.errors import SettingsError
from bovw_studio.gui.commands.base import STUDY
from bovw_studio.gui.pages.compare.tab import Tab
from bovw_studio.gui.ui import STRETCH, Choice, button, column, enable, holder, label, row, split
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.report.explore_sentences import retraining_lines
from bovw_studio.report.figures import charts, tables
from bovw_studio.study.comparison import accuracy_changes
from bovw_studio.study.study import Study
from bovw_studio.study.sweep import DEFAULT_SIZES
from bovw_studio.table import Table
from bovw_studio.wording import counted

_SWEEP = (
    "Would more words help? A sweep plots each classifier's mAP against the size of the vocabulary."
    "\nTraining is repeated at each size, and large vocabularies take long."
)


class SweepTab(Tab):
    """Repeats the study with vocabularies of other sizes, and plots the mAPs."""

    def suits(self, study: Study) -> bool:
        return study.settings.has_words

    def build(self) -> None:
        self.sizes = QLineEdit(", ".join(map(str, DEFAULT_SIZES)))
        self.sizes.setAccessibleName("Numbers of words")
        self.sizes.setMinimumWidth(240)
        self.start = button("Sweep", self._sweep, symbol="play", role="primary")
        self.chart, self.table = ChartView(self.studio), TableView(self.studio)
        self._results = split((self.chart, 700), (self.table, 480))
        self._about = label(_SWEEP, "quiet", wrap=True, centred=True)
        self.sizes.returnPressed.connect(self.start.click)
        words = label("Repeat this study with"), self.sizes, label("words")
        controls = row(*words, self.start, STRETCH)
        below = holder(column(self._results, self._about))
        self.setLayout(column(controls, below, grow=below))
        self.tasks.changed.connect(self._enable_start)

    def _enable_start(self) -> None:
        enable(self.start, not self.tasks.is_busy(STUDY), otherwise=self.sizes)

    def refresh(self) -> None:
        sweep = self.record.sweep
        self._results.setVisible(sweep is not None)
        self._about.setVisible(sweep is None)
        if sweep:
            self.chart.show_chart(charts.sweep_chart(self.study, sweep))
            self.table.show_table(tables.sweep_table(self.study, sweep))

    def _sweep(self) -> None:
        pieces = self.sizes.text().replace(",", " ").split()
        if not all(piece.isdecimal() for piece in pieces):
            raise SettingsError("Give whole numbers of words, such as 50, 100, 200.")
        self.studio.studying.sweep(list(map(int, pieces)))


class StudiesTab(Tab):
    """Sets this study's figures beside those of another in the project."""

    def build(self) -> None:
        self.other, self._key = Choice("The other study"), ""
        self.maps, self.aps = TableView(self.studio), TableView(self.studio)
        self.about = label(role="quiet", wrap=True)
        self._controls = holder(row(label("Compare this study with"), self.other, STRETCH))
        self.relabelled = TableView(self.studio)
        self.accuracies, self.change = TableView(self.studio), label(role="heading", wrap=True)
        left = split((self.accuracies, 300), (self.maps, 240), vertical=True)
        right = split((self.aps, 340), (self.relabelled, 200), vertical=True)
        self._results = split((left, 620), (right, 560))
        below = holder(column(self.change, self._results, grow=self._results))
        self.setLayout(column(self._controls, self.about, below, grow=below))
        self.other.currentIndexChanged.connect(self._compare)
        self.aps.activated.connect(self._open)

    def show_study(self) -> None:
        if self.study.key != self._key:
            self._key = self.study.key
            self.other.offer([])

    def refresh(self) -> None:
        records = [r for r in self.document.contents.records if r is not self.record]
        options = [(record.number, record.title) for record in reversed(records)]
        self.other.offer(options, self.other.currentData() or self.record.repair_of)
        self._controls.setVisible(bool(records))
        self._results.setVisible(bool(records))
        alone = "Run again with other settings, or retrain after a repair, to compare studies here."
        lines = [self.study.notes[0]] if self.record.repair else []
        if original := self.document.contents.numbered(self.record.repair_of):
            lines += retraining_lines(original.study, self.study, self.document.edits)
        self.about.setText(" ".join(lines) if records else alone)
        self.about.setVisible(bool(self.about.text()))
        self._compare()

    def _compare(self) -> None:
        other = self.document.contents.numbered(self.other.currentData())
        self.change.setVisible(bool(other))
        if not other:
            return
        before, after = other.study, self.study
        titles = [f"Study {other.number}", f"Study {self.record.number} (this)"]
        if other.number == self.record.repair_of:
            titles = ["Before", "After"]
        changes = accuracy_changes(before, after)
        if change := changes.get(self.model):
            name, shared = after.classifier(self.model).name, counted(change.images, "test image")
            self.change.setText(f"On the same {shared}, {name}'s accuracy went {change.figures}.")
        self.change.setVisible(bool(change))
        self.accuracies.show_table(tables.accuracy_comparison_table(after, changes, titles))
        self.maps.show_table(tables.map_comparison_table(before, after, titles))
        relabelled = tables.relabelled_table(before, after, titles)
        self.relabelled.show_table(relabelled)
        self.relabelled.setVisible(bool(relabelled.rows))
        self.aps.setVisible(self.model in before.results)
        if self.model in before.results:
            self.aps.show_table(tables.ap_comparison_table(before, after, self.model, titles))

    def _open(self, at: int) -> None:
        assert isinstance(self.aps.content, Table)
        if (name := self.aps.content.rows[at][0]) in self.study.categories:
            self.inspect(str(name))
