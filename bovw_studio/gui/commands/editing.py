"""Acting on the images of a gallery. Edits live in the project, and its folder stays as it is."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QInputDialog, QMenu

from bovw_studio.datasets.dataset import Dataset, Entry, natural_order
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.reading import file_of
from bovw_studio.errors import SettingsError
from bovw_studio.gui import dialogs
from bovw_studio.gui.commands.base import Commands
from bovw_studio.gui.ui import menu_text
from bovw_studio.repair.adding import Admission, admit
from bovw_studio.repair.cleaning.labels import check_label
from bovw_studio.report.figures.content import shortened
from bovw_studio.wording import counted, listed
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work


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

    def toggle_excluded(self, entries: Sequence[Entry]) -> None:
        """Exclude some images, or include them again if all are excluded."""
        dataset, paths = self.document.dataset_of(entries[0]), [entry.path for entry in entries]
        edits = self.document.edits_on(dataset)
        exclude = not set(paths) <= set(edits.excluded)
        description = f"{'Exclude' if exclude else 'Include'} {counted(len(paths), 'image')}"
        self._apply(description, dataset, edits.excluding(paths, exclude=exclude))

    def relabel(self, entries: Sequence[Entry], what: str) -> None:
        dataset = self.document.dataset_of(entries[0])
        edits = self.document.edits_on(dataset)
        if name := self.ask_for_label("Relabel", dataset, edits.category_of(entries[0])):
            edits = edits.relabelling([entry.path for entry in entries], name)
            check_label(name, dataset, edits)
            self._apply(f"Relabel {what}", dataset, edits)

    def ask_for_label(self, title: str, dataset: Dataset, usual: str) -> str:
        """Return the category that the user chooses or types, or nothing if they back out."""
        names = sorted(self.document.edits_on(dataset).categories_in(dataset), key=natural_order)
        at = names.index(usual) if usual in names else 0
        prompt = "Choose a category, or type a new one:"
        name, accepted = QInputDialog.getItem(self.window, title, prompt, names, at)
        return "" if not accepted else name if name in names else name.strip()

    def add_images(self, labels: Mapping[Path, str]) -> None:
        """Add new images to the training side. Retraining leaves out any that show a test image."""
        study, edits, opened = self.document.study, self.document.edits, self.document.times_reset
        assert study
        if any(map(self.studio.batch.is_pasted, labels)):
            raise SettingsError(
                "A pasted image has no file to add. Save it, and drop that file here."
            )

        def add(found: Admission) -> None:
            if found.entries and self.document.study and self.document.times_reset == opened:
                images, now = counted(len(found.entries), "image"), self.document.edits
                self.document.edit(
                    f"Add {images}", self.document.study.source, now.adding(found.entries)
                )
                self.say(f"Added {images}. Retrain to use them.")
            if lines := [f"{Path(path).name}: {why}" for path, why in found.refused.items()]:
                dialogs.inform(self.window, f"Not added: {listed(lines, 8)}.")

        def check(progress: Progress) -> Admission:
            return admit(study, edits, labels, Work(progress))

        # A channel of its own, or the next few images would cancel these.
        self.tasks.start(check, check, add, title="Adding images")

    def take_back(self, paths: Collection[str]) -> None:
        """Take added images out of the project again."""
        assert self.document.study
        edits = self.document.edits.restoring(paths)
        self._apply(f"Take back {counted(len(paths), 'image')}", self.document.study.source, edits)

    def _show_in_folder(self, entry: Entry) -> None:
        assert self.document.root
        file = file_of(self.document.root, entry.path)
        QDesktopServices.openUrl(QUrl.fromLocalFile(file.parent))
        self.say(str(file))
