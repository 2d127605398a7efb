"""Adding the user's own models, and removing them."""

from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMainWindow, QMessageBox

from bovw_studio.errors import BovwError
from bovw_studio.gui import dialogs, jobs
from bovw_studio.gui.commands.base import AUDIT, STUDY, Commands
from bovw_studio.gui.commands.studying import Studying
from bovw_studio.gui.dialogs import Button
from bovw_studio.gui.document import Document, Link
from bovw_studio.gui.model_form import ModelForm
from bovw_studio.gui.model_request import Request
from bovw_studio.gui.tasks import Tasks
from bovw_studio.project.added_models import without_model

TAB = "Your models"


class Adding(Commands):
    def __init__(
        self, window: QMainWindow, document: Document, tasks: Tasks, studying: Studying
    ) -> None:
        super().__init__(window, document, tasks)
        self._requests: deque[tuple[int, Request]] = deque()
        self._studying = studying

    def choose(self) -> None:
        kinds = "Models and predictions (*.onnx *.csv *.tsv);;All files (*)"
        if path := dialogs.choose_file(self.window, "Add your model", kinds):
            self.offer(path)

    def offer(self, path: Path) -> None:
        if study := self.document.study:
            self._ask(Request.of_file(path, study))
        else:
            text = (
                "A model is tested on labelled images. Open those and check them, and then add it."
            )
            dialogs.message(self.window, text, QMessageBox.Icon.Information).open()

    def ask_about_table(self, table: Path, open_dataset: Callable[[Path], None]) -> None:
        """It may as well hold the labels of another dataset. A drop must not wait for the answer."""
        box = dialogs.message(
            self.window, f"What does {table.name} hold?", QMessageBox.Icon.Question
        )
        answers = {"My model's predictions": self.offer, "A dataset's labels": open_dataset}
        for text, take in answers.items():
            answer = box.addButton(text, QMessageBox.ButtonRole.AcceptRole)
            answer.clicked.connect(lambda *_, take=take: take(table))
        box.addButton(Button.Cancel)
        box.open()

    def change(self, name: str) -> None:
        assert self.document.study
        self._ask(Request.of_model(name, self.document.study))

    def remove(self, name: str) -> None:
        question = f"Remove “{name}” and its verdicts from this study? Its file is not touched."
        if dialogs.ask(self.window, question, Button.Yes | Button.No, Button.No) == Button.Yes:
            assert self.document.record
            self.tasks.cancel(AUDIT)
            record = without_model(self.document.record, name)
            self.document.set_contents(self.document.contents.updating(record))

    def _ask(self, request: Request, problem: str = "") -> None:
        form = ModelForm(self.window, request, problem)
        form.requested.connect(self._queue)
        form.open()

    def _queue(self, request: Request) -> None:
        self._requests.append((self.document.times_reset, request))
        self.tasks.when_free(STUDY, self._add_next)

    def _add_next(self) -> None:
        """One at a time, and only to the project that it was meant for."""
        times_reset, request = self._requests.popleft()
        if times_reset == self.document.times_reset:
            self._add(request)
        if self._requests:
            self.tasks.when_free(STUDY, self._add_next)

    def _add(self, request: Request) -> None:
        def show() -> None:
            self.tasks.cancel(AUDIT)  # It may be about a model that this one replaces.
            self.document.go(Link("Compare", classifier=request.name, title=TAB))
            self.tasks.soon(partial(self._audit, request.name), last=True)

        def ask_again(error: Exception) -> None:
            if isinstance(error, BovwError):
                self._ask(request, str(error))
            else:
                self.tasks.failed.emit(error)

        if self.document.study:
            title = f"Adding {request.name}"
            self.operate(STUDY, title, jobs.add_model, request, then=show, failed=ask_again)

    def _audit(self, name: str) -> None:
        study = self.document.study
        if study and name in study.set_ups and self.document.dataset:
            if not study.set_ups[name].is_near_chance:
                self.document.choose_model(name)
            self._studying.audit()
