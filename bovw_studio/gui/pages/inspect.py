"""A category's images by score, and what the model looked at in the chosen one."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QCheckBox, QSlider

from bovw_studio.arrays import Image
from bovw_studio.checks.backdrops import subject_finder
from bovw_studio.errors import ImageError, ModelError, WeightsError
from bovw_studio.explain.browsing import accepted, browse
from bovw_studio.explain.heatmaps import (
    DEFAULT_CLASSIFIER,
    UPPER_QUARTILE,
    Explainer,
    HeatMap,
    Method,
)
from bovw_studio.explain.painting import DEFAULT_OPACITY, overlaid
from bovw_studio.gui import ui
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.inspect_detail import Diagnostics, MarkingView, score_text
from bovw_studio.gui.pages.page import NO_WEIGHTS, Page
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import BAD, GOOD
from bovw_studio.gui.ui import STRETCH, Choice, column, holder, label, row, split, stack, tip
from bovw_studio.gui.widgets.category_list import CategoryList
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.gui.widgets.heat_view import HeatView
from bovw_studio.reliance.counter_examples import held_out_answers
from bovw_studio.report.figures.content import shortened
from bovw_studio.study.study import Study
from bovw_studio.wording import counted

_OUTCOMES = [
    ("all", "All, by score"),
    ("hits", "Hits"),
    ("misses", "Misses"),
    ("false_alarms", "False alarms"),
]
_OUTCOME_HINT = "Hits and misses are of this category. False alarms are others taken for it."
_SIDES = [(True, "Test images"), (False, "Training images")]
_SIDE_HINT = "Each training image is scored by a model that had not seen it."
_LINKED = "linked"
_METHODS = [("importance", "Importance"), ("evidence", "Evidence")]
_HEAT, _MARK, _SUBJECT = "heat", "mark", "subject"
_VIEWS = {_HEAT: "Heat-map", _MARK: "Point at a mark", _SUBJECT: "Subject and backdrop"}
_METHOD_HINT = (
    "Importance: how much the trees use each word, whichever way it points.\n"
    "Evidence: how far the score falls when the word is taken out of this image."
)


class InspectPage(Page):
    """Shows the chosen model's heat-map of an image, beside AdaBoost's or another's."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.rows: Sequence[int] = ()
        self._linked: Sequence[int] = ()
        self._explainers: list[Explainer] = []
        self.categories = CategoryList()
        self.second = Choice("A second model", hint="Its heat-map stands beside the first.")
        self._beside: str | None = None
        """What the user has put in that place, which is otherwise AdaBoost's."""
        self.method = Choice("Kind of heat-map", _METHODS, _METHOD_HINT)
        self.quantile = _slider(UPPER_QUARTILE, "Only words at least this important are shown.")
        self.opacity = _slider(DEFAULT_OPACITY, "How strongly the heat covers the image.")
        self._quantile_text, self._count = label(), label(role="quiet")
        self.mean = ui.check_box("Category mean", "The mean heat-map of its training images.")
        self.outcome = Choice("Which images", _OUTCOMES, _OUTCOME_HINT)
        self.side = Choice("Side of the split", _SIDES, _SIDE_HINT)
        self.heat_in_gallery = QCheckBox("Heat-maps")
        self.heat_in_gallery.setChecked(True)
        self.heat = HeatView(studio, self.mean)
        self.view, self.marking = Choice("What to show"), MarkingView(studio)
        self._views = stack(self.heat, self.marking)
        self.gallery = Gallery(studio, "Images", QSize(96, 72))
        self.diagnostics, self.notice = Diagnostics(studio), ui.Notice()

        models = self.view, self.second, self.method
        sliders = self._quantile_text, self.quantile, label("Opacity"), self.opacity
        filters = row(self.outcome, self.side, self.heat_in_gallery, STRETCH, self._count)
        browser = holder(column(filters, self.gallery))
        middle = split((self._views, 345), (browser, 235), vertical=True)
        parts = split((self.categories, 165), (middle, 770), (self.diagnostics, 245))
        tools = row(*models, STRETCH, *sliders)
        self.set_body(column(tools, self.notice, parts, grow=parts), focus=self.gallery)

        self.categories.chosen.connect(self._choose_category)
        for choice in (self.outcome, self.side):
            choice.currentIndexChanged.connect(self._list_images)
        self.method.currentIndexChanged.connect(self._repaint)
        self.quantile.valueChanged.connect(self._repaint)
        self.second.activated.connect(self._choose_second)
        self.opacity.valueChanged.connect(self._set_opacity)
        self.heat_in_gallery.toggled.connect(self._reload_gallery)
        self.view.currentIndexChanged.connect(self._repaint)
        self.mean.toggled.connect(self._explain)
        self.gallery.current_changed.connect(self._choose_image)
        self.gallery.pressed.connect(lambda: self.mean.setChecked(False))
        self.heat.word_picked.connect(self._open_word)

    def show_study(self) -> None:
        study = self.study
        self.categories.offer(study.categories, range(len(study.categories)))
        self.categories.choose(study.design.modelled[0])
        self._beside, self.rows = None, ()
        self.gallery.clear()
        self.outcome.offer(_OUTCOMES)
        has_subjects = bool(subject_finder(self.document.given))
        self.view.offer(view for view in _VIEWS.items() if view[0] != _SUBJECT or has_subjects)

    def show_models(self) -> None:
        options = self.document.models.items()
        others = [(name, f"beside {text}") for name, text in options if name != self.model]
        beside = DEFAULT_CLASSIFIER if self._beside is None else self._beside
        before = self.second.currentData()
        self.second.offer([("", "no second model"), *others], beside)
        if self.has_new_subject:
            self._list_images(keep=self._row)
        elif self.second.currentData() != before and self.view.currentData() == _HEAT:
            self._make_explainers()
            self._explain()

    def refresh(self) -> None:
        audit = self.document.audit
        self.categories.flag(audit.relied_on() if audit else ())
        self.diagnostics.describe(self._row, self.categories.current, self.model)

    def follow(self, link: Link) -> None:
        if link.category is not None:
            self.categories.choose(link.category)
        if link.classifier and link.classifier != self.model:
            self._beside = link.classifier
            self.second.choose(link.classifier)
        self._linked = link.rows
        linked = [(_LINKED, shortened(link.title, 40))] if link.rows else []
        self.outcome.offer(linked + _OUTCOMES)
        self.side.choose(True)
        if link.row is not None:
            self.view.choose(_HEAT)
        self._list_images(keep=link.row)
        if link.rows or link.row is not None:
            self.mean.setChecked(False)

    @property
    def _row(self) -> int | None:
        at = self.gallery.current
        return None if at is None else self.rows[at]

    def _choose_second(self) -> None:
        self._beside = self.second.currentData()
        self._repaint()

    def _choose_category(self) -> None:
        self.outcome.offer(_OUTCOMES, self.outcome.currentData())
        self._list_images()

    def _list_images(self, *, keep: int | None = None) -> None:
        study, category, name = self.study, self.categories.current, self.model
        outcome, test = self.outcome.currentData(), self.side.currentData()
        self.side.setEnabled(outcome != _LINKED)
        rows = self._linked
        if outcome != _LINKED:
            rows = browse(study, name, category, outcome, test=test).tolist()
        scores = study.results[name].scores[:, category]
        yes, named = accepted(study, name, category), held_out_answers(study, name)
        labels, entries = study.dataset.labels, study.dataset.entries

        def tile(at: int) -> Tile:
            row = rows[at]
            entry, own = entries[row], labels[row] == category
            if np.isnan(scores[row]):
                return Tile(entry.category, entry.path, entry=entry)
            # A binary model may accept an image that another category's model then wins.
            is_misnamed = named[row] not in (-1, labels[row])
            right, score = yes[row] == own and not is_misnamed, score_text(scores[row])
            caption = f"{'✓' if right else '✗'} {score if own else entry.category}"
            return Tile(caption, f"{entry.path}\nScore {score}", GOOD if right else BAD, entry)

        self.rows = rows
        self._count.setText(counted(len(rows), "image"))
        self._make_explainers()
        self.gallery.show_tiles(len(rows), tile, self._thumbnail(), "There are no such images.")
        if rows:
            self.gallery.select(rows.index(keep) if keep in rows else 0)
        else:
            self._explain()

    def _make_explainers(self) -> None:
        study, category = self.study, self.categories.current
        names = list(filter(None, [self.model, self.second.currentData()]))
        has_trees = any(study.predictor(name).importances(category) is not None for name in names)
        shows_heat = self.view.currentData() == _HEAT
        self.second.setEnabled(shows_heat)
        self.opacity.setEnabled(shows_heat)
        is_slow = study.predictor(self.model).is_slow_to_explain
        self.heat_in_gallery.setEnabled(shows_heat and not is_slow)
        self.method.setVisible(has_trees and shows_heat)
        method: Method = self.method.currentData() if has_trees else "evidence"
        quantile = self.quantile.value() / 100
        self._quantile_text.setText(f"Quantile {quantile:.2f}")
        for control in (self.quantile, self._quantile_text):
            control.setVisible(method == "importance" and shows_heat)
        self._explainers, missing = [], []
        for name in names:
            if obstacle := study.predictor(name).obstacle(category):
                missing.append(f"{study.classifier(name).name} has no heat-map: {obstacle}.")
            else:
                self._explainers.append(Explainer(study, name, category, method, quantile))
        # One model's heat-map must not pass for that of the other.
        self.notice.say(" ".join(missing) if self._explainers and shows_heat else "")

    def _thumbnail(self) -> partial[Image]:
        wanted = self.heat_in_gallery.isChecked() and self.view.currentData() == _HEAT
        first = self._explainers[0] if self._explainers else None
        explainer = first if wanted and first and not first.is_slow else None
        return partial(_thumbnail, self.study, self.rows, explainer, self.opacity.value() / 100)

    def _reload_gallery(self) -> None:
        self.gallery.reload(self._thumbnail())

    def _repaint(self) -> None:
        self._make_explainers()
        self._reload_gallery()
        self._explain()

    def _set_opacity(self) -> None:
        self.heat.set_opacity(self.opacity.value() / 100)
        self._reload_gallery()

    def _choose_image(self) -> None:
        if self.mean.isChecked() and self.gallery.hasFocus():
            self.mean.setChecked(False)
        else:
            self._explain()

    def _explain(self) -> None:
        study, row, explainers = self.study, self._row, self._explainers
        self.tasks.cancel(self)
        self.diagnostics.describe(row, self.categories.current, self.model)
        self.diagnostics.check(None, None)
        view = self.view.currentData()
        self._views.setCurrentIndex(view != _HEAT)
        self.diagnostics.curve.setVisible(view == _HEAT)
        if view != _HEAT:
            self.marking.show_image(study, row, parts_subject=view == _SUBJECT)
            return
        start = partial(self.tasks.start, self, done=self._show_heat, failed=self._cannot_explain)
        if not explainers:
            obstacle = study.predictor(self.model).obstacle(self.categories.current)
            self.heat.show_message(f"There is no heat-map: {obstacle}.")
        elif self.mean.isChecked():
            start(
                lambda progress: [e.mean(progress) for e in explainers], title="Averaging heat-maps"
            )
        elif row is None:
            self.heat.show_message("Choose another set of images below.")
        else:
            title = "Hiding regions" if any(each.is_slow for each in explainers) else None
            start(partial(self.heat.sharpen, explainers, row), title=title)

    def _show_heat(self, heat_maps: list[HeatMap]) -> None:
        self.heat.show_heat(*heat_maps)
        self.diagnostics.check(self._explainers[0], heat_maps[0])

    def _cannot_explain(self, error: Exception) -> None:
        if isinstance(error, ImageError):
            self.heat.show_message(f"No heat-map can be drawn for {error.path}:\n{error.reason}.")
        elif isinstance(error, ModelError):
            self.heat.show_message(str(error))
        elif isinstance(error, WeightsError):
            self.heat.show_message(NO_WEIGHTS)
        else:
            self.tasks.failed.emit(error)

    def _open_word(self, word: int) -> None:
        self.document.go(Link("Words", self.categories.current, row=self._row, word=word))


def _thumbnail(
    study: Study, rows: Sequence[int], explainer: Explainer | None, opacity: float, at: int
) -> Image:
    with suppress(ModelError, WeightsError):  # The large view says why there is no heat.
        if explainer:
            return overlaid(explainer.explain(rows[at]), opacity)
    return study.read(rows[at])


def _slider(value: float, hint: str) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setMaximum(100)
    slider.setValue(round(100 * value))
    slider.setFixedWidth(130)
    slider.setToolTip(tip(hint))
    slider.setAccessibleName(hint)
    return slider
