"""The state that every page is a view of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.check import CheckInput
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.demo import is_demo
from bovw_studio.datasets.edits import Edits
from bovw_studio.errors import ChoiceError
from bovw_studio.project.contents import Contents, Record
from bovw_studio.project.file import Saved
from bovw_studio.project.merging import merge
from bovw_studio.reliance.audit import Audit, check_input
from bovw_studio.study.study import Study


@dataclass(frozen=True)
class Link:
    """A page, and what it should show there."""

    page: str
    category: int | None = None
    classifier: str | None = None
    """A model to show beside the one in the header."""
    rows: Sequence[int] = ()
    """A set of images, in place of the category's own."""
    title: str = ""
    """What that set is, or the tab or finding to open."""
    row: int | None = None
    word: int | None = None


class Document(QObject):
    """Holds the open project, and tells the pages when it changes or a link is followed."""

    changed = Signal()
    followed = Signal(object)
    """A Link."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self)
        self.dataset: Dataset | None = None
        """What lies on disk now, as far as is known. None where it cannot be found."""
        self.is_synthetic = False
        self.preset: str | None = None
        """The preset that goes with the dataset, where that is known in advance."""
        self.missing_because, self.needs_choice = "", False
        self._chosen: dict[str, str | None] = {}
        """The model in the header, by its study's key, where the user has chosen one."""
        self.contents = Contents()
        self.saved: Saved | None = None
        self.files: dict[Path, Saved] = {}
        """Each file that the project was read from or saved to, as that was then."""
        self.times_reset = 0
        """Tells a late reply whether the project that it is about is still the open one."""
        self._edits = WeakKeyDictionary[Dataset, tuple[Decisions, Edits]]()

    @property
    def record(self) -> Record | None:
        return self.contents.current

    @property
    def study(self) -> Study | None:
        return self.record.study if self.record else None

    @property
    def audit(self) -> Audit | None:
        return self.record.audit if self.record else None

    @property
    def model(self) -> str:
        """The subject of every page, which is chosen in the header."""
        assert self.record
        chosen = self._chosen.get(self.record.study.key)
        return chosen if chosen and chosen in self.record.study.results else self.record.model

    @property
    def models(self) -> dict[str, str]:
        """The name of each of the current study's models, by its id."""
        assert self.study
        return {each: self.study.classifier(each).name for each in self.study.results}

    @property
    def given(self) -> CheckInput:
        """What the checks see of the current study."""
        assert self.study
        return check_input(self.study, self.annotations)

    @property
    def edits(self) -> Edits:
        """The decisions, as they fall on the current study's dataset."""
        dataset = self.study.source if self.study else self.dataset
        return self.edits_on(dataset) if dataset else self.contents.edits

    def edits_on(self, dataset: Dataset) -> Edits:
        """Return the edits to a dataset, as the same object until the decisions change."""
        decisions = self.contents.decisions
        if dataset not in self._edits or self._edits[dataset][0] is not decisions:
            self._edits[dataset] = decisions, decisions.on(dataset)
        return self._edits[dataset][1]

    def dataset_of(self, entry: Entry) -> Dataset:
        """Return the reading that an image comes from: the folder's present one, or the study's."""
        now = self.dataset
        row = now.positions.get(entry.path) if now else None
        is_present = now and row is not None and now.entries[row] is entry
        dataset = now if is_present or (now and not self.study) else self.contents.source
        assert dataset
        return dataset

    @property
    def annotations(self) -> Annotations:
        return self.contents.annotations

    @property
    def root(self) -> Path | None:
        dataset = self.dataset or self.contents.source
        return dataset.root if dataset else None

    @property
    def is_modified(self) -> bool:
        return self.contents.differs_from(self.saved.contents if self.saved else Contents())

    @property
    def path(self) -> Path | None:
        return self.saved.path if self.saved else None

    @property
    def to_save(self) -> Contents:
        """The contents, which name the dataset even before there is a study."""
        if self.contents.records or not self.dataset:
            return self.contents
        return replace(self.contents, dataset=self.dataset)

    def reset(
        self, contents: Contents, saved: Saved | None = None, preset: str | None = None
    ) -> None:
        self.contents, self.saved, self.preset = contents, saved, preset
        self.files = {saved.path: saved} if saved else {}
        self.times_reset, self._chosen = self.times_reset + 1, {}
        self.undo_stack.clear()
        self.set_dataset(None)

    def set_dataset(self, dataset: Dataset | None, failure: Exception | None = None) -> None:
        self.dataset, self.missing_because = dataset, str(failure or "")
        self.needs_choice = isinstance(failure, ChoiceError)
        decisions = self.contents.decisions
        if dataset and (pinned := decisions.pinned(dataset)) != decisions:
            self.contents = replace(self.contents, decisions=pinned)
        self.is_synthetic = bool(self.root and is_demo(self.root))
        self.changed.emit()

    def choose_model(self, name: str | None) -> None:
        """Choose the header's model, or with None the audited one. Pages follow at the next change."""
        if self.study:
            self._chosen[self.study.key] = name

    def set_contents(self, contents: Contents) -> None:
        self.contents = contents
        self.changed.emit()

    def mark_saved(self, sent: Contents, saved: Saved) -> None:
        """Note that `sent` was saved. Whatever else the file came to hold joins the document."""
        if saved.contents is not sent:
            latest, undoable = self.to_save, (self.contents.decisions, self.annotations)
            merged = merge(sent, latest, saved.contents) if latest.differs_from(sent) else None
            self.contents = merged or saved.contents
            if (self.contents.decisions, self.annotations) != undoable:
                self.undo_stack.clear()  # Undoing would drop the other program's edits too.
        self.saved = self.files[saved.path] = saved
        self.changed.emit()

    def edit(self, description: str, dataset: Dataset, edits: Edits) -> None:
        """Change the edits to one reading of the dataset, in a way that can be undone."""
        self.decide(description, self.contents.decisions.updated(dataset, edits))

    def decide(self, description: str, decisions: Decisions) -> None:
        self.undo_stack.push(_Edit(self, description, "decisions", decisions))

    def annotate(self, description: str, annotations: Annotations) -> None:
        """Change what the user has told the audit, in a way that can be undone."""
        self.undo_stack.push(_Edit(self, description, "annotations", annotations))

    def go(self, link: Link) -> None:
        self.followed.emit(link)

    def inspect(self, row: int, among: Sequence[int] = (), title: str = "This image") -> None:
        """Show one of the study's images with its heat-maps, among others if it came in a list."""
        if self.study:
            category = int(self.study.dataset.labels[row])
            self.go(Link("Inspect", category, None, [*dict.fromkeys(among or [row])], title, row))


class _Edit(QUndoCommand):
    """An undoable change replaces one field of the project's contents."""

    def __init__(self, document: Document, description: str, field: str, value: object) -> None:
        super().__init__(description)
        self._document = document
        self._before: dict[str, Any] = {field: getattr(document.contents, field)}
        self._after: dict[str, Any] = {field: value}

    def redo(self) -> None:
        self._document.set_contents(replace(self._document.contents, **self._after))

    def undo(self) -> None:
        self._document.set_contents(replace(self._document.contents, **self._before))
