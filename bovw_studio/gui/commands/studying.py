"""Running, auditing, repairing and sweeping studies."""

import time
from dataclasses import replace
from typing import Any

from bovw_studio.audit.audit import run_audit
from bovw_studio.audit.repair import Repair, retrain
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.gui import dialogs
from bovw_studio.gui.commands.base import AUDIT, DATASET, STUDY, Commands
from bovw_studio.gui.dialogs import Button
from bovw_studio.gui.document import Link
from bovw_studio.gui.preparing import prepared_study, spare_collector
from bovw_studio.project.contents import Contents, Record
from bovw_studio.project.freshness import read_again, require_images
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings
from bovw_studio.study.study import Study
from bovw_studio.study.sweep import run_sweep
from bovw_studio.work.workers import Work

_SECONDS_TO_DRAW = 0.3
"""An audit begins with plain Python. Sharing the GIL, new results would be slow to appear."""


class Studying(Commands):
    def run(self, settings: Settings) -> None:
        dataset, edits = self.document.dataset, self.document.edits
        assert dataset

        def run(work: Work) -> Study:
            return prepared_study(run_study(read_again(dataset, work), settings, work, edits))

        def show(study: Study) -> None:
            self._add(self.document.contents.adding(study), "Overview", study.source)

        self.tasks.cancel(DATASET, AUDIT)
        self.work(STUDY, "Running the study", run, show)

    def audit(self, classifier: str | None = None) -> None:
        record = self.document.record
        assert record
        study = record.study

        def run(work: Work) -> dict[str, Any]:
            time.sleep(_SECONDS_TO_DRAW)
            require_images(study, work)
            audit = run_audit(study, study.choose_classifier(classifier), work)
            spare_collector(len(audit.suspects))
            return {"audit": audit}

        self.work(AUDIT, "Auditing", run, lambda found: self._attach(record, found))

    def retrain(self, repair: Repair) -> None:
        record = self.document.record
        assert record

        def run(work: Work) -> Study:
            assert record.audit
            require_images(record.study, work)
            return prepared_study(retrain(record.study, record.audit, repair, work))

        def show(study: Study) -> None:
            self._add(self.document.contents.adding(study, repair, record.number), "Studies")

        self.work(STUDY, "Retraining", run, show)

    def sweep(self, sizes: list[int]) -> None:
        record = self.document.record
        assert record

        def run(work: Work) -> dict[str, Any]:
            require_images(record.study, work)
            return {"sweep": run_sweep(record.study, sizes, work)}

        self.work(STUDY, "Sweeping", run, lambda found: self._attach(record, found))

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
        if not document.audit:
            self.audit()

    def _attach(self, record: Record, found: dict[str, Any]) -> None:
        """Add to a record as it is by now, unless it has been removed meanwhile."""
        latest = self.document.contents.numbered(record.number)
        if latest and latest.study.results is record.study.results:
            self.document.set_contents(self.document.contents.updating(replace(latest, **found)))
