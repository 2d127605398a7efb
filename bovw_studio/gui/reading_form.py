"""The form for how a dataset is read: which table, which columns, with a preview of the result."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QFormLayout, QTableView, QWidget

from bovw_studio.datasets.choices import NONE, ROLES, Choices, Role
from bovw_studio.datasets.preview import ReadingPreview
from bovw_studio.gui import dialogs
from bovw_studio.gui.ui import STRETCH, Choice, Dialog, FactList, Notice, button, column, label, row
from bovw_studio.report.figures.content import shortened
from bovw_studio.wording import capitalised

_AUTOMATIC = "Work it out"
_NONE: dict[Role, str] = {"label": "None: use the folders", "split": "None", "group": "None"}
_SKIPS = {None: "Masks", True: "Masks and blank images", False: "Nothing"}
_HIDDEN = {False: "Keep each on one side", True: "They are subtypes, such as breeds"}
_NAMES = -1
"""Stands for the files' names, among the levels of folders."""
_CROPS = {False: "Each image", True: "Each box, cut out"}
_ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Western European, as Excel saves it",
    "cp850": "Western European, as Windows zips it",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "mac_roman": "Older Macs",
    "utf-16-le": "UTF-16",
}


def encoding_choice(chosen: str) -> Choice:
    """Make a drop-down list of text encodings, with this one chosen."""
    choice = Choice("Encoding", ({chosen: chosen} | _ENCODINGS).items())
    choice.choose(chosen)
    return choice


class ReadingForm(Dialog):
    """Lets the user choose the table and its columns, and shows what each choice gives."""

    changed = Signal(object)
    """The Choices to preview."""
    chosen = Signal(object)

    def __init__(self, parent: QWidget, choices: Choices) -> None:
        super().__init__(parent, "How to read the dataset")
        self.resize(980, 660)
        self._choices = choices
        self.table, self.encoding = Choice("Table"), encoding_choice(choices.encoding)
        self.columns = {role: Choice(f"{role.title()} column") for role in ROLES}
        self.browse = button("Another…", self._choose_table, hint="A table that lies elsewhere.")
        self.level = Choice("Labels in the path", hint="A level of folders, or the files' names.")
        self.target = Choice("One against the rest", hint="The other labels become attributes.")
        self.crop = Choice("Study", _CROPS.items(), "Cutting out the boxes audits their labels.")
        self.crop.choose(choices.crop_boxes)
        self.skip = Choice("Leave out", _SKIPS.items())
        self.skip.setCurrentIndex(list(_SKIPS).index(choices.skip_masks_and_blanks))
        self.subtypes = Choice("Hidden groups", _HIDDEN.items())
        self.subtypes.setCurrentIndex(list(_HIDDEN).index(choices.subtypes))
        self.result_facts, self.remarks = FactList(), Notice()
        self._title, self.rows = label("Reading…", "heading", wrap=True), QTableView()
        self._cells = QStandardItemModel(self)
        self.rows.setModel(self._cells)
        self.rows.setAccessibleName("The table's first rows")
        self.rows.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.rows.setTabKeyNavigation(False)
        self.use = button("Use this reading", self._submit, role="primary")
        self.use.setDefault(True)
        self.use.setEnabled(False)

        form = QFormLayout()
        form.addRow("Table", row(self.table, self.browse, grow=self.table))
        self.table.currentIndexChanged.connect(self._change)
        labels = *self.columns.values(), self.level, self.target, self.crop
        for choice in (self.encoding, *labels, self.skip, self.subtypes):
            form.addRow(choice.accessibleName(), choice)
            choice.currentIndexChanged.connect(self._change)
        rows = column(self._title, self.rows, grow=self.rows)
        top = row(form, rows, grow=rows)
        buttons = row(STRETCH, button("Cancel", self.reject), self.use)
        self.setLayout(column(self.remarks, top, self.result_facts, buttons, grow=top, margin=14))
        self._offer([], [], [], [])

    def show_preview(self, preview: ReadingPreview) -> None:
        self._choices = preview.choices
        self._offer(preview.tables, preview.columns, preview.targets, preview.levels)
        self.remarks.say("\n".join(preview.remarks))
        self.result_facts.show_facts((capitalised(k), v) for k, v in preview.reading.items())
        self._title.setText(preview.rows.title)
        self._cells.clear()
        self._cells.setHorizontalHeaderLabels([*map(shortened, preview.rows.columns)])
        for cells in preview.rows.rows:
            self._cells.appendRow([QStandardItem(shortened(str(cell), 60)) for cell in cells])
        self.rows.resizeColumnsToContents()
        self.use.setEnabled(preview.is_usable)

    def _offer(
        self, tables: list[str], columns: list[str], targets: list[str], levels: list[str]
    ) -> None:
        def offer(choice: Choice, names: list[str], none: str | None, chosen: str) -> None:
            options = {"": _AUTOMATIC} | {name: shortened(name, 40) for name in names}
            options |= {NONE: none} if none else {}
            options.setdefault(chosen, shortened(chosen, 40))
            choice.offer(options.items(), chosen)

        offer(self.table, tables, "None: use the folders", self._choices.table)
        for role, choice in self.columns.items():
            offer(choice, columns, _NONE.get(role), self._choices.columns.get(role, ""))
        offer(self.target, targets, "None: leave out images with several", self._choices.target)
        self.target.setItemText(0, "No label chosen")
        depth = _NAMES if self._choices.labels_from_names else self._choices.label_depth
        places = {0: _AUTOMATIC, _NAMES: "The files' names"}
        places |= {at: shortened(f"Folder {at}: {names}", 40) for at, names in enumerate(levels, 1)}
        places.setdefault(depth, f"Folder {depth}")
        self.level.offer(places.items(), depth)

    def _choose_table(self) -> None:
        if file := dialogs.choose_file(self, "The table of labels", "All files (*)"):
            self.table.addItem(shortened(file.name, 40), file.as_posix())
            self.table.setCurrentIndex(self.table.count() - 1)

    def _change(self) -> None:
        self._choices = replace(
            self._choices,
            table=self.table.currentData(),
            encoding=self.encoding.currentData(),
            labels_from_names=self.level.currentData() == _NAMES,
            label_depth=max(0, self.level.currentData()),
            target=self.target.currentData(),
            crop_boxes=self.crop.currentData(),
            skip_masks_and_blanks=self.skip.currentData(),
            subtypes=self.subtypes.currentData(),
            **{f"{role}_column": choice.currentData() for role, choice in self.columns.items()},
        )
        self.use.setEnabled(False)
        self.changed.emit(self._choices)

    def _submit(self) -> None:
        self.accept()
        self.chosen.emit(self._choices)
