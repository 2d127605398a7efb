"""The dataset as it was understood, the button that checks it, and the settings."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import joblib
import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtWidgets import QMenu, QTabWidget

from bovw_studio.arrays import Image, Ints
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.retouches import Desaturate
from bovw_studio.datasets.splits import draw_split, placements_in
from bovw_studio.errors import SettingsError
from bovw_studio.gui import ui
from bovw_studio.gui.commands.base import DATASET, STUDY
from bovw_studio.gui.commands.studying import is_without_network
from bovw_studio.gui.pages.page import NextStep, Page
from bovw_studio.gui.pages.settings_form import SettingsForm
from bovw_studio.gui.preparing import overview
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, button, column, holder, label, row, split
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.gui.widgets.pictures import Picture
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.project.contents import Contents
from bovw_studio.reliance.estimate import estimate_audit
from bovw_studio.report.figures.tables import skipped_table
from bovw_studio.study.estimate import check_memory
from bovw_studio.study.settings import Settings
from bovw_studio.table import Table
from bovw_studio.wording import capitalised, counted, describe_lost, duration
from bovw_studio.work.memory import memory_limit

_THUMBNAIL = QSize(104, 80)
_DECODED_SIDE, _ENLARGED_SIDE = 220, 1600
_AS_SEEN = "At the working size, and in grey if colour is not used."
_PAPER, _OWN_SETTINGS = "Use the paper's method", "Use the settings below"


class DatasetPage(Page):
    """Shows what was read from the folder, and starts the check that leads to a verdict."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._dataset: Dataset | None = None
        self._edits: Edits | None = None
        self._rows: Ints = np.empty(0, np.int64)
        self._category: str | None = None
        self._proposed: Settings | None = None
        self.summary = label(role="quiet", wrap=True)
        self.categories, self.skipped = TableView(studio), TableView(studio)
        self.gallery = Gallery(studio, "Images", _THUMBNAIL)
        self.as_seen = ui.check_box("As the model sees them", _AS_SEEN)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.gallery, "Images")
        self.tabs.addTab(self.skipped, "Skipped")
        self.reading, self.warnings = ui.FactList(), ui.Notice()
        self.tabs.addTab(holder(column(self.reading, STRETCH), margin=12), "Reading")
        self.forget_lost = button("Forget them", studio.editing.forget_lost)
        self.lost = ui.Notice(self.forget_lost)
        self.change_reading = button("Change the reading…", studio.opening.change_reading)
        self.tabs.setCornerWidget(self.as_seen)
        self.check_button = button(
            "Check this dataset", self.check, symbol="shield-search", role="primary", hint="Ctrl+R"
        )
        self.form = SettingsForm()
        self.run_button = button(_PAPER, lambda: studio.studying.run(self.form.settings()))
        self.check_estimate, self.estimate = (label(role="quiet", wrap=True) for _ in range(2))
        form = ui.scrolling(column(self.form))
        buttons = self.check_button, self.check_estimate, self.run_button, self.estimate
        side = holder(column(*buttons, form, grow=form))
        parts = split((self.categories, 305), (self.tabs, 595), (side, 280))
        top = row(self.summary, self.change_reading, grow=self.summary)
        self.set_body(column(top, self.warnings, self.lost, parts, grow=parts), focus=self.gallery)

        self.categories.selected.connect(self._choose_category)
        self.categories.right_clicked.connect(self._offer_edit)
        self.gallery.opened.connect(self._enlarge)
        self.as_seen.toggled.connect(self._show_images)
        self.form.changed.connect(self._settings_changed)
        self.form.groups.clicked.connect(self._regroup)
        self.tasks.changed.connect(self._enable_run)

    def next_step(self) -> NextStep | None:
        if self.document.dataset:
            return None
        if not self.document.contents.source:
            return super().next_step()
        if self.tasks.is_busy(DATASET):
            return NextStep("Looking for the dataset…")
        reason = self.document.missing_because or "The dataset has not been checked."
        if self.document.needs_choice:
            return NextStep(reason, "Change the reading…", self.studio.opening.change_reading)
        return NextStep(reason, "Look again", self.studio.opening.check_again)

    def check(self) -> None:
        """Go to the verdict with learned features. Of the settings, only those of the split count."""
        if self.document.dataset and not self.tasks.is_busy(STUDY):
            self.catch_up(even_hidden=True)
            form, usual = self.form.settings(), overview(self.document.dataset).preset
            self.studio.studying.check(_with_split("learned", form), _with_split(usual, form))

    def show_study(self) -> None:
        dataset, settings = self.document.dataset, self.study.settings
        assert dataset
        self._proposed = None
        # If the first button ran it, the form stays with the other method.
        if settings == _with_split("learned", settings):
            settings = _with_split(overview(dataset).preset, settings)
        self.form.show_settings(settings, dataset)

    def refresh(self) -> None:
        dataset, before = self.document.dataset, self._dataset
        assert dataset
        self.gallery.opens_on_click = bool(self.document.study)
        edits = self.document.edits_on(dataset)
        if dataset is before and edits is self._edits:
            return
        self._dataset, self._edits = dataset, edits
        is_new = (
            not before
            or before.root != dataset.root
            or before.choices.table != dataset.choices.table
        )
        if is_new or self._category not in (*dataset.categories, *edits.labels.values()):
            self._category = None
        # The images' sizes come with the check, and may change the proposal that was left as it was.
        if not self.document.study and (is_new or self._proposed == self._settings()):
            preset = self.document.preset or overview(dataset).preset
            self.form.show_settings(Settings.from_preset(preset), dataset)
            self._proposed = self._settings()
        elif before and before.choices != dataset.choices and (settings := self._settings()):
            self.form.show_settings(settings, dataset)
        counts = f"{counted(len(dataset.entries), 'image')} in "
        counts += counted(len(dataset.categories), "category", "categories")
        edited = f" {counted(len(edits), 'edit')} will apply to the next run." if edits else ""
        self.summary.setText(f"{counts}. {dataset.layout}{edited}")
        lost = self.document.contents.decisions.lost_in(dataset)
        self.lost.say(describe_lost(lost) if lost else "")
        if dataset is not before:
            self.skipped.show_table(skipped_table(dataset), fill=True)
            self.tabs.setTabText(1, f"Skipped ({len(dataset.skipped):,})")
            reading = overview(dataset).reading
            self.reading.show_facts((capitalised(name), text) for name, text in reading.items())
            self.warnings.say("\n".join(dataset.warnings))
            self._show_images()
        self._preview()

    def _regroup(self, by_subfolders: bool) -> None:
        assert self._dataset
        choices = replace(self._dataset.choices, groups_from_subfolders=by_subfolders)
        self.studio.opening.check_again(choices)

    def _settings(self) -> Settings | None:
        try:
            return self.form.settings()
        except SettingsError as error:
            self.estimate.setText(str(error))
            return None

    def _settings_changed(self) -> None:
        self._preview()
        if self.as_seen.isChecked():
            self._show_images()

    def _enable_run(self) -> None:
        for each in (self.check_button, self.run_button):
            ui.enable(each, not self.tasks.is_busy(STUDY), otherwise=self.gallery)

    def _preview(self) -> None:
        dataset, contents = self._dataset, self.document.contents
        self.tasks.cancel(self)
        if dataset and (settings := self._settings()):
            usual = overview(dataset).preset
            is_paper = settings.features == Settings.from_preset(usual, seed=settings.seed).features
            self.run_button.setText(_PAPER if is_paper else _OWN_SETTINGS)
            first = _with_split(usual if is_without_network() else "learned", settings)

            def preview(_: object) -> tuple[Table, str, str]:
                edited = contents.decisions.on(dataset).apply(dataset)
                table = _categories_table(dataset, edited, contents, settings)
                return table, _estimate(edited, first), _estimate(edited, settings)

            self.tasks.start(self, preview, lambda found: self._show_preview(*found))

    def _show_preview(self, table: Table, check_estimate: str, estimate: str) -> None:
        self.estimate.setText(estimate)
        self.check_estimate.setText(check_estimate)
        shown = self.categories.content
        if not isinstance(shown, Table) or shown.rows != table.rows:
            self.categories.show_table(table, fill=True)
            names = [None, *(name for name, *_ in table.rows[1:])]
            at = names.index(self._category) if self._category in names else 0
            with QSignalBlocker(self.categories):
                self.categories.view.selectRow(at)

    def _offer_edit(self, menu: QMenu) -> None:
        if self._dataset and self._category is not None:
            self.studio.editing.offer_category(menu, self._dataset, self._category)

    def _choose_category(self, at: int) -> None:
        assert isinstance(self.categories.content, Table)
        self._category = str(self.categories.content.rows[at][0]) if at else None
        self.tabs.setCurrentIndex(0)
        self._show_images()

    def _show_images(self) -> None:
        dataset, edits, chosen = self._dataset, self._edits, self._category
        assert dataset
        assert edits is not None
        rows = overview(dataset).order if chosen is None else _rows_of(dataset, edits, chosen)
        self._rows, entries = rows, dataset.entries

        def tile(at: int) -> Tile:
            entry = entries[rows[at]]
            size = f"\n{entry.columns} × {entry.rows}" if entry.rows else ""
            caption = entry.path.rpartition("/")[2] if chosen else entry.category
            return Tile(caption, entry.path + size, entry=entry)

        settings = self._settings() if self.as_seen.isChecked() else None
        load = partial(_picture, dataset.root, settings, _DECODED_SIDE)
        self.gallery.show_tiles(len(rows), tile, lambda at: load(entries[rows[at]]), "No images")

    def _enlarge(self, at: int) -> None:
        assert self._dataset
        entry = self._dataset.entries[self._rows[at]]
        load = partial(_picture, self._dataset.root, side=_ENLARGED_SIDE, entry=entry)
        settings, study = self._settings(), self.document.study
        if study and (at_study := study.dataset.positions.get(entry.path)) is not None:
            self.document.inspect(at_study)
            return

        def show(images: tuple[Image, Image]) -> None:
            dialog, panels = ui.Dialog(self, entry.path), row(margin=12)
            rows, columns, _ = images[1].shape
            titles = "The image", f"As the model sees it: {columns} × {rows}"
            for title, image in zip(titles, images, strict=True):
                picture = Picture()
                picture.show_image(image)
                panels.addLayout(column(label(title, "heading"), picture), 1)
            dialog.setLayout(panels)
            dialog.resize(960, 480)
            dialog.open()

        self.tasks.start("enlarge", lambda _: (load(None), load(settings)), show)


def _with_split(preset: str, like: Settings) -> Settings:
    """Return a preset's own settings, with the split that some others draw."""
    names = ("seed", "train_share", "train_per_class")
    return Settings.from_preset(preset, **{name: getattr(like, name) for name in names})


def _categories_table(
    source: Dataset, edited: Dataset, contents: Contents, settings: Settings
) -> Table:
    """Count each category's images after the edits, and on each side of the coming split."""
    earlier = tuple(placements_in(source, contents.placements(settings)).items())
    train, test = _sides(
        edited, settings.seed, settings.train_share, settings.train_per_class, earlier
    )
    rows = [("All", len(edited.entries), sum(train), sum(test))]
    rows += zip(edited.categories, edited.counts.values(), train, test, strict=True)
    rows += [(name, 0, 0, 0) for name in source.categories if name not in edited.counts]
    return Table("Categories", ["Category", "Images", "Train", "Test"], rows)


def _estimate(dataset: Dataset, settings: Settings) -> str:
    """Say how long the verdict will take, or why this machine cannot reach it."""
    if not (dataset.is_checked and dataset.entries):
        return ""
    try:
        check_memory(dataset, settings, joblib.cpu_count(), memory_limit())
        bounds = estimate_audit(dataset, settings, joblib.cpu_count())
    except SettingsError as error:
        return str(error)
    times = " to ".join(dict.fromkeys(map(duration, bounds)))
    return f"{settings.rules.features_name}: roughly {times} to the verdict."


@lru_cache(1)  # Most settings leave the split alone, and a large one takes a second.
def _sides(
    dataset: Dataset,
    seed: int,
    share: float,
    number: int | None,
    earlier: tuple[tuple[str, int], ...],
) -> list[list[int]]:
    """Count each category's training images, and its test images."""
    sides = draw_split(
        dataset, seed=seed, train_share=share, train_per_class=number, earlier=dict(earlier)
    )
    count = partial(np.bincount, minlength=len(dataset.categories))
    return [count(dataset.labels[side]).tolist() for side in (sides.train, sides.test)]


def _rows_of(dataset: Dataset, edits: Edits, category: str) -> Ints:
    """Return the rows of a category's own images, and of those that were relabelled as it."""
    number = dataset.categories.index(category) if category in dataset.counts else -1
    inside = dataset.labels == number
    for path, name in edits.labels.items():
        if name == category and path in dataset.positions:
            inside[dataset.positions[path]] = True
    return np.flatnonzero(inside)


def _picture(root: Path, settings: Settings | None, side: int, entry: Entry) -> Image:
    """Read an image no larger than `side`, or as the settings would have a model see it."""
    if settings is None:
        return read_image(root, entry, side)
    image = settings.rules.extractor.preview(root, entry, settings.features)
    return Desaturate().apply(image) if settings.colour == "none" else image
