"""One blind baseline: where it misleads, what it saw, and how it did beside chance and the model."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from bovw_studio.checks.annotations import Annotations
from bovw_studio.gui.pages.audit.detail import expect_text, flagged_tile
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import Choice, button, column, holder, label, split
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.reliance.audit import Audit
from bovw_studio.report import sentences
from bovw_studio.report.figures import audit_figures, subgroups
from bovw_studio.study.study import Study


class BaselineView(QWidget):
    """Shows a baseline's images above its chart and its table."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._tasks, self._name, self._rows = studio.tasks, "", list[int]()
        self._sets: list[Callable[[], None]] = []
        self.sentence = label(wrap=True)
        self.gallery, self.which = (
            Gallery(studio, "Its images", QSize(112, 88)),
            Choice("Which images"),
        )
        self.expect = button("", lambda: studio.annotating.toggle_expected(self._name))
        body = holder(column(self.sentence, self.gallery, grow=self.gallery))
        self.card = Card(studio, body, self.which, self.expect)
        self.chart, self.table = ChartView(studio), TableView(studio)
        below = split((self.chart, 450), (self.table, 320))
        self.gallery.opened.connect(lambda at: studio.document.inspect(self._rows[at], self._rows))
        self.which.currentIndexChanged.connect(lambda at: self._sets[at]())
        self.setLayout(column(split((self.card, 380), (below, 190), vertical=True)))

    def show_baseline(self, study: Study, audit: Audit, name: str, known: Annotations) -> None:
        self._name, baseline, is_expected = (
            name,
            audit.checks.baselines[name],
            name in known.expected,
        )
        lines = (
            sentences.baseline_sentence(name, baseline, sentences.model_accuracy(study, audit)),
            sentences.counter_examples_sentence(audit, name),
            sentences.remedies_sentence(study, audit, known, name),
        )
        self.sentence.setText(
            " ".join(filter(None, lines)) + sentences.expectation(known.expected, name)
        )
        self.expect.setText(expect_text(is_expected))
        self.expect.setVisible(not baseline.is_quiet or is_expected)
        self.card.set_content(None)
        self.card.title.setText(f"The {name} alone")
        self._tasks.start(
            self,
            lambda _: audit_figures.baseline_montage(study, audit, name),
            self.card.set_content,
        )
        sets = {"What it saw": partial(self._show_views, study, audit)}
        if found := audit.counter_examples.get(name):
            sets[f"Where it misleads ({len(found.rows):,})"] = partial(
                self._show_misled, study, audit
            )
        self._sets, first = list(sets.values()), int(bool(found and found.is_wide))
        self.which.offer(enumerate(sets), first)
        self.which.setVisible(bool(found))
        self._sets[first]()
        self.chart.show_chart(subgroups.baselines_chart(study, audit, [name]))
        self.table.show_table(subgroups.baseline_categories_table(study, audit, [name]))

    def _show_views(self, study: Study, audit: Audit) -> None:
        rows, entries = study.design.evenly_shuffled.tolist(), study.dataset.entries
        view, self._rows = partial(audit_figures.blind_view, study, audit, self._name), rows
        self.gallery.show_tiles(
            len(rows),
            lambda at: Tile(entries[rows[at]].category, entries[rows[at]].path),
            lambda at: view(rows[at]),
        )

    def _show_misled(self, study: Study, audit: Audit) -> None:
        images = audit_figures.counter_example_images(study, audit, self._name)
        self._rows = [each.row for each in images]
        tile = partial(flagged_tile, study.dataset, images)
        self.gallery.show_tiles(len(images), tile, lambda at: study.read(images[at].row))
