"""Suspect labels and copies, one decision for each key press."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QPushButton

from bovw_studio.datasets.edits import Edits
from bovw_studio.gui.commands.base import STUDY
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.page import AuditedPage, split_option
from bovw_studio.gui.pages.review.item import ItemGrid, ItemView
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, Choice, button, column, enable, label, row, stack
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair import review
from bovw_studio.repair.plan import Repair
from bovw_studio.repair.review import CopyPair, Decision, Item, decide, original
from bovw_studio.report.sentences import missing_checks, suspects_sentence
from bovw_studio.study.study import Study
from bovw_studio.wording import counted

SUSPECTS, COPIES = "Suspect labels", "Copies"
_TEXTS = {
    SUSPECTS: {"K": "Keep its label", "R": "Take the suggestion", "X": "Exclude it"},
    COPIES: {"K": "Keep both", "R": "Give it the other's label", "X": "Exclude the copy"},
}
_DECISIONS: dict[str, Decision] = {"K": "keep", "R": "relabel", "X": "exclude"}


class ReviewPage(AuditedPage):
    """Turns key presses into edits, for one item of a queue or a selection of them."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._audit: Audit | None = None
        self._queues = Queues()
        self.queue = Choice("Queue", [(name, name) for name in _TEXTS])
        self.as_grid, self.split = QCheckBox("Grid (G)"), split_option()
        self.left, self.about = label(role="heading"), label(role="quiet", wrap=True)
        self.item, self.grid = ItemView(studio), ItemGrid(studio)
        self._views = stack(self.item, self.grid)
        self.keys: dict[str, QPushButton] = {}
        for key, decision in _DECISIONS.items():  # Their texts depend on the queue.
            self._add_key(key, "", partial(self._decide, decision))
        self._add_key("O", "Exclude the other", partial(self._decide, "exclude_other"))
        self._add_key("L", "Another label…", self._choose_label)
        self._add_key("I", "Inspect", lambda: self.document.inspect(self._chosen[0].row))
        self._add_key("S", "Skip", self._skip)
        self._add_key("U", "Undo", self._undo)
        self.write_copy = button(
            "Write a cleaned copy…",
            lambda: studio.exporting.save_copy(Repair(), split=self.split.isChecked()),
            hint="A new folder with your decisions. The Audit page writes one with repairs too.",
        )
        self.retrain = button(
            "Retrain",
            lambda: studio.studying.retrain(Repair()),
            role="primary",
            hint="Adds a study with your decisions, and compares the two on the same test images.",
        )
        top = row(
            self.queue, self.left, self.as_grid, STRETCH, self.retrain, self.write_copy, self.split
        )
        keys = row(STRETCH, *(self.keys[key] for key in "KRLXOISU"), STRETCH)
        body = column(top, self.about, self._views, keys, grow=self._views)
        self.set_body(body, focus=self._views)

        self._shortcut("G", self.as_grid.toggle)
        self._shortcut("Q", lambda: self.queue.setCurrentIndex(1 - self.queue.currentIndex()))
        self.queue.setToolTip("Q changes the queue.")
        self.queue.currentIndexChanged.connect(self._show_and_focus)
        self.as_grid.toggled.connect(self._show_and_focus)
        self.grid.opened.connect(self._open)
        self.grid.selectionModel().selectionChanged.connect(self._enable_keys)
        self.tasks.changed.connect(self._enable_retrain)

    def refresh(self) -> None:
        audit, study = self.document.audit, self.study
        assert audit
        if audit is not self._audit:
            self._audit, self._queues = audit, Queues()
            split = study.design.split
            crosses = {*split.groups[split.train]} & {*split.groups[split.test]}
            self.split.setChecked(study.design.is_given and bool(crosses or audit.leak.images))
        if returned := self._queues.update(study, audit, self.document.edits):
            self.queue.choose(returned)
        self._show()

    def follow(self, link: Link) -> None:
        if link.title in _TEXTS:
            self.queue.choose(link.title)
            self._show()

    @property
    def _name(self) -> str:
        return self.queue.currentData()

    @property
    def _chosen(self) -> list[Item]:
        return self.grid.chosen if self.as_grid.isChecked() else self._queues[self._name][:1]

    def _add_key(self, key: str, text: str, action: Callable[[], None]) -> None:
        self.keys[key] = button(f"{text}  ({key})", action)
        self.keys[key].setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._shortcut(key, self.keys[key].click)

    def _shortcut(self, key: str, action: Callable[[], None]) -> None:
        """A key that is held down must not decide on images that nobody has seen."""
        shortcut = QShortcut(QKeySequence(key), self, autoRepeat=False)
        shortcut.activated.connect(action)

    def _show(self) -> None:
        study, audit, name = self.study, self._audit, self._name
        assert audit
        items = self._queues[name]
        for at, each in enumerate(_TEXTS):
            self.queue.setItemText(at, f"{each} ({len(self._queues[each]):,})")
        skipped = self._queues.count_skipped(name)
        left = f"{len(items):,} left"
        self.left.setText(f"{left}, {skipped:,} of them skipped" if skipped else left)
        about = suspects_sentence(study, audit) if name == SUSPECTS else audit.leak.sentence()
        self.about.setText(f"{about} {missing_checks(audit.checks)}".strip())
        for key, text in _TEXTS[name].items():
            self.keys[key].setText(f"{text}  ({key})")
        self.keys["O"].setVisible(name == COPIES)
        self.keys["L"].setVisible(name == SUSPECTS)
        if self.as_grid.isChecked():
            self.grid.show_items(study, items)
        else:
            self.item.show_items(study, audit.label_checker, items)
        view = self.grid if self.as_grid.isChecked() else self.item
        self._views.setCurrentWidget(view)
        self._views.setFocusProxy(view)
        self._enable_keys()
        self._enable_retrain()

    def _enable_retrain(self) -> None:
        enable(
            self.retrain,
            bool(self.document.edits) and not self.tasks.is_busy(STUDY),
            otherwise=self._views,
        )

    def _show_and_focus(self) -> None:
        self._show()
        if not self.queue.hasFocus():
            self._views.setFocus()

    def _enable_keys(self) -> None:
        chosen = self._chosen
        for key in "KLXOIS":
            self.keys[key].setEnabled(bool(chosen) and not self.keys[key].isHidden())
        agree = all(isinstance(each, CopyPair) and each.label == each.suggested for each in chosen)
        self.keys["R"].setEnabled(not agree)
        self.keys["U"].setEnabled(self.document.undo_stack.canUndo())

    def _decide(self, decision: Decision) -> None:
        chosen = self._chosen
        verb = {"keep": "Keep", "relabel": "Relabel"}.get(decision, "Exclude")
        edits = decide(self.study, self.document.edits, chosen, decision)
        self.document.edit(f"{verb} {counted(len(chosen), 'image')}", self.study.source, edits)
        self._enable_keys()

    def _choose_label(self) -> None:
        entries = [original(self.study, each.row) for each in self._chosen]
        self.studio.editing.relabel(entries, counted(len(entries), "image"))

    def _skip(self) -> None:
        self._queues.skip(self._name, self._chosen)
        self._show()

    def _undo(self) -> None:
        self.document.undo_stack.undo()
        self._enable_keys()

    def _open(self, at: int) -> None:
        self._queues.bring_forward(self._name, self._queues[self._name][at])
        self.as_grid.setChecked(False)


class Queues:
    """Keeps the open suspects and copies, each in the order in which they come up."""

    def __init__(self) -> None:
        self._items: dict[str, list[Item]] = {SUSPECTS: [], COPIES: []}
        self._turns: dict[str, dict[int, int]] = {SUSPECTS: {}, COPIES: {}}
        """By row: positive for one that was skipped, and negative for one brought forward."""
        self._moves = 0
        self._edits: Edits | None = None

    def __getitem__(self, name: str) -> list[Item]:
        return self._items[name]

    def update(self, study: Study, audit: Audit, edits: Edits) -> str | None:
        """Follow the edits, putting reopened items first. Returns the one queue that gained any."""
        if edits is self._edits:
            return None
        found: dict[str, Sequence[Item]] = {
            SUSPECTS: review.open_suspects(study, audit, edits),
            COPIES: review.open_copies(study, audit, edits),
        }
        gained = []
        for name, items in found.items():
            known = {each.row for each in self._items[name]}
            is_first = self._edits is None
            returned = [] if is_first else [each for each in items if each.row not in known]
            self._items[name] = list(items)
            if returned:
                gained.append(name)
            self._move(name, returned, -1)
        self._edits = edits
        return gained[0] if len(gained) == 1 else None

    def skip(self, name: str, items: Sequence[Item]) -> None:
        self._move(name, items, 1)

    def bring_forward(self, name: str, item: Item) -> None:
        self._move(name, [item], -1)

    def count_skipped(self, name: str) -> int:
        return sum(self._turns[name].get(each.row, 0) > 0 for each in self._items[name])

    def _move(self, name: str, items: Sequence[Item], direction: int) -> None:
        self._moves += 1
        turns = self._turns[name]
        turns |= dict.fromkeys((each.row for each in items), direction * self._moves)
        self._items[name].sort(key=lambda each: turns.get(each.row, 0))
