"""A whole queue as thumbnails, for deciding on many at once."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSize

from bovw_studio.arrays import Image
from bovw_studio.datasets.resizing import resized
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import BAD
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.repair.review import CopyPair, Item, original
from bovw_studio.repair.review_pictures import read_original
from bovw_studio.study.study import Study

_TILE = QSize(216, 116)
_SIDE = 256


class ItemGrid(Gallery):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio, "Open items", _TILE)
        self.opens_on_click = False
        self._items: list[Item] = []

    @property
    def chosen(self) -> list[Item]:
        return [self._items[at] for at in sorted(index.row() for index in self.selectedIndexes())]

    def show_items(self, study: Study, items: Sequence[Item]) -> None:
        """The selection moves to whatever takes the place of the items that went."""
        if self.count and list(items) == self._items:
            return
        place = min((index.row() for index in self.selectedIndexes()), default=0)
        scrolled = self.verticalScrollBar().value()
        self.clearSelection()
        self._items = shown = list(items)
        tile, load = lambda at: _tile(study, shown[at]), lambda at: _picture(study, shown[at])
        self.show_tiles(len(shown), tile, load, "Nothing is left to decide.")
        if shown:
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
            self.select(min(place, len(shown) - 1))


def _tile(study: Study, item: Item) -> Tile:
    entry = study.dataset.entries[item.row]
    if not isinstance(item, CopyPair):
        hint = f"{entry.path}\n{item.suggested}: {item.probability:.0%}"
        return Tile(f"{entry.category} → {item.suggested}", hint, entry=entry)
    sides = [study.design.side_of(row) or "unused" for row in (item.beside, item.row)]
    differ = item.label != item.suggested
    caption = " | ".join([item.suggested, item.label] if differ else sides)
    hint = f"{original(study, item.beside).path}\n{entry.path}"
    return Tile(caption, hint, BAD if differ else None, entry)


def _picture(study: Study, item: Item) -> Image:
    image = read_original(study, item.row, _SIDE)
    if not isinstance(item, CopyPair):
        return image
    pair = read_original(study, item.beside, _SIDE), image
    stays, copy = (resized(each, _SIDE, _SIDE) for each in pair)
    return np.hstack([stays, np.full((_SIDE, 8, 3), 128, np.uint8), copy])
