"""Running, auditing, repairing and sweeping studies."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from bovw_studio.datasets.dataset import Dataset
from bovw_studio.features.dinov2 import weights
from bovw_studio.features.learned_vocabulary import LearnedVocabulary
from bovw_studio.gui import dialogs, jobs
from bovw_studio.gui.commands.base import AUDIT, DATASET, FIRST_LOOK, STUDY, Commands
from bovw_studio.gui.dialogs import Button
from bovw_studio.gui.document import Link
from bovw_studio.gui.preparing import prepare_study, spare_collector
from bovw_studio.project.contents import Contents, Record
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.plan import Repair
from bovw_studio.study.settings import Settings
from bovw_studio.study.study import Study


class Studying(Commands):
    def run(self, settings: Settings) -> None:
        assert self.document.dataset
        if settings.rules.extractor is LearnedVocabulary and not weights.has_weights():
            self.get_weights(then=partial(self.run, settings))
            return

        def show(study: Study) -> None:
            self._add(self.document.contents.adding(study), "Overview", study.source)

        self.tasks.cancel(DATASET, AUDIT)
        contents, dataset = self.document.contents, self.document.dataset
        job = partial(
            jobs.study, dataset, settings, contents.decisions, contents.placements(settings)
        )
        self.work(STUDY, "Running the study", job, show, receive=prepare_study)
        self.document.set_first_look(())
        look = partial(jobs.glimpse, dataset, settings, contents.decisions)
        # Whatever stops it also stops the study, which reports that.
        self.work(FIRST_LOOK, None, look, self.document.set_first_look, failed=lambda _: None)

    def drop_first_look(self) -> None:
        """It is of use only while its study runs."""
        if not self.tasks.is_busy(STUDY):
            self.tasks.cancel(FIRST_LOOK)

    def get_weights(self, then: Callable[[], None] | None = None) -> None:
        """Ask before the network's weights are downloaded, or take them from a folder."""
        if self.tasks.is_busy(STUDY):
            self.say("Wait for the study, or cancel it.")
            return
        question = (
            f"Learned words need the network {weights.NAME} ({weights.CREDIT}). Download its "
            f"{weights.MEGABYTES} MB from huggingface.co, once? None of your images is sent.\n\n"
            f"With no network, open a folder that holds its {weights.FILE}."
        )
        answer = dialogs.ask(
            self.window, question, Button.Yes | Button.Open | Button.Cancel, Button.Yes
        )
        folder = (
            dialogs.choose_folder(self.window, "The weights") if answer == Button.Open else None
        )
        if answer == Button.Yes or folder:
            job = partial(jobs.get_weights, folder, weights.weights_folder())
            self.work(
                STUDY,
                f"Getting {weights.NAME}",
                job,
                lambda _: (then or self.document.changed.emit)(),
            )

    def audit(
        self,
        classifier: str | None = None,
        *,
        update: bool = False,
        then: Callable[[], None] | None = None,
    ) -> None:
        """Show a model's verdicts, which are found first if need be. `update` adds missing checks."""
        record = self.document.record
        assert record
        audit, known = record.audit, self.document.annotations
        name = record.study.choose_classifier(classifier, audit.classifier if audit else None)
        if audit and audit.covers(record.study, name, known) and not update:
            self.tasks.cancel(AUDIT)
            self._attach(record, audit=replace(audit, classifier=name))
            return

        def show(found: Audit) -> None:
            self._attach(record, audit=found)
            if then and self.document.audit is found:
                then()

        job = partial(jobs.audit, record, name, known)
        self.work(AUDIT, "Auditing", job, show, receive=lambda a: spare_collector(len(a.suspects)))

    def retrain(self, repair: Repair) -> None:
        record = self.document.record
        assert record

        def show(study: Study) -> None:
            contents = self.document.contents
            original = contents.record_of(record.study)
            self._add(contents.adding(study, repair, (original or record).number), "Studies")

        job = partial(jobs.repaired_study, record, repair, self.document.edits)
        self.work(STUDY, "Retraining", job, show, receive=prepare_study)

    def sweep(self, sizes: list[int]) -> None:
        record = self.document.record
        assert record
        job = partial(jobs.sweep, record.study, sizes)
        self.work(STUDY, "Sweeping", job, lambda sweep: self._attach(record, sweep=sweep))

    def select(self, number: int) -> None:
        self.document.set_contents(replace(self.document.contents, current_number=number))

    def remove_current(self) -> None:
        record = self.document.record
        assert record
        question = f"Remove study “{record.title}” from the project? This cannot be undone."
        if dialogs.ask(self.window, question, Button.Yes | Button.No, Button.No) == Button.Yes:
            self.document.set_contents(self.document.contents.removing(record.number))

    def _add(self, contents: Contents, tab: str, source: Dataset | None = None) -> None:
        document = self.document
        document.contents = contents
        # First, or the page that is left would catch up too.
        document.go(Link("Compare", title=tab))
        if source:
            document.set_dataset(source)
        else:
            document.changed.emit()
        self.tasks.soon(self._audit_if_new, last=True)

    def _audit_if_new(self) -> None:
        if self.document.record and not self.document.audit:
            self.audit()

    def _attach(self, record: Record, **found: Any) -> None:
        """Add to a record as it is by now, unless it has been removed meanwhile."""
        if latest := self.document.contents.record_of(record.study):
            self.document.set_contents(self.document.contents.updating(replace(latest, **found)))
