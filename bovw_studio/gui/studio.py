"""The document and the commands on it: all that a page is given."""

from PySide6.QtWidgets import QMainWindow

from bovw_studio.gui.batch import Batch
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
    """Gives a page or a command the window, the document, the tasks and all commands."""

    def __init__(self, window: QMainWindow, tasks: Tasks) -> None:
        self.window, self.tasks, self.document = window, tasks, Document(window)
        self.opening, self.saving, self.recovering = Opening(self), Saving(self), Recovering(self)
        self.studying, self.adding = Studying(self), Adding(self)
        self.editing, self.annotating = Editing(self), Annotating(self)
        self.exporting, self.batch = Exporting(self), Batch(self.document, tasks)
