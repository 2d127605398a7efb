"""Saving the project, and asking before anything unsaved is lost."""

from collections.abc import Callable
from functools import partial

from bovw_studio.errors import OutputError
from bovw_studio.gui import dialogs
from bovw_studio.gui.commands.base import SAVE, STUDY, Commands
from bovw_studio.gui.dialogs import Button
from bovw_studio.gui.recent import remember_project
from bovw_studio.project.file import SUFFIX, save_project
from bovw_studio.storage.names import safe_name
from bovw_studio.work.progress import Progress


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

        times_reset = self.document.times_reset

        def saved() -> None:
            remember_project(path)
            if self.document.times_reset == times_reset:
                self.document.mark_saved(contents, path)
            self.say(f"Saved {path}")

        def write(_: Progress) -> None:
            save_project(contents, path)
            # Posted, since the file is there even if a cancel came too late to stop it.
            self.tasks.post(saved)

        self.tasks.start(SAVE, write, lambda _: then() if then else None, title="Saving")

    def before_losing(self, then: Callable[[], None]) -> None:
        """Go on once what is unsaved has been saved or given up, and never if the user cancels."""
        answer = self._ask()
        if answer == Button.Save:
            self.save(then=then)
        elif answer in (Button.Discard, Button.Yes):
            then()

    def _ask(self) -> Button:
        ask, running = partial(dialogs.ask, self.window), self.tasks.is_busy(STUDY)
        if not self.document.is_modified:
            question = "Stop the study that is running? Its finished stages are kept for next time."
            return ask(question, Button.Yes | Button.No, Button.No) if running else Button.Yes
        warning, ways_out = (
            " The study that is running will stop." * running,
            Button.Discard | Button.Cancel,
        )
        if self.document.record:
            question = "Save the project first? Its latest changes are not saved."
            return ask(question + warning, Button.Save | ways_out, Button.Save)
        question = "Discard your changes? They can be saved only together with a study."
        return ask(question + warning, ways_out, Button.Cancel)
