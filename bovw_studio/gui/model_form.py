"""The form for adding a model. Most users need only press Enter."""

import csv
import io
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLayout, QLineEdit, QSpinBox, QWidget

from bovw_studio.external.add import MAX_NAME, needs_images
from bovw_studio.gui import dialogs
from bovw_studio.gui.jobs import Request
from bovw_studio.gui.reading_form import encoding_choice
from bovw_studio.gui.ui import STRETCH, Choice, Dialog, Notice, button, column, label, row
from bovw_studio.predictors.onnx_files.input_spec import MAX_SIDE, SCALES
from bovw_studio.study.set_up import Overrules
from bovw_studio.typed_lists import labels_or_file

_ABOUT_SPLITS = (
    "If it was trained on this dataset, give its split. Its figures are honest only on images "
    "that it never saw."
)
_LONGEST_LABELS = 2**24


class ModelForm(Dialog):
    """A dialog that edits a `Request`, and shows the `problem` with an earlier one."""

    requested = Signal(object)
    """A Request."""

    def __init__(self, parent: QWidget, request: Request, problem: str = "") -> None:
        super().__init__(parent, "Add your model")
        self.setMinimumWidth(560)
        self._path, given = request.path, request.given
        self.name = QLineEdit(request.name, maxLength=MAX_NAME)
        self.labels = QLineEdit(placeholderText="cat, dog, …  or leave it to the file")
        self.labels.setMaxLength(_LONGEST_LABELS)
        self.labels.setText(str(request.labels_file or _as_row(given.labels)))
        self.labels.setCursorPosition(0)
        self.keep_order = QCheckBox("Without labels, take the categories in sorted order")
        self.keep_order.setChecked(given.keep_order)
        self.split = QLineEdit(str(request.split or ""))
        self.split.setPlaceholderText("A table with a split column, or train.txt")
        scales: dict[str, str] = {key: f"{key}: {text}" for key, text in SCALES.items()}
        self.scale = _choice("Scale", scales, given.scale)
        self.channels = _choice("Channels", {"rgb": "RGB", "bgr": "BGR"}, given.channels)
        fits = {"squeeze": "Squeeze the whole image", "crop": "Crop its centre"}
        self.fit = _choice("Fit", fits, given.fit)
        self.side = QSpinBox(maximum=MAX_SIDE, suffix=" px")
        self.side.setAccessibleName("Side")
        self.side.setSpecialValueText("As its graph says")
        self.side.setValue(given.side or 0)

        self.mean, self.std = (
            _field(n, ", ".join(map(str, v)), "R, G, B from 0 to 1")
            for n, v in (("Mean", given.mean), ("Deviation", given.std))
        )
        self.output = _field("Output or column", given.output, "Only where there are several")

        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Labels", self._with_chooser(self.labels, "Labels (*.txt *.json)"))
        form.addRow("", self.keep_order)
        form.addRow("Its split", self._with_chooser(self.split, "Tables (*.csv *.tsv *.txt)"))
        self.encoding = encoding_choice(given.encoding)
        form.addRow("Tables' encoding", self.encoding)
        form.addRow(self.output.accessibleName(), self.output)
        for control in (self.scale, self.mean, self.std, self.channels, self.fit, self.side):
            form.addRow(control.accessibleName(), control)
            form.setRowVisible(control, needs_images(request.path))
        self.problem = Notice()
        heading = label(request.path.name, "heading", wrap=True)
        self.add = button("Add", self._submit, role="primary")
        self.add.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), self.add)
        about = label(_ABOUT_SPLITS, "quiet", wrap=True)
        self.setLayout(column(heading, self.problem, form, about, buttons, margin=14))
        self.problem.say(problem)

    def _with_chooser(self, field: QLineEdit, kinds: str) -> QLayout:
        return row(field, button("File…", partial(self._choose, field, kinds)), grow=field)

    def _choose(self, field: QLineEdit, kinds: str) -> None:
        if path := dialogs.choose_file(self, "Choose a file", f"{kinds};;All files (*)"):
            field.setText(str(path))

    def _submit(self) -> None:
        labels, split = labels_or_file(self.labels.text().strip()), self.split.text().strip()
        try:
            mean, std = (
                tuple(map(float, e.text().replace(",", " ").split())) for e in (self.mean, self.std)
            )
        except ValueError:
            self.problem.say(
                "Give the mean and the deviation as numbers, such as 0.485, 0.456, 0.406."
            )
            return
        given = Overrules(
            mean=mean,
            std=std,
            output=self.output.text().strip(),
            labels=() if isinstance(labels, Path) else labels,
            keep_order=self.keep_order.isChecked(),
            scale=self.scale.currentData() or None,
            channels=self.channels.currentData() or None,
            fit=self.fit.currentData() or None,
            side=self.side.value() or None,
            encoding=self.encoding.currentData(),
        )
        file, name = labels if isinstance(labels, Path) else None, self.name.text().strip()
        self.accept()
        self.requested.emit(Request(self._path, name, given, file, Path(split) if split else None))


def _choice(name: str, options: dict[str, str], chosen: str | None) -> Choice:
    choice = Choice(name, [("", "As its files say, or by accuracy"), *options.items()])
    choice.choose(chosen or "")
    return choice


def _field(name: str, text: str, placeholder: str) -> QLineEdit:
    field = QLineEdit(text, placeholderText=placeholder)
    field.setAccessibleName(name)
    return field


def _as_row(labels: tuple[str, ...]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(labels)
    return text.getvalue()
