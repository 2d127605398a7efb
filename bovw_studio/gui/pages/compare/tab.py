"""What the tabs of the Compare page share."""

from PySide6.QtWidgets import QWidget

from bovw_studio.gui.document import Link
from bovw_studio.gui.studio import Studio
from bovw_studio.project.contents import Record
from bovw_studio.study.study import Study


class Tab(QWidget):
    """Its widgets are built on first sight or in an idle moment, since plots are slow to make."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.model = studio, ""
        self._record: Record | None = None

    @property
    def record(self) -> Record:
        assert self._record
        return self._record

    @property
    def study(self) -> Study:
        return self.record.study

    def suits(self, study: Study) -> bool:
        return True

    def build(self) -> None:
        raise NotImplementedError

    def show_study(self) -> None:
        """Called when the study, its models or the chosen one have changed."""

    def refresh(self) -> None:
        """Called after every change to the document."""

    def ensure_built(self) -> None:
        if self.layout() is None:
            self.build()

    def catch_up(self, record: Record, model: str) -> None:
        self.ensure_built()
        before, self._record = self._record, record
        # A binary model of format 1 did not name images, so the most accurate stands in for it.
        accuracies, earlier = record.study.accuracies, self.model
        self.model = model if model in accuracies else next(iter(accuracies))
        if before is None or before.study is not record.study or earlier != self.model:
            self.show_study()
        self.refresh()

    def inspect(self, category: str, classifier_name: str = "") -> None:
        """Open a category's images, with the classifier of that name if there is one."""
        study = self.study
        ids = {study.classifier(each).name: each for each in study.results}
        link = Link("Inspect", study.category_number(category), ids.get(classifier_name))
        self.studio.document.go(link)
