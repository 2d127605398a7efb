"""A button whose menu ticks any number of classifiers."""

from collections.abc import Collection, Iterable

from PySide6.QtCore import Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QMenu, QPushButton

from bovw_studio.gui.ui import tip
from bovw_studio.models.catalogue import ClassifierInfo


class ClassifierPicker(QPushButton):
    """A button that shows how many classifiers are ticked in its menu."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMenu(_StayingMenu(self, toolTipsVisible=True))
        self.menu().triggered.connect(self._count)
        self.menu().triggered.connect(self.changed)

    @property
    def ticked(self) -> list[str]:
        return [action.data() for action in self.menu().actions() if action.isChecked()]

    def offer(
        self,
        classifiers: Iterable[ClassifierInfo],
        ticked: Collection[str],
        fixed: Collection[str] = (),
    ) -> None:
        """Replace the options without a signal."""
        self.menu().clear()
        for classifier in classifiers:
            action = self.menu().addAction(classifier.name)
            action.setData(classifier.id)
            action.setToolTip(tip(classifier.description))
            action.setCheckable(True)
            action.setChecked(classifier.id in ticked)
            action.setEnabled(classifier.id not in fixed)
        self._count()

    def _count(self) -> None:
        self.setText(f"{len(self.ticked)} of {len(self.menu().actions())} classifiers")


class _StayingMenu(QMenu):
    """A menu that stays open after a click, so that several items can be ticked in one go."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if action := self.actionAt(event.position().toPoint()):
            action.trigger()
        else:
            super().mouseReleaseEvent(event)
