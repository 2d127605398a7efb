"""A sortable table."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView, QWidget

from bovw_studio.datasets.dataset import natural_order
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import tip
from bovw_studio.gui.widgets.card import Card
from bovw_studio.table import Cell, Table, cell_text

_MOST_ROWS = 1_200
_HEADING_MARGIN = 16
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_WIDEST = 380
_ORDER, _ROW = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


class TableView(Card):
    """A card with a sortable table. Qt holds the cells, or painting each would wait for the GIL."""

    selected = Signal(int)
    activated = Signal(int, int)
    """The row, as numbered in the Table, and the column."""

    def __init__(self, studio: Studio, *tools: QWidget, shaded: bool = False) -> None:
        self.view = QTableView(showGrid=False, sortingEnabled=True, wordWrap=False)
        super().__init__(studio, self.view, *tools)
        self._shaded, self._text_columns = shaded, list[int]()
        self.model = QStandardItemModel(self)
        self.model.setSortRole(_ORDER)
        self.view.setModel(self.model)
        self.view.setFrameShape(QFrame.Shape.NoFrame)
        self.view.setAlternatingRowColors(not shaded)
        self.view.setTabKeyNavigation(False)
        self.view.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.view.horizontalHeader().setHighlightSections(False)
        self.view.horizontalHeader().setMinimumSectionSize(36)
        self.view.horizontalHeader().setResizeContentsPrecision(100)
        self.view.selectionModel().currentRowChanged.connect(self._select)
        self.view.activated.connect(self._activate)

    def show_table(self, table: Table, *, fill: bool = False) -> None:
        """Show a table. With `fill`, its texts share what the numbers leave, so nothing scrolls."""
        rows = table.rows[:_MOST_ROWS]
        is_cut = len(rows) < len(table.rows)
        cut = f" The first {len(rows):,} rows: export for all." if is_cut else ""
        self.set_content(table, (table.caption + cut).strip() if rows else "There are none.")
        self.view.setAccessibleName(table.title)
        with QSignalBlocker(self):  # PySide 6.10 clears row by row, and so selects the next one.
            self.model.clear()
        for at, name in enumerate(table.columns):
            # PySide 6.10 keeps stale wrappers of items that Qt made, so make these here.
            self.model.setHorizontalHeaderItem(at, QStandardItem(_two_lines(name)))
        self.view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.DescendingOrder)
        texts = {cell for row in rows for cell in row if isinstance(cell, str)}
        ranks = {text: float(rank) for rank, text in enumerate(sorted(texts, key=natural_order))}
        self._text_columns = [
            at for at in range(len(table.columns)) if any(isinstance(row[at], str) for row in rows)
        ]
        for number, row in enumerate(rows):
            items = [self._item(cell, ranks) for cell in row]
            for at in self._text_columns:  # Also for a number among texts.
                items[at].setTextAlignment(_LEFT)
            items[0].setData(number, _ROW)
            self.model.appendRow(items)
        for at in range(len(table.columns)):
            self._fit_column(at)
        for at in self._text_columns if fill else ():
            self.view.horizontalHeader().setSectionResizeMode(at, QHeaderView.ResizeMode.Stretch)

    def put_first(self, names: Sequence[str]) -> None:
        """Move these columns to just after the first one."""
        assert isinstance(self.content, Table)
        header = self.view.horizontalHeader()
        for place, name in enumerate(names, 1):
            header.moveSection(header.visualIndex(self.content.columns.index(name)), place)

    def _fit_column(self, at: int) -> None:
        # Qt's own fit keeps room for a sort arrow beside every heading.
        heading = self.model.horizontalHeaderItem(at)
        is_text = at in self._text_columns
        side = Qt.AlignmentFlag.AlignLeft if is_text else Qt.AlignmentFlag.AlignRight
        heading.setTextAlignment(side | Qt.AlignmentFlag.AlignBottom)
        needed = self.fontMetrics().size(0, heading.text()).width() + _HEADING_MARGIN
        self.view.setColumnWidth(at, min(max(needed, self.view.sizeHintForColumn(at)), _WIDEST))

    def _item(self, cell: Cell, ranks: dict[str, float]) -> QStandardItem:
        item = QStandardItem(cell_text(cell))
        if isinstance(cell, str):
            item.setData(ranks[cell], _ORDER)
            item.setToolTip(tip(cell))
            return item
        item.setData(float("-inf" if cell is None else cell), _ORDER)
        item.setTextAlignment(_RIGHT)
        if self._shaded and isinstance(cell, float):
            item.setBackground(QColor(43, 131, 198, round(130 * cell**2)))
        return item

    def _number(self, index: QModelIndex) -> int:
        return int(index.siblingAtColumn(0).data(_ROW))

    def _select(self, index: QModelIndex) -> None:
        if index.isValid():
            self.selected.emit(self._number(index))

    def _activate(self, index: QModelIndex) -> None:
        self.activated.emit(self._number(index), index.column())


def _two_lines(heading: str) -> str:
    spaces = [at for at, letter in enumerate(heading) if letter == " "]
    if len(heading) < 10 or not spaces:
        return heading
    middle = min(spaces, key=lambda at: abs(at - len(heading) / 2))
    return f"{heading[:middle]}\n{heading[middle + 1 :]}"
