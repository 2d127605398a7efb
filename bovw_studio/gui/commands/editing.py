"""Acting on the images of a gallery. Edits live in the project, and its folder stays as it is."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QInputDialog, QMenu

from bovw_studio.datasets.dataset import Entry, natural_order
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.reading import file_of
from bovw_studio.figures.content import shortened
from bovw_studio.gui.commands.base import Commands
from bovw_studio.gui.widgets.basic import menu_text
from bovw_studio.wording import counted


class Editing(Commands):
    def fill_menu(self, menu: QMenu, entries: Sequence[Entry]) -> None:
        edits, paths = self.document.edits, [entry.path for entry in entries]
        what = "image" if len(paths) == 1 else counted(len(paths), "image")
        menu.addAction("Show in folder", partial(self._show_in_folder, entries[0]))
        menu.addSeparator()
        exclude = not set(paths) <= set(edits.excluded)
        self._offer(menu, exclude, what, edits.excluding(paths, exclude=exclude))
        menu.addAction(f"Relabel {what}…", partial(self.relabel, entries, what))
        self.offer_category(menu, edits.category_of(entries[0]))

    def offer_category(self, menu: QMenu, name: str) -> None:
        exclude = name not in self.document.edits.excluded_categories
        edits = self.document.edits.excluding_category(name, exclude=exclude)
        self._offer(menu, exclude, f"category {shortened(name)}", edits)

    def clear(self) -> None:
        self._apply("Clear all edits", Edits())

    def _offer(self, menu: QMenu, exclude: bool, what: str, edits: Edits) -> None:
        text = menu_text(f"{'Exclude' if exclude else 'Include'} {what}")
        menu.addAction(text, partial(self._apply, text, edits))

    def _apply(self, description: str, edits: Edits) -> None:
        self.document.edit(description, edits)
        self.say(
            "The edit applies to the next run, and to a cleaned copy. The folder is not touched."
        )

    def relabel(self, entries: Sequence[Entry], what: str) -> None:
        document, edits = self.document, self.document.edits
        dataset = document.dataset or document.contents.source
        assert dataset
        names = sorted({*dataset.categories, *edits.labels.values()}, key=natural_order)
        now = edits.category_of(entries[0])
        at = names.index(now) if now in names else 0
        prompt = "Choose a category, or type a new one:"
        name, accepted = QInputDialog.getItem(self.window, "Relabel", prompt, names, at)
        if accepted and name.strip():
            paths = [entry.path for entry in entries]
            self._apply(
                f"Relabel {what}", edits.relabelling(paths, name if name in names else name.strip())
            )

    def _show_in_folder(self, entry: Entry) -> None:
        assert self.document.root
        file = file_of(self.document.root, entry.path)
        QDesktopServices.openUrl(QUrl.fromLocalFile(file.parent))
        self.say(str(file))
