"""What can be done with the selection of Explore."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bovw_studio.arrays import Ints
from bovw_studio.datasets.dataset import Entry
from bovw_studio.explore.collection import Collection
from bovw_studio.explore.naming import describe
from bovw_studio.gui.commands.base import STUDY
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, button, row
from bovw_studio.repair.plan import Repair
from bovw_studio.report.explore_sentences import words_sentence
from bovw_studio.table import Table
from bovw_studio.wording import counted


class SelectionActions(QWidget):
    """A row of buttons that act on the tiles that are picked, or else on all that are shown."""

    described = Signal(str)

    def __init__(self, studio: Studio, find_like: Callable[[], None]) -> None:
        super().__init__()
        self._studio, self._document, self._tasks = studio, studio.document, studio.tasks
        self._collection: Collection | None = None
        self._rows = np.arange(0)

        self.like = button("More like this", find_like, symbol="image-search-outline")
        self.describe = button(
            "Describe",
            lambda: studio.studying.get_text_network(self._describe),
            hint="Says in words what sets them apart from the rest of their categories.",
        )
        self.relabel = button("Relabel…", self._relabel)
        self.exclude = button("Exclude", lambda: studio.editing.toggle_excluded(self._entries()))
        self.name = button(
            "Name and test…",
            lambda: studio.annotating.name_images([entry.digest for entry in self._entries()]),
            hint="Makes them an attribute, and tests whether the model goes by it.",
        )
        self.add_as = button(
            "Add as…", self._add_as, hint="Gives them one label, and adds them to training."
        )
        self.accept = button(
            "Add as predicted",
            self._accept,
            hint="Adds those of which the model is sure, with its labels.",
        )
        self.take_back = button(
            "Take back", lambda: studio.editing.take_back({entry.path for entry in self._entries()})
        )
        self.export = button("Export…", self._export, symbol="tray-arrow-down")
        self.retrain = button(
            "Retrain",
            lambda: studio.studying.retrain(Repair()),
            role="primary",
            hint="Adds a study with your edits, and compares the two on the test labels that are unchanged.",
        )
        self._of_own = self.relabel, self.exclude, self.name
        self._of_new = self.add_as, self.accept, self.take_back
        buttons = self.like, self.describe, *self._of_own, *self._of_new, self.export
        self.setLayout(row(*buttons, STRETCH, self.retrain))
        self._tasks.changed.connect(self.enable_retrain)

    def act_on(self, collection: Collection, rows: Ints) -> None:
        self._tasks.cancel(self)
        self._collection, self._rows = collection, rows
        is_new = rows >= collection.first_new
        is_part, are_new = 0 < len(rows) < len(collection), bool(len(rows) and is_new.all())
        for each in self._of_own:
            each.setVisible(not are_new)
            each.setEnabled(is_part and not is_new.all())
        for each in self._of_new:
            each.setVisible(are_new)
        self.like.setEnabled(is_part)
        self.describe.setEnabled(is_part)
        self.export.setEnabled(bool(len(rows)))
        self.relabel.setText(f"Relabel {(~is_new).sum():,}…" if is_part else "Relabel…")
        self.add_as.setText(f"Add {len(rows):,} as…")

    def enable_retrain(self) -> None:
        is_ready = self._document.audit and not self._tasks.is_busy(STUDY)
        self.retrain.setEnabled(bool(is_ready and self._document.edits))

    def _entries(self) -> list[Entry]:
        """Those of the new images if there are no others, and else those of the study's."""
        assert self._collection
        own = self._rows[self._rows < self._collection.first_new]
        return [*map(self._collection.entry, (own if len(own) else self._rows).tolist())]

    def _relabel(self) -> None:
        entries = self._entries()
        self._studio.editing.relabel(entries, counted(len(entries), "image"))

    def _add_as(self) -> None:
        assert self._collection
        entries, source = self._entries(), self._collection.study.source
        if name := self._studio.editing.ask_for_label(
            "Add to training", source, entries[0].category
        ):
            self._studio.editing.add_images({Path(entry.path): name for entry in entries})

    def _accept(self) -> None:
        assert self._collection
        batch, added = self._collection.batch, {entry.path for entry in self._document.edits.added}
        found = (batch[at] for at in (self._rows - self._collection.first_new).tolist())
        pairs = zip(found, self._entries(), strict=True)
        # The user's own label outranks the model's.
        if labels := {
            Path(e.path): new.label for new, e in pairs if new.label and e.path not in added
        }:
            self._studio.editing.add_images(labels)
        else:
            self._studio.editing.say(
                "The model is sure of none that has yet to be added. Use Add as."
            )

    def _describe(self) -> None:
        assert self._collection
        dataset, phrases = self._collection.study.dataset, self._document.annotations.phrases
        job = partial(describe, dataset, self._entries(), phrases)
        self._studio.studying.work(
            self, "Finding words", job, lambda words: self.described.emit(words_sentence(words))
        )

    def _export(self) -> None:
        collection, rows, edits = self._collection, self._rows, self._document.edits
        assert collection

        def table(_: object) -> Table:
            return collection.table(rows, edits)

        self._tasks.start(self.export, table, self._studio.exporting.save_table)
