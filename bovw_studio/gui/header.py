"""The strip above every page: the dataset, its studies, the chosen model, and any warning about them."""

from PySide6.QtWidgets import QWidget

from bovw_studio.datasets.checking import Changes, changes_since
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.gui.document import Link
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, Choice, Notice, button, column, holder, label, row, tip
from bovw_studio.report.figures.content import shortened
from bovw_studio.wording import describe_changes


class Header(QWidget):
    """Chooses the study and the model, and warns if the dataset has changed or is gone."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._document, self._tasks = studio.document, studio.tasks
        self._compared: tuple[Dataset | None, Dataset | None] = (None, None)
        self.name = label(role="title")
        self.badge = label("Synthetic images, drawn for this demo", "badge")
        self.studies = Choice("Study", hint="Every page shows this one of the project's studies.")
        self.locate = button("Locate…", studio.opening.locate_dataset)
        self.rerun = button("Go to Dataset", lambda: self._document.go(Link("Dataset")))
        self.notice = Notice(self.locate, self.rerun)
        self.models = Choice("Model", hint="Every page and the report are about this model.")
        choices = label("Study", "quiet"), self.studies, label("Model", "quiet"), self.models
        self._choices = holder(row(*choices))
        top = row(self.name, self.badge, STRETCH, self._choices)
        self.setLayout(column(top, self.notice))
        studying = studio.studying
        self.studies.activated.connect(lambda: studying.select(self.studies.currentData()))
        self.models.activated.connect(lambda: studying.choose_model(self.models.currentData()))
        self._document.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        document, contents = self._document, self._document.contents
        self.name.setText(shortened(document.root.name, 50) if document.root else "")
        self.name.setToolTip(tip(str(document.root)))
        self.badge.setVisible(document.is_synthetic)
        self.studies.offer([(r.number, r.title) for r in contents.records], contents.current_number)
        self._choices.setVisible(bool(contents.records))
        if document.study:
            self.models.offer(document.models.items(), document.model)
        then = contents.source if document.study or contents.checked else None
        now = document.dataset if document.dataset and document.dataset.is_checked else None
        if document.missing_because:
            comfort = " Results and Classify still work." if document.study else ""
            self._warn(document.missing_because + comfort, missing=True)
            self.locate.setVisible(not document.needs_choice)
        elif (then, now) != self._compared or self.rerun.isHidden():
            self._warn("")
            if then and now and then is not now:
                self._tasks.start(self, lambda _: changes_since(then, now), self._show_changes)
        self._compared = then, now

    def _show_changes(self, changes: Changes) -> None:
        self._warn(describe_changes(vars(changes)) if changes else "")

    def _warn(self, text: str, *, missing: bool = False) -> None:
        self._tasks.cancel(self)
        self.notice.say(text)
        self.locate.setVisible(missing)
        self.rerun.setVisible(not missing)
