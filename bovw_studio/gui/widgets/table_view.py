"""A sortable table."""

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView, QWidget

from bovw_studio.datasets.dataset import natural_order
from bovw_studio.figures.content import Table, cell_text
from bovw_studio.gui.commands.exporting import Exporting
from bovw_studio.gui.widgets.basic import tip
from bovw_studio.gui.widgets.card import Card
from bovw_studio.storage.tables import Cell

_MOST_CELLS = 15_000
_WIDEST = 380
_ORDER, _ROW = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1


class TableView(Card):
    """Qt holds the cells: a model in Python would wait for the GIL at every one that it paints."""

    selected = Signal(int)
    activated = Signal(int, int)
    """The row, as numbered in the Table, and the column."""

    def __init__(self, exporting: Exporting, *tools: QWidget, shaded: bool = False) -> None:
        self.view = QTableView(showGrid=False, sortingEnabled=True, wordWrap=False)
        super().__init__(exporting, self.view, *tools)
        self._shaded = shaded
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
        self.view.horizontalHeader().setResizeContentsPrecision(100)
        self.view.selectionModel().currentRowChanged.connect(self._select)
        self.view.activated.connect(self._activate)

    def show_table(self, table: Table) -> None:
        rows = table.rows[: _MOST_CELLS // len(table.columns)]
        cut = f" The first {len(rows):,} rows: export for all." * (len(rows) < len(table.rows))
        self.set_content(table, (table.caption + cut).strip())
        self.view.setAccessibleName(table.title)
        self.model.clear()
        self.model.setHorizontalHeaderLabels([_two_lines(name) for name in table.columns])
        self.view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.DescendingOrder)
        texts = sorted(
            {cell for row in rows for cell in row if isinstance(cell, str)}, key=natural_order
        )
        ranks = {text: float(rank) for rank, text in enumerate(texts)}
        for number, row in enumerate(rows):
            items = [self._item(cell, ranks) for cell in row]
            items[0].setData(number, _ROW)
            self.model.appendRow(items)
        self.view.resizeColumnsToContents()
        for at in range(len(table.columns)):
            self.view.setColumnWidth(at, min(self.view.columnWidth(at), _WIDEST))

    def fill_width(self) -> None:
        """Give the first column whatever the others leave, so that a narrow table needs no scrolling."""
        self.view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def _item(self, cell: Cell, ranks: dict[str, float]) -> QStandardItem:
        item = QStandardItem(cell_text(cell))
        if isinstance(cell, str):
            item.setData(ranks[cell], _ORDER)
            item.setToolTip(tip(cell))
            return item
        item.setData(float("-inf" if cell is None else cell), _ORDER)
        item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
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
