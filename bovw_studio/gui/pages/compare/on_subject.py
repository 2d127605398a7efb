"""The tab that sets each model's heat against the dataset's boxes or masks."""

from functools import partial

from bovw_studio.explain.on_subject import on_subject_table
from bovw_studio.gui.pages.compare.tab import Tab
from bovw_studio.gui.ui import column
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.study.study import Study
from bovw_studio.table import Table


class OnSubjectTab(Tab):
    """Lists the share of each model's heat that lies on the subject."""

    def suits(self, study: Study) -> bool:
        return any(entry.has_subject for entry in study.dataset.entries)

    def build(self) -> None:
        self.table = TableView(self.studio)
        self._measured: Study | None = None
        self.setLayout(column(self.table))

    def show_study(self) -> None:
        if self.suits(self.study) and self._measured is not self.study:
            self.table.show_table(Table("The heat is being measured.", [], []))
            job = partial(on_subject_table, self.study)
            self.studio.studying.work(
                self, "Measuring the heat", job, partial(self._show, self.study)
            )

    def _show(self, study: Study, table: Table) -> None:
        self._measured = study
        self.table.show_table(table)
