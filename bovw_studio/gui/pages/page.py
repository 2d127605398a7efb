"""What every page shares: it catches up with the document when seen, or says what to do next."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLayout, QStackedWidget, QWidget

from bovw_studio.gui.commands.base import AUDIT, STUDY
from bovw_studio.gui.document import Link
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, button, check_box, column, holder, label, row
from bovw_studio.study.study import Study

NO_WEIGHTS = "This needs the network's weights. Choose Study > Get the network's weights."
_SPLIT_HINT = (
    "Each group, such as a patient, and each set of copies or near-copies goes to one side. "
    "Without this, the copy keeps the dataset's own split, or has none."
)


class NextStep(NamedTuple):
    """Says why a page is empty, and names a button that helps if there is one."""

    text: str
    button: str = ""
    action: Callable[[], object] = lambda: None


class Page(QStackedWidget):
    """A page shows either its body or the next step, and is redrawn only while in sight."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.document, self.tasks = studio, studio.document, studio.tasks
        self.advice = label(role="quiet", wrap=True, centred=True)
        self.next_button = button("", lambda: self._step and self._step.action(), role="primary")
        centred = row(STRETCH, self.next_button, STRETCH)
        self.addWidget(holder(column(STRETCH, self.advice, centred, STRETCH)))
        self._focus: QWidget = self.advice
        self._step: NextStep | None = None
        self._study: Study | None = None
        self.model = ""
        """The one in the header, as of the last time that the page caught up."""
        self.has_new_subject = True
        """False where the study has only gained or lost other models, which must reset nothing."""
        self.document.changed.connect(self.catch_up)
        self.tasks.changed.connect(self._show_next_step)

    @property
    def study(self) -> Study:
        """The study on show. Only a page that shows one may ask."""
        assert self._study
        return self._study

    def set_body(self, layout: QLayout, *, focus: QWidget) -> None:
        """Give the page its content, in which `focus` gets the keyboard when the page comes up."""
        self._focus = focus
        self.addWidget(holder(layout))

    def next_step(self) -> NextStep | None:
        """Return what the user must do before this page has anything to show, if anything."""
        if self.document.study:
            return None
        if self.tasks.is_busy(STUDY):
            return self._while_running("The dataset is being checked.", STUDY)
        if self.document.contents.checked:
            return NextStep("This page needs a model, and these images have no labels.")
        page, text = "Start", "Open a folder of images, or try the demo."
        if self.document.dataset:
            page, text = "Dataset", "Check the dataset, and this page will fill in."
        return NextStep(text, f"Go to {page}", partial(self.document.go, Link(page)))

    def _while_running(self, text: str, channel: str) -> NextStep:
        found = self.tasks.found(channel)
        return NextStep("\n\n".join([f"{text} So far:", *found]) if found else text)

    def show_study(self) -> None:
        """Start afresh, as the current study is another one."""

    def show_models(self) -> None:
        """Follow a new study, a model that it has gained or lost, or another choice of model."""

    def refresh(self) -> None:
        """Follow any change to the document."""

    def follow(self, link: Link) -> None:
        """Show what a link points at."""

    def open(self, link: Link) -> None:
        self.catch_up(even_hidden=True)
        if not self._step:
            self.follow(link)

    def catch_up(self, *, even_hidden: bool = False) -> None:
        if not (even_hidden or self.isVisible()):
            return
        self._show_next_step()
        if self._step:
            return
        before, study = self._study, self.document.study
        self._study = study
        if study and (before is not study or self.model != self.document.model):
            is_another = not before or _identity(before) != _identity(study)
            model, self.model = self.model, self.document.model
            # An added model keeps its name when its set-up is changed.
            is_replaced = before and before.set_ups.get(model) != study.set_ups.get(model)
            self.has_new_subject = bool(is_another or is_replaced or model != self.model)
            if is_another:
                self.show_study()
            self.show_models()
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.catch_up()

    def _show_next_step(self) -> None:
        self._step = self.next_step()
        self.setCurrentIndex(0 if self._step else 1)
        if not self._step:
            self.setFocusProxy(self._focus)
        else:
            # A hidden button would leave the keyboard on the page before.
            self.setFocusProxy(self.next_button if self._step.button else self.advice)
            self.advice.setText(self._step.text)
            self.next_button.setText(self._step.button)
            self.next_button.setVisible(bool(self._step.button))


class AuditedPage(Page):
    """A page that needs the verdicts of the chosen model."""

    def next_step(self) -> NextStep | None:
        study, audit = self.document.study, self.document.audit
        if not study or (audit and audit.classifier == self.document.model):
            return super().next_step()
        name = study.classifier(self.document.model).name
        if self.tasks.is_busy(AUDIT):
            return self._while_running(f"{name} is being tested.", AUDIT)
        text = f"The audit tests whether {name} relies on frames, watermarks, copies and the like."
        return NextStep(text, "Audit this model", self.studio.studying.audit)


def _identity(study: Study) -> tuple[str, Path]:
    return study.key, study.dataset.root


def split_option() -> QCheckBox:
    """Make the check box that asks for a split in which no group or copy is on both sides."""
    return check_box("with a leak-free split", _SPLIT_HINT)
