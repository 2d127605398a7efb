"""A grid of any number of thumbnails. Only those in sight are ever loaded, off the GUI thread."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6 import QtCore, QtGui
from PySide6.QtCore import QEvent, QModelIndex, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from bovw_studio.arrays import Image, Ints
from bovw_studio.datasets.dataset import Entry
from bovw_studio.errors import ImageError, ModelError, WeightsError
from bovw_studio.gui.document import Link
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import UNSURE
from bovw_studio.gui.ui import passing_menu, tip
from bovw_studio.gui.widgets.pictures import draw_centred, fitted, to_qimage
from bovw_studio.work.progress import Progress

_REMEMBERED = 1_500
_BATCH = 12
_PADDING = 4
_EXCLUDED = "excluded"

_Index = QModelIndex | QtCore.QPersistentModelIndex


@dataclass(frozen=True)
class Tile:
    """The caption and tooltip of one thumbnail in a gallery."""

    caption: str
    hint: str = ""
    colour: str | None = None
    entry: Entry | None = None
    """The image of the dataset that it shows, which can then be excluded or relabelled."""


class Gallery(QListView):
    """A scrolling grid of thumbnails, which asks for each tile and picture by its position."""

    current_changed = Signal(int)
    opened = Signal(int)

    def __init__(self, studio: Studio, name: str, picture_size: QSize, lines: int = 1) -> None:
        """`lines` is the most that a caption has."""
        super().__init__()
        self._studio, self.picture_size, self._lines = studio, picture_size, lines
        self.tile: Callable[[int], Tile] = lambda _: Tile("")
        self._load: Callable[[int], Image] | None = None
        self._pictures: OrderedDict[int, QImage] = OrderedDict()
        self._wanted: dict[int, None] = {}
        self._empty_text = ""
        self.opens_on_click = True
        """Otherwise a click only selects, as it does with Ctrl or Shift, and a double click opens."""
        self.opens_in_explore = True
        # Qt lays out every item. A model in Python would be called for each of them.
        self._model = QtCore.QStringListModel(self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setAccessibleName(name)
        self.setProperty("role", "card")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.verticalScrollBar().setSingleStep(24)
        self._fetch_soon = QTimer(self, singleShot=True, interval=0)
        self._fetch_soon.timeout.connect(self._fetch)
        self.verticalScrollBar().valueChanged.connect(self._forget_wanted)
        self.activated.connect(lambda index: self.opened.emit(index.row()))
        self.clicked.connect(self._open_clicked)
        studio.document.changed.connect(self.viewport().update)

    @property
    def count(self) -> int:
        return self._model.rowCount()

    @property
    def current(self) -> int | None:
        return self.currentIndex().row() if self.currentIndex().isValid() else None

    @property
    def tile_size(self) -> QSize:
        caption = self._lines * self.fontMetrics().height()
        return self.picture_size + QSize(2 * _PADDING, 2 * _PADDING + caption)

    @property
    def selected(self) -> Ints:
        """The positions of the selected tiles, in order."""
        runs = [
            np.arange(e.top(), e.bottom() + 1) for e in self.selectionModel().selection().toList()
        ]
        return np.unique(np.concatenate(runs)) if runs else np.arange(0)

    @property
    def selected_entries(self) -> list[Entry]:
        tiles = (self.tile(at) for at in self.selected.tolist())
        return [tile.entry for tile in tiles if tile.entry]

    def show_tiles(
        self, count: int, tile: Callable[[int], Tile], load: Callable[[int], Image], empty: str = ""
    ) -> None:
        """Show `count` tiles. `load` runs on a worker thread, so it must touch no widget."""
        self.tile, self._empty_text = tile, empty
        self._model.setStringList([""] * count)
        self.scrollToTop()
        self.reload(load)

    def show_pictures(self, pictures: Sequence[Image], captions: Sequence[str]) -> None:
        tiles = [Tile(caption, hint=caption) for caption in captions]
        self.show_tiles(len(pictures), tiles.__getitem__, pictures.__getitem__)

    def clear(self, text: str = "") -> None:
        self.show_pictures([], [])
        self._empty_text = text

    def fit_rows(self, rows: int) -> None:
        """Be just tall enough for this many rows of tiles."""
        self.setFixedHeight(rows * self.tile_size.height() + 2 * self.frameWidth() + 2)

    def extend_to(self, count: int) -> None:
        if count > self.count:
            self._model.insertRows(self.count, count - self.count)

    def reload(self, load: Callable[[int], Image]) -> None:
        self._load = load
        self._studio.tasks.cancel(self)
        self._pictures.clear()
        self._forget_wanted()

    def select(self, at: int) -> None:
        self.setCurrentIndex(self._model.index(at))

    def explore(self, title: str = "") -> None:
        """Open those of its images that the current study has in Explore."""
        document = self._studio.document
        assert document.study
        entries = filter(None, (self.tile(at).entry for at in range(self.count)))
        rows = (document.study.dataset.positions.get(entry.path) for entry in entries)
        found = [row for row in dict.fromkeys(rows) if row is not None]
        document.go(Link("Explore", rows=found, title=title or self.accessibleName()))

    def picture(self, at: int) -> QImage | None:
        """Return a thumbnail: None until it is loaded, and a null image if it cannot be."""
        if at in self._pictures:
            self._pictures.move_to_end(at)
            return self._pictures[at]
        self._wanted[at] = None
        self._fetch_soon.start()
        return None

    def edit_note(self, entry: Entry | None) -> str:
        document = self._studio.document
        if entry is None or not document.contents.decisions or not document.root:
            return ""
        edits = document.edits_on(document.dataset_of(entry))
        if edits.excludes(entry):
            return _EXCLUDED
        category = edits.category_of(entry)
        return f"→ {category}" if category != entry.category else ""

    def currentChanged(self, current: _Index, previous: _Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self.current_changed.emit(current.row())

    def contextMenuEvent(self, event: QtGui.QContextMenuEvent) -> None:
        if entries := self.selected_entries:
            menu = passing_menu(self)
            self._studio.editing.fill_menu(menu, entries)
            if self._studio.document.study and self.opens_in_explore:
                menu.addSeparator()
                menu.addAction("Open all in Explore", self.explore)
            menu.popup(event.globalPos())
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QtGui.QHelpEvent) and (index := self.indexAt(event.pos())).isValid():
            QToolTip.showText(event.globalPos(), tip(self.tile(index.row()).hint), self)
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QtGui.QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count:
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, self._empty_text)

    def _open_clicked(self, index: QModelIndex) -> None:
        if self.opens_on_click and not QtGui.QGuiApplication.keyboardModifiers():
            self.opened.emit(index.row())

    def _forget_wanted(self) -> None:
        """What has scrolled out of sight is not worth loading. Painting asks again for the rest."""
        self._wanted.clear()
        self.viewport().update()

    def _fetch(self) -> None:
        wanted = [at for at in self._wanted if at not in self._pictures][:_BATCH]
        if wanted and self._load and not self._studio.tasks.is_busy(self):
            load = partial(_load, self._load, wanted, self.picture_size, self.devicePixelRatio())
            self._studio.tasks.start(self, load, self._receive)

    def _receive(self, pictures: dict[int, QImage]) -> None:
        self._pictures |= pictures
        while len(self._pictures) > _REMEMBERED:
            self._pictures.popitem(last=False)
        for at in pictures:
            self._wanted.pop(at, None)
            self.update(self._model.index(at))
        self._fetch()


def _load(
    load: Callable[[int], Image], wanted: list[int], size: QSize, ratio: float, progress: Progress
) -> dict[int, QImage]:
    pictures = {}
    for at in wanted:
        progress.check()
        try:
            pictures[at] = fitted(to_qimage(load(at)), size, ratio)
        except (ImageError, ModelError, WeightsError):
            pictures[at] = QImage()
    return pictures


class _Painter(QStyledItemDelegate):
    """Paints a gallery's thumbnail with its caption, or with the user's pending edit of it."""

    def __init__(self, gallery: Gallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return self._gallery.tile_size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        gallery, palette, centre = self._gallery, option.palette, Qt.AlignmentFlag.AlignCenter
        tile, picture = gallery.tile(index.row()), gallery.picture(index.row())
        note = gallery.edit_note(tile.entry)
        inner = option.rect.adjusted(_PADDING, _PADDING, -_PADDING, -2)
        frame = QRect(inner.topLeft(), gallery.picture_size)
        ink = QColor(UNSURE if note else tile.colour or palette.text().color())
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            focused = bool(option.state & QStyle.StateFlag.State_HasFocus)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(palette.text().color() if focused else QColor(0, 0, 0, 0))
            painter.setBrush(palette.highlight())
            painter.drawRoundedRect(option.rect.adjusted(1, 1, -1, -1), 4, 4)
            ink = palette.highlightedText().color()
        painter.setPen(ink)
        lines, middle = (note or tile.caption).split("\n"), Qt.TextElideMode.ElideMiddle
        caption = "\n".join(option.fontMetrics.elidedText(e, middle, inner.width()) for e in lines)
        painter.drawText(inner.adjusted(0, frame.height(), 0, 0), centre, caption)
        if picture is None or picture.isNull():
            painter.fillRect(frame, palette.window())
            painter.setPen(palette.placeholderText().color())
            painter.drawText(frame, centre, "" if picture is None else "unavailable")
        else:
            painter.setOpacity(0.3 if note == _EXCLUDED else 1)
            draw_centred(painter, frame, picture)
        painter.restore()
