"""The preset, with its details folded away."""

from typing import Any

from PySide6.QtCore import QSettings, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QSpinBox, QToolButton, QWidget

from bovw_studio.datasets.dataset import Dataset
from bovw_studio.errors import SettingsError
from bovw_studio.gui.commands.base import SCHEDULER
from bovw_studio.gui.preparing import overview
from bovw_studio.gui.ui import STRETCH, Choice, check_box, column, holder, label, tip
from bovw_studio.gui.widgets.classifier_picker import ClassifierPicker
from bovw_studio.report.figures.content import shortened
from bovw_studio.study.presets import PRESETS
from bovw_studio.study.settings import LIMITS, NO_BACKGROUND, Settings

_OF_FEATURES = ("words", "step", "max_side", "pixel_side")
_GROUPS_HINT = "Keeps each subfolder, such as a patient, on one side of the split."
_FINAL_FIT_HINT = "Classify and an exported model then use the test images too. No figure does."
_NUMBERS = {
    "words": ("Words", "", "How many kinds of patch the vocabulary tells apart."),
    "step": ("Step", " px", "The distance between the patches that are described."),
    "max_side": ("Working size", " px", "Larger images are scaled down to this longer side."),
    "pixel_side": ("Square", " px", "Every image is scaled to a square of at most this side."),
    "train_per_class": ("Train per category", "", "A fixed number of images, in place of a share."),
    "seed": ("Seed", "", "The same seed gives the same split and the same results."),
}


class SettingsForm(QWidget):
    """Edits the settings of a study, and shows only those that its preset uses."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._dataset: Dataset | None = None
        self.preset = Choice("Preset", [(name, preset.title) for name, preset in PRESETS.items()])
        self._about = label(role="quiet", wrap=True)
        self.background = Choice("Negatives", hint="A background class, or all other categories.")
        self.numbers = {
            name: _spin(*LIMITS[name], unit, hint) for name, (_, unit, hint) in _NUMBERS.items()
        }
        self.numbers["train_per_class"].setMinimum(0)
        self.numbers["train_per_class"].setSpecialValueText("by share")
        self.share = _spin(5, 95, "%", "The share of each category that trains. The rest tests.")
        self.sizes = _line("Keypoint sizes, such as 2, 3, 4.5. A patch is six times as wide.")
        self.smoothing = _line("Added to every variance of naive Bayes, as a share of the largest.")
        self.colour = Choice("Colour")
        self.groups = check_box("Subfolders are groups", _GROUPS_HINT)
        self.final_fit = check_box("Final fit on all images", _FINAL_FIT_HINT)
        self.scheduler = _line("A Dask scheduler whose workers see the dataset at the same path.")
        self.scheduler.setPlaceholderText("this computer")
        self.scheduler.setText(str(QSettings().value(SCHEDULER, "")))
        self.classifiers = ClassifierPicker()

        self._form = QFormLayout(verticalSpacing=2)
        for name in _OF_FEATURES:
            self._form.addRow(_NUMBERS[name][0], self.numbers[name])
        rows = {"Patch sizes": self.sizes, "Smoothing": self.smoothing, "Colour": self.colour}
        rows |= {"Train share": self.share, "Train per category": self.numbers["train_per_class"]}
        rows |= {"Seed": self.numbers["seed"], "Scheduler": self.scheduler}
        for text, field in rows.items():
            self._form.addRow(text, field)
        preset, negatives = label("Preset", "heading"), label("Tell each category apart from")
        choices = preset, self.preset, self._about, negatives, self.background, self.classifiers
        details = holder(column(*choices, self.final_fit, self._form))
        details.hide()
        self.unfold = QToolButton(autoRaise=True, arrowType=Qt.ArrowType.RightArrow)
        self.unfold.setCheckable(True)
        self.unfold.setText("Settings")
        self.unfold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.unfold.toggled.connect(details.setVisible)
        self.unfold.toggled.connect(self._turn_arrow)
        self.setLayout(column(self.groups, self.unfold, details, STRETCH))

        self.preset.currentIndexChanged.connect(self._reset_to_preset)
        self.final_fit.toggled.connect(self.changed)
        self.classifiers.changed.connect(self.changed)
        for choice in (self.background, self.colour):
            choice.currentIndexChanged.connect(self.changed)
        for spin in (self.share, *self.numbers.values()):
            spin.valueChanged.connect(self.changed)
        for line in (self.sizes, self.smoothing):
            line.textChanged.connect(self.changed)
        self.scheduler.textChanged.connect(
            lambda text: QSettings().setValue(SCHEDULER, text.strip())
        )

    def settings(self) -> Settings:
        """Return the form's settings, or raise SettingsError if what was typed makes no sense."""
        try:
            sizes = [float(size) for size in self.sizes.text().replace(",", " ").split()]
            smoothing = float(self.smoothing.text())
        except ValueError as error:
            raise SettingsError("Patch sizes and smoothing must be numbers, like 4.5.") from error
        numbers: dict[str, Any] = {name: spin.value() for name, spin in self.numbers.items()}
        return Settings.from_preset(
            self.preset.currentData(),
            classifiers=self.classifiers.ticked,
            sizes=sizes,
            smoothing=smoothing,
            final_fit=self.final_fit.isChecked(),
            colour=self.colour.currentData(),
            train_share=self.share.value() / 100,
            background=self.background.currentData(),
            **numbers | {"train_per_class": numbers["train_per_class"] or None},
        )

    def show_settings(self, settings: Settings, dataset: Dataset) -> None:
        self._dataset, extractor = dataset, settings.rules.extractor
        with QSignalBlocker(self):
            self.preset.choose(settings.preset)
            self.final_fit.setChecked(settings.final_fit)
            self._about.setText(settings.rules.description)
            for name, spin in self.numbers.items():
                spin.setValue(getattr(settings, name) or 0)
            self.share.setValue(round(100 * settings.train_share))
            self.share.setEnabled(not overview(dataset).brings_split)
            self.sizes.setText(", ".join(f"{size:g}" for size in settings.sizes))
            self.smoothing.setText(f"{settings.smoothing:g}")
            self.colour.offer(list(extractor.colour_modes.items()), settings.colour)
            options = [(NO_BACKGROUND, "all other categories")]
            options += [(name, shortened(name)) for name in dataset.categories]
            known = settings.background in (None, *dataset.categories)
            self.background.offer(options, settings.background_in(dataset) if known else None)
            self.groups.setChecked(dataset.choices.groups_from_subfolders)
            fields: dict[str, QWidget] = {name: self.numbers[name] for name in _OF_FEATURES}
            fields |= {"sizes": self.sizes, "smoothing": self.smoothing, "colour": self.colour}
            for name, field in fields.items():
                self._form.setRowVisible(field, name in extractor.uses)
            available = settings.available.values()
            additions = [each.id for each in available if each.is_addition]
            self.classifiers.offer(available, [each.id for each in settings.chosen], additions)
        self.changed.emit()

    def _reset_to_preset(self) -> None:
        assert self._dataset
        self.show_settings(Settings.from_preset(self.preset.currentData()), self._dataset)

    def _turn_arrow(self, unfolded: bool) -> None:
        self.unfold.setArrowType(Qt.ArrowType.DownArrow if unfolded else Qt.ArrowType.RightArrow)


def _spin(low: float, high: float, unit: str, hint: str) -> QSpinBox:
    spin = QSpinBox(minimum=int(low), maximum=int(high), suffix=unit)
    spin.setMinimumWidth(80)
    spin.setToolTip(tip(hint))
    return spin


def _line(hint: str) -> QLineEdit:
    line = QLineEdit()
    line.setToolTip(tip(hint))
    return line
