"""A list of categories that can be searched."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from bovw_studio.gui.theme import icon
from bovw_studio.gui.ui import column, tip
from bovw_studio.report.figures.content import WARNING


class CategoryList(QWidget):
    """A searchable list that signals the number of the category which the user chooses."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Find a category", clearButtonEnabled=True)
        self.list = QListWidget()
        self.list.setProperty("role", "card")
        self.list.setIconSize(QSize(14, 14))
        self.list.setAccessibleName("Categories")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.search, self.list))
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._choose_first)
        self.list.currentItemChanged.connect(self._announce)

    @property
    def current(self) -> int:
        return int(self.list.currentItem().data(Qt.ItemDataRole.UserRole))

    def offer(self, names: Sequence[str], numbers: Sequence[int]) -> None:
        """List these categories without a signal, keeping the chosen name if it is among them."""
        kept = self.list.currentItem().text() if self.list.currentItem() else None
        with QSignalBlocker(self.list):
            self.list.clear()
            for number in numbers:
                item = QListWidgetItem(names[number], self.list)
                item.setData(Qt.ItemDataRole.UserRole, number)
                item.setToolTip(tip(names[number]))
        self.choose(names.index(kept) if kept in names else numbers[0])

    def choose(self, number: int) -> None:
        """Select a category without a signal, or the first if this one is not listed."""
        self.search.clear()
        found = [item for item in self._items() if item.data(Qt.ItemDataRole.UserRole) == number]
        with QSignalBlocker(self.list):
            self.list.setCurrentItem(found[0] if found else self.list.item(0))
        self.list.scrollToItem(self.list.currentItem())

    def flag(self, names: Collection[str]) -> None:
        flagged, plain = icon("alert-circle", WARNING), icon("circle-small", "transparent")
        for item in self._items():
            name = item.text()
            item.setIcon(flagged if name in names else plain)
            hint = f"{name}\nIts model relies on a shortcut." if name in names else name
            item.setToolTip(tip(hint))

    def _announce(self, item: QListWidgetItem | None) -> None:
        if item:
            self.chosen.emit(self.current)

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(at) for at in range(self.list.count())]

    def _filter(self, text: str) -> None:
        for item in self._items():
            item.setHidden(text.casefold() not in item.text().casefold())

    def _choose_first(self) -> None:
        if shown := [item for item in self._items() if not item.isHidden()]:
            self.list.setCurrentItem(shown[0])
