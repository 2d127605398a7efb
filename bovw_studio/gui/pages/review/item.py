"""The two views of a queue: its first item, large, and all its items as thumbnails."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QStackedWidget, QWidget

from bovw_studio.arrays import Image
from bovw_studio.datasets.decoding import resized
from bovw_studio.errors import ImageError
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import BAD
from bovw_studio.gui.ui import column, holder, label, row, tip
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.gui.widgets.pictures import Picture
from bovw_studio.repair.review import CopyPair, Item, original
from bovw_studio.repair.review_pictures import TYPICAL, Pictures, pictures_of, read_original
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress

_AHEAD = 6
_TILE = QSize(216, 116)
_SIDE = 256

_Key = tuple[int, int | str]


class Panel(QWidget):
    """A frame that shows pictures under a heading and a line of detail."""

    def __init__(self, count: int = 1, columns: int = 1) -> None:
        super().__init__()
        self.heading, self.detail = label(role="heading"), label(role="quiet")
        self.pictures, grid = [Picture() for _ in range(count)], QGridLayout()
        for at, picture in enumerate(self.pictures):
            grid.addWidget(picture, *divmod(at, columns))
        for text in (self.heading, self.detail):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout = column(row(self.heading, self.detail), grid, grow=grid)
        self.setLayout(column(holder(layout, "card", 8)))

    def describe(self, heading: str, detail: str = "") -> None:
        self.heading.setText(heading)
        self.detail.setText(detail)
        self.detail.setVisible(bool(detail))
        self.setToolTip(tip(f"{heading}\n{detail}".strip()))

    def show_images(self, images: Sequence[Image]) -> None:
        for at, picture in enumerate(self.pictures):
            picture.show_image(images[at] if at < len(images) else None)


class ItemView(QStackedWidget):
    """Shows the item to decide on. The next few are loaded ahead, so a key shows one at once."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The item to decide on")
        self._tasks = studio.tasks
        self._about: tuple[Study, str] | None = None
        self._items: Sequence[Item] = ()
        self._loaded: dict[_Key, Pictures | str] = {}
        self.message = label(role="quiet", wrap=True, centred=True)
        self.suspect, self.labelled, self.suggested = Panel(), Panel(TYPICAL, 3), Panel(TYPICAL, 3)
        self.stays, self.copy, self.aligned, self.differs = (Panel() for _ in range(4))
        self._of_suspect = holder(row(self.suspect, holder(column(self.labelled, self.suggested))))
        pair, laid = holder(row(self.stays, self.copy)), holder(row(self.aligned, self.differs))
        self._of_copy = holder(column(pair, laid))
        for view in (self.message, self._of_suspect, self._of_copy):
            self.addWidget(view)

    def show_items(self, study: Study, classifier: str, items: Sequence[Item]) -> None:
        """Show the first item, and load the next few."""
        if self._about != (study, classifier):
            self._about, self._loaded = (study, classifier), {}
            self._tasks.cancel(self)
        self._items = items[:_AHEAD]
        wanted = set(map(_key, self._items))
        self._loaded = {key: each for key, each in self._loaded.items() if key in wanted}
        self._show()
        self._load_next()

    def _show(self) -> None:
        assert self._about
        item = self._items[0] if self._items else None
        found = self._loaded.get(_key(item)) if item else "Nothing is left to decide here."
        if isinstance(found, str):
            self.message.setText(found)
            self.setCurrentWidget(self.message)
        elif isinstance(item, CopyPair):
            self._show_copy(self._about[0], item, found)
        elif item:
            study, entry = self._about[0], self._about[0].dataset.entries[item.row]
            self.suspect.describe(f"Labelled {entry.category}", _place(study, item.row))
            own, other = f"{item.label_probability:.0%} likely", f"{item.probability:.0%} likely"
            self.labelled.describe(f"Typical of {entry.category}", own)
            self.suggested.describe(f"Suggested: {item.suggested}", other)
            self.suspect.show_images([found.image] if found else [])
            self.labelled.show_images(found.beside if found else [])
            self.suggested.show_images(found.suggested if found else [])
            self.setCurrentWidget(self._of_suspect)

    def _show_copy(self, study: Study, pair: CopyPair, found: Pictures | None) -> None:
        self.stays.describe(f"The other: {pair.suggested}", _place(study, pair.beside))
        self.copy.describe(f"The copy: {pair.label}", _place(study, pair.row))
        self.aligned.describe("The copy, laid on the other")
        self.differs.describe("What differs, in red", "Dark parts are not in the copy.")
        images = [*found.beside, found.image, *found.suggested] if found else []
        for at, panel in enumerate((self.stays, self.copy, self.aligned, self.differs)):
            panel.show_images(images[at : at + 1])
        self.setCurrentWidget(self._of_copy)

    def _load_next(self) -> None:
        item = next((each for each in self._items if _key(each) not in self._loaded), None)
        if item and self._about and not self._tasks.is_busy(self):
            load = partial(_load, *self._about, item)
            self._tasks.start(self, load, partial(self._receive, item))

    def _receive(self, item: Item, found: Pictures | str) -> None:
        self._loaded[_key(item)] = found
        if self._items and _key(item) == _key(self._items[0]):
            self._show()
        self._load_next()


def _key(item: Item) -> _Key:
    return item.row, item.beside if isinstance(item, CopyPair) else item.suggested


def _place(study: Study, at: int) -> str:
    return f"{study.design.side_of(at) or 'unused'} · {study.dataset.entries[at].path}"


def _load(study: Study, classifier: str, item: Item, _: Progress) -> Pictures | str:
    try:
        return pictures_of(study, classifier, item)
    except ImageError as error:
        return f"This item cannot be shown. {error}."


class ItemGrid(Gallery):
    """Shows a whole queue as thumbnails, for deciding on many at once."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio, "Open items", _TILE)
        self.opens_on_click = False
        self._items: list[Item] = []

    @property
    def chosen(self) -> list[Item]:
        return [self._items[at] for at in sorted(index.row() for index in self.selectedIndexes())]

    def show_items(self, study: Study, items: Sequence[Item]) -> None:
        """Show the items, and select whatever takes the place of those that went."""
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
