"""Acting on the images of a gallery. Edits live in the project, and its folder stays as it is."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QInputDialog, QMenu

from bovw_studio.datasets.dataset import Dataset, Entry, natural_order
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.reading import file_of
from bovw_studio.gui.commands.base import Commands
from bovw_studio.gui.ui import menu_text
from bovw_studio.repair.cleaning.labels import check_label
from bovw_studio.report.figures.content import shortened
from bovw_studio.wording import counted


class Editing(Commands):
    """Excludes and relabels images, mostly from a context menu."""

    def fill_menu(self, menu: QMenu, entries: Sequence[Entry]) -> None:
        dataset, paths = self.document.dataset_of(entries[0]), [entry.path for entry in entries]
        edits = self.document.edits_on(dataset)
        what = "image" if len(paths) == 1 else counted(len(paths), "image")
        menu.addAction("Show in folder", partial(self._show_in_folder, entries[0]))
        menu.addSeparator()
        exclude = not set(paths) <= set(edits.excluded)
        self._offer(menu, exclude, what, dataset, edits.excluding(paths, exclude=exclude))
        menu.addAction(f"Relabel {what}…", partial(self.relabel, entries, what))
        self.offer_category(menu, dataset, edits.category_of(entries[0]))

    def offer_category(self, menu: QMenu, dataset: Dataset, name: str) -> None:
        edits = self.document.edits_on(dataset)
        exclude = name not in edits.excluded_categories
        edits = edits.excluding_category(name, exclude=exclude)
        self._offer(menu, exclude, f"category {shortened(name)}", dataset, edits)

    def clear(self) -> None:
        self.document.decide("Clear all edits", Decisions())

    def forget_lost(self) -> None:
        dataset, decisions = self.document.dataset, self.document.contents.decisions
        assert dataset
        lost, edits = set(decisions.lost_in(dataset)), decisions.on(dataset)
        for name in lost:
            edits = edits.excluding_category(name, exclude=False)
        kept = decisions.forgetting(dataset, lost).updated(dataset, edits)
        self.document.decide("Forget lost edits", kept)

    def _offer(self, menu: QMenu, exclude: bool, what: str, dataset: Dataset, edits: Edits) -> None:
        text = menu_text(f"{'Exclude' if exclude else 'Include'} {what}")
        menu.addAction(text, partial(self._apply, text, dataset, edits))

    def _apply(self, description: str, dataset: Dataset, edits: Edits) -> None:
        self.document.edit(description, dataset, edits)
        self.say("The edit applies to the next run and a cleaned copy. The folder is not touched.")

    def relabel(self, entries: Sequence[Entry], what: str) -> None:
        dataset = self.document.dataset_of(entries[0])
        edits = self.document.edits_on(dataset)
        names = sorted({*dataset.categories, *edits.labels.values()}, key=natural_order)
        now = edits.category_of(entries[0])
        at = names.index(now) if now in names else 0
        prompt = "Choose a category, or type a new one:"
        name, accepted = QInputDialog.getItem(self.window, "Relabel", prompt, names, at)
        if accepted and name.strip():
            name = name if name in names else name.strip()
            edits = edits.relabelling([entry.path for entry in entries], name)
            check_label(name, dataset, edits)
            self._apply(f"Relabel {what}", dataset, edits)

    def _show_in_folder(self, entry: Entry) -> None:
        assert self.document.root
        file = file_of(self.document.root, entry.path)
        QDesktopServices.openUrl(QUrl.fromLocalFile(file.parent))
        self.say(str(file))
