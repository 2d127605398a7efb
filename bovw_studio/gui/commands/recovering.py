"""Keeping a copy of unsaved work, and offering one that a crash has left."""

from functools import partial
from typing import TYPE_CHECKING

from bovw_studio.errors import OutputError
from bovw_studio.gui import dialogs, jobs
from bovw_studio.gui.commands.base import OPEN, Commands
from bovw_studio.gui.dialogs import Button
from bovw_studio.gui.preparing import prepare_contents
from bovw_studio.project import recovery
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import Saved
from bovw_studio.project.recovery import Origin, Slot
from bovw_studio.storage.destinations import check_outside

if TYPE_CHECKING:
    from bovw_studio.gui.studio import Studio


class Recovering(Commands):
    """Rewrites the recovery copy after each change, and removes it once that is saved."""

    def __init__(self, studio: "Studio") -> None:
        super().__init__(studio)
        self._slot: Slot | None = None
        self._offered: Slot | None = None
        self._put_off: list[Slot] = []
        self._copied: tuple[Contents, Saved | None] | None = None
        self.document.changed.connect(lambda: self.tasks.soon(self._catch_up, last=True))

    def offer(self) -> None:
        """Ask about each copy that a window which is no longer running has left, the newest first."""
        self.tasks.start(self.offer, lambda _: next(recovery.abandoned_slots(), None), self._ask)

    def close(self) -> None:
        """The window is closing with the user's consent, so its copy is no longer wanted."""
        self._discard()
        if self._offered:
            self._offered.release()

    def _catch_up(self) -> None:
        self.tasks.when_free(self, self._copy)

    def _copy(self) -> None:
        document = self.document
        contents, saved, root = document.to_save, document.saved, document.root
        if not (root and document.is_modified):
            self._discard()
            return
        if self._copied and self._copied[1] is saved and not contents.differs_from(self._copied[0]):
            return
        self._copied = contents, saved
        try:
            check_outside(recovery.recovery_folder(), root)
            self._slot = self._slot or Slot.new()
        except OutputError as error:
            self._warn(error)
            return
        origin = Origin(root.name)
        if saved:
            decisions = saved.contents.decisions
            origin = Origin(saved.path.name, str(saved.path), saved.revision, decisions)
        write = partial(jobs.plainly, recovery.write_copy, self._slot.folder, contents, origin)
        self.work(self, None, write, failed=self._warn)

    def _warn(self, error: Exception) -> None:
        self.say(f"Save often: no recovery copy can be kept. {error}")

    def _discard(self) -> None:
        if self._slot:
            self._slot.discard()
        self._slot = self._copied = None

    def _ask(self, slot: Slot | None) -> None:
        if not slot:
            self._release_put_off()
            return
        question = (
            f"BoVW Studio ended before your work was saved: {slot.describe()}. Open that work?\n\n"
            "If you cancel, it is kept and offered at the next start."
        )
        buttons = Button.Open | Button.Discard | Button.Cancel
        answer = dialogs.ask(self.window, question, buttons, Button.Open)
        if answer == Button.Open:
            self._offered = slot
            self._release_put_off()
            self.work(
                OPEN,
                "Recovering your work",
                partial(jobs.plainly, recovery.read_copy, slot.folder),
                lambda found: self.studio.opening.show_project(found[0], found[1], self._adopt),
                receive=lambda found: prepare_contents(found[0]),
            )
        elif answer == Button.Discard:
            slot.discard()
            self.offer()
        else:
            self._put_off.append(slot)  # Held for now, so that the next one is offered.
            self.offer()

    def _release_put_off(self) -> None:
        while self._put_off:
            self._put_off.pop().release()

    def _adopt(self) -> None:
        """The recovered work is still unsaved, so its copy becomes this window's."""
        self.tasks.cancel(self)
        self._discard()
        self._slot, self._offered = self._offered, None
        self.say("Recovered your work. It is not saved yet.")
