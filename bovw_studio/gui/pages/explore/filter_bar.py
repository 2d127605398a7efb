"""The filters of Explore: a menu that offers them, and a button for each one that is set."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from bovw_studio.explore.collection import Facet
from bovw_studio.gui.theme import icon
from bovw_studio.gui.ui import STRETCH, button, menu_text, row
from bovw_studio.report.figures.content import shortened


class FilterBar(QWidget):
    """Holds the one value that is wanted of each of some facets."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.filters: dict[str, int] = {}
        self.chips: dict[str, QPushButton] = {}
        self._facets: dict[str, Facet] = {}
        self.menu = QMenu(self)
        self.menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        self.add_button = QPushButton(icon("filter-outline"), "Filter")
        self.add_button.setMenu(self.menu)
        self._row = row(self.add_button, STRETCH)
        self.setLayout(self._row)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.menu.aboutToShow.connect(self._fill_menu)

    def offer(self, facets: dict[str, Facet]) -> None:
        """Take new facets, and keep the filters of those that are still there."""
        self._facets = facets
        self._show({name: code for name, code in self.filters.items() if name in facets})

    def clear(self) -> None:
        """Drop every filter, without a signal."""
        self._show({})

    def choose(self, name: str, code: int | None) -> None:
        wanted = self.filters | {name: code}
        self._show({each: kept for each, kept in wanted.items() if kept is not None})
        self.changed.emit()

    def _fill_menu(self) -> None:
        for old in self.menu.findChildren(QMenu):
            old.deleteLater()
        self.menu.clear()
        for name, facet in self._facets.items():
            values, counts = self.menu.addMenu(menu_text(shortened(name))), np.bincount(facet.codes)
            for code in np.flatnonzero(counts).tolist():
                text = menu_text(f"{shortened(facet.values[code])} ({counts[code]:,})")
                values.addAction(text, partial(self.choose, name, code))

    def _show(self, filters: dict[str, int]) -> None:
        for chip in self.chips.values():
            chip.hide()
            chip.deleteLater()
        self.filters, self.chips = filters, {}
        for name, code in filters.items():
            value = self._facets[name].values[code]
            text, drop = (
                f"{shortened(name, 12)}: {shortened(value, 14)}",
                partial(self.choose, name, None),
            )
            hint = f"{name}: {value}\nClick to drop this filter."
            self.chips[name] = button(menu_text(text), drop, symbol="close", hint=hint)
            self._row.insertWidget(len(self.chips), self.chips[name])
