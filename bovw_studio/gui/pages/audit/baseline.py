"""One blind baseline: what it was allowed to see, and how it did beside chance and the model."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from bovw_studio.gui.studio import Studio
from bovw_studio.gui.widgets.basic import button, column, holder, label, split
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.reliance.audit import Audit
from bovw_studio.report.figures import subgroups
from bovw_studio.report.figures.audit_figures import baseline_montage, blind_view
from bovw_studio.report.sentences import baseline_sentence, expectation
from bovw_studio.report.summary_items import model_accuracy
from bovw_studio.study.study import Study


class BaselineView(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._tasks, self._name, self._rows = studio.tasks, "", list[int]()
        self.sentence, self.gallery = (
            label(wrap=True),
            Gallery(studio, "What it saw", QSize(92, 92)),
        )
        self.expect = button("", lambda: studio.annotating.toggle_expected(self._name))
        body = holder(column(self.sentence, self.gallery, grow=self.gallery))
        self.card = Card(studio, body, self.expect)
        self.chart, self.table = ChartView(studio), TableView(studio)
        below = split((self.chart, 450), (self.table, 320))
        self.gallery.opened.connect(lambda at: studio.document.inspect(self._rows[at]))
        self.setLayout(column(split((self.card, 340), (below, 230), vertical=True)))

    def show_baseline(
        self, study: Study, audit: Audit, name: str, expected: Mapping[str, str]
    ) -> None:
        self._name, entries = name, study.dataset.entries
        rows = self._rows = study.design.evenly_shuffled.tolist()
        sentence = baseline_sentence(
            name, audit.checks.baselines[name], model_accuracy(study, audit)
        )
        self.sentence.setText(sentence + expectation(expected, name))
        self.expect.setText(expect_text(name in expected))
        baseline = audit.checks.baselines[name]
        self.expect.setVisible(baseline.is_above_chance or baseline.is_doubtful or name in expected)
        self.card.set_content(None)
        self.card.title.setText(f"What the {name} baseline was allowed to see")
        self._tasks.start(
            self, lambda _: baseline_montage(study, audit, name), self.card.set_content
        )
        view = partial(blind_view, study, audit, name)
        self.gallery.show_tiles(
            len(rows),
            lambda at: Tile(entries[rows[at]].category, entries[rows[at]].path),
            lambda at: view(rows[at]),
        )
        self.chart.show_chart(subgroups.baselines_chart(study, audit, [name]))
        self.table.show_table(subgroups.baseline_categories_table(study, audit, [name]))


def expect_text(is_expected: bool) -> str:
    return "No longer expected" if is_expected else "This is expected…"
