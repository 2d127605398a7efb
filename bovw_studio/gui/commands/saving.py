"""Saving the project, and asking before anything unsaved is lost."""

from collections.abc import Callable

from bovw_studio.errors import OutputError
from bovw_studio.gui import dialogs
from bovw_studio.gui.commands.base import SAVE, STUDY, Commands
from bovw_studio.gui.dialogs import Button
from bovw_studio.gui.recent import remember_project
from bovw_studio.project.file import SUFFIX, save_project
from bovw_studio.storage.names import safe_name


class Saving(Commands):
    def save(self, *, choose: bool = False, then: Callable[[], None] | None = None) -> None:
        contents, root, path = self.document.contents, self.document.root, self.document.path
        if not (contents.current and root):
            raise OutputError("A project holds studies. Run one, and your edits are saved with it.")
        if choose or not path:
            name = safe_name(root.name) + SUFFIX
            path = dialogs.choose_destination(self.window, "Save project", name, "BoVW project")
        if not path:
            return

        def saved(_: None) -> None:
            remember_project(path)
            self.document.mark_saved(contents, path)
            self.say(f"Saved {path}")
            if then:
                then()

        self.tasks.start(SAVE, lambda _: save_project(contents, path), saved, title="Saving")

    def before_losing(self, then: Callable[[], None]) -> None:
        """Go on once what is unsaved has been saved or given up, and never if the user cancels."""
        document = self.document
        if not document.is_modified:
            return then()
        question, buttons = "Save the project first? Its latest results are not saved.", Button.Save
        if not document.record:
            question, buttons = (
                "Discard your edits? They can be saved once a study has run.",
                Button(0),
            )
        if self.tasks.is_busy(STUDY):
            question += " The study that is running will stop."
        buttons |= Button.Discard | Button.Cancel
        default = Button.Save if document.record else Button.Cancel
        answer = dialogs.ask(self.window, question, buttons, default)
        if answer == Button.Save:
            self.save(then=then)
        elif answer == Button.Discard:
            then()
        return None
