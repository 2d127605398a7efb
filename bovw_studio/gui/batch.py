"""The new images that the user has brought, which Classify and Explore both show."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from bovw_studio.datasets.walking import find_images
from bovw_studio.gui.document import Document
from bovw_studio.gui.tasks import Tasks
from bovw_studio.study.classify import Labeller, Prediction, default_classifier
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work

Source = Path | QImage


class Batch(QObject):
    """Labels the images that it is given, and does so again for another model."""

    restarted = Signal()
    grew = Signal()
    finished = Signal()

    def __init__(self, document: Document, tasks: Tasks) -> None:
        super().__init__(document)
        self._document, self._times_reset = document, document.times_reset
        document.changed.connect(self._leave_project)
        self.predictions: list[Prediction] = []
        self.classifier = ""
        """The header's model, or the one that stands in for it if that cannot be run."""
        self.given: list[Source] = []
        self._queue: list[Source] = []
        """What has been given, but not yet handed to a task."""
        self._tasks, self._subject = tasks, object()
        self._study: Study | None = None
        self._pasted: TemporaryDirectory[str] | None = None

    def follow(self, study: Study, model: str) -> None:
        """Label everything by this model, unless that has been done."""
        name = default_classifier(study) if study.predictor(model).absence else model
        subject = study.key, name, study.set_ups.get(name)
        if subject != self._subject:
            self._study, self.classifier, self._subject = study, name, subject
            self._start_over()

    def add(self, sources: Sequence[Source]) -> None:
        self.given += sources
        self._queue += sources
        self._work_through_queue()

    def clear(self) -> None:
        self.given = []
        self._start_over()

    def is_pasted(self, file: Path) -> bool:
        """Say whether a file only holds a pasted picture, and will go when the window closes."""
        return bool(self._pasted and file.is_relative_to(self._pasted.name))

    def _leave_project(self) -> None:
        """The images go with their project. Those that came before any model are kept for the first."""
        if self._times_reset != self._document.times_reset:
            self._times_reset = self._document.times_reset
            if self._study:
                self._study, self._subject = None, object()
                self.clear()

    def _start_over(self) -> None:
        self._tasks.cancel(self)
        self.predictions, self._queue = [], list(self.given)
        self.restarted.emit()
        self._work_through_queue()

    def _work_through_queue(self) -> None:
        if not (self._queue and self._study) or self._tasks.is_busy(self):
            return
        sources, self._queue = self._queue, []
        if any(isinstance(each, QImage) for each in sources):
            self._pasted = self._pasted or TemporaryDirectory()
        study, name, known = self._study, self.classifier, {each.path for each in self.predictions}
        receive = partial(self._receive, self.predictions)

        def classify(progress: Progress) -> None:
            paths = find_images([*self._files_of(sources)], progress)
            fresh = [path for path in dict.fromkeys(paths) if str(path) not in known]
            for some in Labeller(study, name).label_files(fresh, Work(progress)):
                self._tasks.post(partial(receive, some))

        self._tasks.start(self, classify, title="Classifying")
        self._tasks.when_free(self, self._finish)  # After a cancel too.

    def _files_of(self, sources: Sequence[Source]) -> Iterator[Path]:
        for source in sources:
            if isinstance(source, QImage):
                assert self._pasted
                files = (Path(self._pasted.name, f"Pasted image {at}.png") for at in count(1))
                file = next(each for each in files if not each.exists())
                source.save(str(file))
                yield file
            else:
                yield source

    def _receive(self, predictions: list[Prediction], some: list[Prediction]) -> None:
        if predictions is self.predictions:  # Otherwise the model has changed meanwhile.
            predictions += some
            self.grew.emit()

    def _finish(self) -> None:
        self.finished.emit()
        self._work_through_queue()
