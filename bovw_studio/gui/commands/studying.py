"""Checking a dataset, and training, testing, repairing and sweeping its models."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSettings

from bovw_studio import operations
from bovw_studio.datasets.choices import Choices
from bovw_studio.features.learned_vocabulary import LearnedVocabulary
from bovw_studio.features.networks.weights import DINOV2, SIGLIP, Weights
from bovw_studio.gui import dialogs, jobs
from bovw_studio.gui.commands.base import AUDIT, CLASSIFIERS, DATASET, STUDY, Commands
from bovw_studio.gui.dialogs import Button
from bovw_studio.gui.document import Link
from bovw_studio.repair.plan import Repair
from bovw_studio.study.settings import Settings
from bovw_studio.wording import listed

_DECLINED = "declined the weights"


def is_without_network() -> bool:
    """Say whether the user has declined the network's weights, and has not fetched them since."""
    return bool(QSettings().value(_DECLINED, False, bool)) and not DINOV2.is_here


class Studying(Commands):
    """The commands that lead to a verdict, and those that add to a study."""

    def check(self, learned: Settings, otherwise: Settings) -> None:
        """Go to the verdict with learned features, or with the `otherwise` settings if there are none."""
        if DINOV2.is_here or is_without_network():
            self.run(learned if DINOV2.is_here else otherwise)
        else:
            self.get_weights(DINOV2, partial(self.run, learned), partial(self.run, otherwise))

    def run(self, settings: Settings, page: str = "Audit", choices: Choices | None = None) -> None:
        """Go to the verdict, show this page, and then train the other classifiers in the background."""
        document, dataset = self.document, self.document.dataset
        assert dataset
        if settings.rules.extractor is LearnedVocabulary and not DINOV2.is_here:
            self.get_weights(DINOV2, partial(self.run, settings, page, choices))
            return

        def show() -> None:
            document.choose_model(None)
            document.go(Link(page))
            document.set_dataset(document.contents.source)
            self.tasks.soon(self.find_words, last=True)
            self.tasks.soon(self.train_pending, last=True)

        self.tasks.cancel(DATASET, AUDIT, CLASSIFIERS)
        arguments = dataset.root, choices or dataset.choices, settings
        self.operate(STUDY, "Checking the dataset", operations.audit_dataset, *arguments, then=show)
        if not document.contents.checked_dataset:  # It tells what has been found so far.
            document.go(Link(page))

    def answer_subtypes(self, subtypes: bool = True) -> None:
        """Go to the verdict again, with hidden groups taken for subtypes, or not."""
        study, dataset = self.document.study, self.document.dataset
        assert study
        assert dataset
        self.run(study.settings, choices=replace(dataset.choices, subtypes=subtypes))

    def train_pending(self) -> None:
        if (study := self.document.study) and study.pending:
            self.operate(CLASSIFIERS, "Training the other classifiers", operations.train_pending)

    def find_words(self) -> None:
        """Name the audit's slices and findings, if the text network is here and has not done so."""
        can_read = self.document.dataset and not self.tasks.is_busy(AUDIT)
        if can_read and operations.lacks_words(self.document.contents):
            self.operate(AUDIT, "Finding words", operations.find_words)

    def get_text_network(self, then: Callable[[], None] = lambda: None) -> None:
        """Go on once the text network is here, asking first if it has to be downloaded."""

        def go_on() -> None:
            then()
            self.find_words()

        go_on() if SIGLIP.is_here else self.get_weights(SIGLIP, go_on)

    def get_weights(
        self,
        weights: Weights = DINOV2,
        then: Callable[[], None] | None = None,
        otherwise: Callable[[], None] | None = None,
    ) -> None:
        """Ask before a network's weights are downloaded, or take them from a folder."""
        if self.tasks.is_busy(STUDY):
            self.say("Wait for the study, or cancel it.")
            return
        question = (
            f"{weights.purpose} need the network {weights.name} ({weights.credit}). Download its "
            f"{weights.megabytes} MB from huggingface.co, once? None of your images is sent.\n\n"
            f"With no network, open a folder that holds its {listed([*weights.digests])}."
        )
        buttons = Button.Yes | Button.Open | Button.Cancel
        if otherwise:
            question += " No goes on with SIFT, which is weaker and leaves backdrops unchecked."
            buttons |= Button.No
        answer = dialogs.ask(self.window, question, buttons, Button.Yes)
        from_folder = answer == Button.Open
        folder = dialogs.choose_folder(self.window, "The weights") if from_folder else None

        def failed(error: Exception) -> None:
            self.tasks.failed.emit(error)
            if otherwise and not folder:
                otherwise()

        if answer == Button.Yes or folder:
            job = partial(jobs.get_weights, weights, folder, weights.folder)
            done = then or self.document.changed.emit
            self.work(STUDY, f"Getting {weights.name}", job, lambda _: done(), failed=failed)
        elif answer == Button.No and otherwise:
            QSettings().setValue(_DECLINED, True)
            otherwise()

    def choose_model(self, name: str) -> None:
        """Make a model the subject of every page, and test it if the study has been audited."""
        self.document.choose_model(name)
        if self.document.audit and (self.document.dataset or name in self.document.audit.verdicts):
            self.audit()
        self.document.changed.emit()

    def audit(self, *, update: bool = False, then: Callable[[], object] = lambda: None) -> None:
        """Show the chosen model's verdicts, found first if need be. `update` adds missing checks."""
        contents, model = self.document.contents, self.document.model

        def go_on() -> None:
            then()
            self.tasks.soon(self.find_words, last=True)

        if change := operations.kept_audit(contents, model, update=update):
            self.tasks.cancel(AUDIT)
            self.document.set_contents(change(contents))
            go_on()
        else:
            self.operate(AUDIT, "Auditing", operations.audit, model, update, then=go_on)

    def retrain(self, repair: Repair) -> None:
        def show() -> None:
            self.document.go(Link("Compare", title="Studies"))
            self.tasks.soon(self.find_words, last=True)
            self.tasks.soon(self.train_pending, last=True)

        self.operate(
            STUDY, "Retraining", partial(operations.retrain, hastily=True), repair, then=show
        )

    def sweep(self, sizes: list[int]) -> None:
        self.tasks.cancel(CLASSIFIERS)  # The sweep trains them itself.
        self.operate(STUDY, "Sweeping", operations.sweep, sizes)

    def select(self, number: int) -> None:
        self.document.set_contents(replace(self.document.contents, current_number=number))

    def remove_current(self) -> None:
        record = self.document.record
        assert record
        question = f"Remove study “{record.title}” from the project? This cannot be undone."
        if dialogs.confirm(self.window, question):
            self.document.set_contents(self.document.contents.removing(record.number))
