"""What the tabs of the Compare page share."""

from PySide6.QtWidgets import QWidget

from bovw_studio.gui.document import Link
from bovw_studio.gui.studio import Studio
from bovw_studio.project.contents import Record
from bovw_studio.study.study import Study


class Tab(QWidget):
    """A tab of Compare. Plots are slow to make, so it is built on first sight or when idle."""

    record: Record
    study: Study

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.studio, self.document, self.tasks = studio, studio.document, studio.tasks
        self.model = ""

    def suits(self, study: Study) -> bool:
        return True

    def build(self) -> None:
        raise NotImplementedError

    def show_study(self) -> None:
        """Follow a change of the study, of its models or of the chosen one."""

    def refresh(self) -> None:
        """Follow any change to the document."""

    def ensure_built(self) -> None:
        if self.layout() is None:
            self.build()

    def catch_up(self, record: Record, model: str) -> None:
        self.ensure_built()
        # A binary model of format 1 did not name images, so the most accurate stands in for it.
        accuracies = record.study.accuracies
        model = model if model in accuracies else next(iter(accuracies))
        is_changed = model != self.model or record.study is not self.study
        self.record, self.study, self.model = record, record.study, model
        if is_changed:
            self.show_study()
        self.refresh()

    def inspect_model(self, name: str) -> None:
        self.document.go(Link("Inspect", classifier=name))

    def inspect(self, category: str, classifier_name: str = "") -> None:
        """Open a category's images, with the classifier of that name if there is one."""
        ids = {name: each for each, name in self.document.models.items()}
        number = self.study.category_number(category)
        self.document.go(Link("Inspect", number, ids.get(classifier_name)))
