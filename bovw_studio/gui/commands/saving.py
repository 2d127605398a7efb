"""Saving the project, and asking before anything unsaved is lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from bovw_studio.gui import dialogs, jobs
from bovw_studio.gui.commands.base import SAVE, STUDY, Commands
from bovw_studio.gui.dialogs import Button
from bovw_studio.gui.preparing import prepare_contents
from bovw_studio.gui.recent import remember_project
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import SUFFIX, Saved
from bovw_studio.storage.names import safe_name
from bovw_studio.storage.real_paths import real_path
from bovw_studio.wording import listed

_Then = Callable[[], None] | None


class Saving(Commands):
    """Writes the project file, and guards each step that would lose unsaved work."""

    def save(self, *, choose: bool = False, then: _Then = None) -> None:
        """Save the project, asking where if need be. `then` is called only if that succeeds."""
        document, path = self.document, None
        assert document.root
        if choose or not document.path:
            name = safe_name(document.root.name) + SUFFIX
            path = dialogs.choose_destination(self.window, "Save project", name, "BoVW project")
            if not path:
                return
        # Saves go one at a time, since each builds on what the one before it left in the file.
        self.tasks.when_free(SAVE, partial(self._write, path, document.times_reset, then))

    def _write(self, chosen: Path | None, times_reset: int, then: _Then) -> None:
        document, path = self.document, chosen or self.document.path
        if document.times_reset != times_reset or not path:
            return
        sent = document.to_save

        def receive(written: tuple[str | None, Contents | None]) -> None:
            revision, merged = written
            if merged:
                prepare_contents(merged)
            self.tasks.post(partial(note, Saved(real_path(path), merged or sent, revision)))

        def note(saved: Saved) -> None:
            remember_project(path)
            if document.times_reset == times_reset:
                document.mark_saved(sent, saved)
            both = ", with the work that another program had saved there meanwhile"
            self.say(f"Saved {path}" if saved.contents is sent else f"Saved {path}{both}")

        job = partial(jobs.save, sent, path, document.files.get(real_path(path)))
        self.work(SAVE, "Saving", job, lambda _: then() if then else None, receive=receive)

    def before_closing(self, then: Callable[[], None]) -> None:
        """Go on once the user has given up any unfinished exports, and dealt with unsaved work."""
        given_up = self.tasks.files_being_written

        def unless_exporting_again() -> None:
            # The window stays in use during a save, so there may be new exports by its end.
            if self._may_stop([f for f in self.tasks.files_being_written if f not in given_up]):
                then()

        if self._may_stop(given_up):
            self.before_losing(unless_exporting_again)

    def _may_stop(self, exports: list[Path]) -> bool:
        names = [file.name for file in exports]
        return not names or dialogs.confirm(self.window, f"Stop writing {listed(names)}?")

    def before_losing(self, then: Callable[[], None]) -> None:
        """Go on once what is unsaved has been saved or given up, and never if the user cancels."""
        is_running = self.tasks.is_busy(STUDY)
        if not self.document.is_modified:
            question = "Stop the study that is running? Its finished stages are kept for next time."
            if not is_running or dialogs.confirm(self.window, question):
                then()
            return
        question = "Save the project first? Its latest changes are not saved."
        if is_running:
            question += " The study that is running will stop."
        buttons = Button.Save | Button.Discard | Button.Cancel
        answer = dialogs.ask(self.window, question, buttons, Button.Save)
        if answer == Button.Save:
            self.save(then=partial(self._unless_changed_again, then))
        elif answer == Button.Discard:
            then()

    def _unless_changed_again(self, then: Callable[[], None]) -> None:
        """The window stays in use during a save, so there may be new work by its end."""
        if self.document.is_modified:
            self.before_losing(then)
        else:
            then()
