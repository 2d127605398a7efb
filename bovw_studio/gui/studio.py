"""The document and the commands on it: all that a page is given."""

from PySide6.QtWidgets import QMainWindow

from bovw_studio.gui.commands.adding import Adding
from bovw_studio.gui.commands.annotating import Annotating
from bovw_studio.gui.commands.editing import Editing
from bovw_studio.gui.commands.exporting import Exporting
from bovw_studio.gui.commands.opening import Opening
from bovw_studio.gui.commands.recovering import Recovering
from bovw_studio.gui.commands.saving import Saving
from bovw_studio.gui.commands.studying import Studying
from bovw_studio.gui.document import Document
from bovw_studio.gui.tasks import Tasks


class Studio:
    def __init__(self, window: QMainWindow, tasks: Tasks) -> None:
        self.tasks = tasks
        self.document = Document(window)
        self.saving = Saving(window, self.document, tasks)
        self.studying = Studying(window, self.document, tasks)
        self.opening = Opening(window, self.document, tasks, self.saving, self.studying)
        self.recovering = Recovering(window, self.document, tasks, self.opening.show_project)
        self.annotating = Annotating(window, self.document, tasks, self.studying)
        self.adding = Adding(window, self.document, tasks, self.studying)
        self.editing = Editing(window, self.document, tasks)
        self.exporting = Exporting(window, self.document, tasks)
