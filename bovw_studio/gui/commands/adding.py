"""Adding the user's own models, and removing them."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox

from bovw_studio.errors import BovwError
from bovw_studio.gui import dialogs, jobs
from bovw_studio.gui.commands.base import AUDIT, STUDY, Commands
from bovw_studio.gui.document import Link
from bovw_studio.gui.jobs import Request
from bovw_studio.gui.model_form import ModelForm
from bovw_studio.project.added_models import without_model

_NO_STUDY = "A model is tested on labelled images. Open those and check them, and then add it."


class Adding(Commands):
    """Asks how a model of the user's is set up, and then scores and audits it."""

    def choose(self) -> None:
        kinds = "Models and predictions (*.onnx *.csv *.tsv);;All files (*)"
        if path := dialogs.choose_file(self.window, "Add your model", kinds):
            self.offer(path)

    def offer(self, path: Path) -> None:
        if study := self.document.study:
            self._ask(Request.of_file(path, study))
        else:
            dialogs.inform(self.window, _NO_STUDY)

    def ask_about_table(self, table: Path) -> None:
        """Ask whether a table holds predictions or labels. A drop must not wait for the answer."""
        question, open_dataset = f"What does {table.name} hold?", self.studio.opening.open
        box = dialogs.message(self.window, question, QMessageBox.Icon.Question)
        answers = {"My model's predictions": self.offer, "A dataset's labels": open_dataset}
        for text, take in answers.items():
            answer = box.addButton(text, QMessageBox.ButtonRole.AcceptRole)
            answer.clicked.connect(lambda *_, take=take: take(table))
        box.addButton(dialogs.Button.Cancel)
        box.open()

    def change(self, name: str) -> None:
        assert self.document.study
        self._ask(Request.of_model(name, self.document.study))

    def remove(self, name: str) -> None:
        question = f"Remove “{name}” and its verdicts from this study? Its file is not touched."
        if dialogs.confirm(self.window, question):
            assert self.document.record
            self.tasks.cancel(AUDIT)
            record = without_model(self.document.record, name)
            self.document.set_contents(self.document.contents.updating(record))

    def _ask(self, request: Request, problem: str = "") -> None:
        form = ModelForm(self.window, request, problem)
        form.requested.connect(self._queue)
        form.open()

    def _queue(self, request: Request) -> None:
        """Add models one at a time, and each only to the project that it was meant for."""
        self.tasks.when_free(STUDY, partial(self._add, request, self.document.times_reset))

    def _add(self, request: Request, times_reset: int) -> None:
        def show() -> None:
            self.tasks.cancel(AUDIT)  # It may be about a model that this one replaces.
            self.document.go(Link("Compare", classifier=request.name, title="Your models"))
            self.tasks.soon(partial(self._audit, request.name), last=True)

        def ask_again(error: Exception) -> None:
            if isinstance(error, BovwError):
                self._ask(request, str(error))
            else:
                self.tasks.failed.emit(error)

        if self.document.study and self.document.times_reset == times_reset:
            title = f"Adding {request.name}"
            self.operate(STUDY, title, jobs.add_model, request, then=show, failed=ask_again)

    def _audit(self, name: str) -> None:
        study = self.document.study
        if study and name in study.set_ups and self.document.dataset:
            if not study.set_ups[name].is_near_chance:
                self.document.choose_model(name)
            self.studio.studying.audit()
