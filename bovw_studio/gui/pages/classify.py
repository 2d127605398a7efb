"""Dropped images, their labels and the reasons."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QLabel, QProgressBar, QPushButton, QWidget

from bovw_studio.arrays import Image
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.datasets.formats import EXTENSIONS
from bovw_studio.errors import ImageError, ModelError
from bovw_studio.explain.heatmaps import Explainer, HeatMap
from bovw_studio.explore.collection import NEW
from bovw_studio.gui import dialogs
from bovw_studio.gui.batch import Source
from bovw_studio.gui.document import Link
from bovw_studio.gui.dropping import dropped_images
from bovw_studio.gui.pages.page import NextStep, Page
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import BAD, UNSURE
from bovw_studio.gui.ui import STRETCH, button, column, enable, holder, label, menu_text, row, split
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.gui.widgets.heat_view import HeatView
from bovw_studio.report.figures.content import shortened
from bovw_studio.study.classify import Prediction, working_image
from bovw_studio.study.novelty import nearest_images
from bovw_studio.study.study import Study
from bovw_studio.wording import capitalised, counted
from bovw_studio.work.progress import Progress

_INVITATION = "Drop images or folders here,\nor paste an image."
_CAUTION = (
    "This study often gives a label even to an image of an unknown category. "
    "Learned words refuse most of those."
)
_THUMBNAIL_SIDE = 220
_CHOICES = 4
_SIMILAR = 7


class ClassifyPage(Page):
    """Shows each new image's label, and the reasons for it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.batch = studio.batch
        self._counts = Counter[str]()
        self._first_unseen = 0

        self.gallery = Gallery(studio, "Classified images", QSize(96, 72))
        self.stand_in = label(role="quiet")
        self.detail, self.summary = ClassifyDetail(studio), label(role="quiet")
        self.open_button = button(
            "Open images…", self._choose, symbol="image-plus-outline", role="primary"
        )
        self.paste_button = button("Paste", self.paste, symbol="content-paste")
        QShortcut(QKeySequence.StandardKey.Paste, self).activated.connect(self.paste)
        self.explore_button = button(
            "Explore",
            partial(self.document.go, Link("Explore", title=NEW)),
            hint="Shows them on the map, where they can be sorted, corrected and added to training.",
        )
        self.export_button = button("Export CSV…", self._export, symbol="tray-arrow-down")
        self.clear_button = button("Clear", self.batch.clear)
        buttons = self.open_button, self.paste_button, self.explore_button, self.export_button
        parts = split((self.gallery, 340), (self.detail, 840))
        top = row(*buttons, self.clear_button, self.summary, STRETCH, self.stand_in)
        self.caution = label(_CAUTION, "quiet")
        self.set_body(column(top, parts, self.caution, grow=parts), focus=self.gallery)

        self.gallery.current_changed.connect(self._show_item)
        self.batch.restarted.connect(self._start_over)
        self.batch.grew.connect(self._extend)
        self.batch.finished.connect(self._finished)
        self._start_over()

    def next_step(self) -> NextStep | None:
        step = super().next_step()
        if step and self.batch.given:
            text = f"There is no model yet. {step.text} What you dropped is kept for then."
            return step._replace(text=text)
        return step

    def show_study(self) -> None:
        self.caution.setVisible(self.study.embeddings is None)

    def show_models(self) -> None:
        self.batch.follow(self.study, self.model)
        absence = self.study.predictor(self.model).absence
        name = self.study.classifier(self.batch.classifier).name
        self.stand_in.setText(f"{name} stands in, since {absence}." if absence else "")

    def refresh(self) -> None:
        self._extend()

    def follow(self, link: Link) -> None:
        if link.row is not None:
            self.gallery.select(link.row)

    def add(self, sources: Sequence[Source]) -> None:
        self._first_unseen = len(self.batch.predictions)
        self.batch.add(sources)
        self.catch_up(even_hidden=True)

    def paste(self) -> None:
        data = QApplication.clipboard().mimeData()  # None on some systems, while it is empty.
        if data is not None and (sources := dropped_images(data)):
            self.add(sources)
        else:
            self.summary.setText("The clipboard holds no image.")

    def _choose(self) -> None:
        patterns = " ".join(f"*{extension}" for extension in EXTENSIONS)
        kinds = f"Images ({patterns});;All files (*)"
        self.add(dialogs.choose_files(self, "Classify images", kinds))

    def _export(self) -> None:
        self.studio.exporting.save_labels(list(self.batch.predictions))

    def _start_over(self) -> None:
        found = self.batch.predictions
        self.gallery.show_tiles(0, partial(_tile, found), partial(_thumbnail, found), _INVITATION)
        self._counts, self._first_unseen = Counter(), 0
        self.detail.clear()
        self._extend()

    def _extend(self) -> None:
        found = self.batch.predictions
        self._counts.update(each.state for each in found[self.gallery.count :])
        self.gallery.extend_to(len(found))
        is_in_sight = self._study and self._study is self.document.study
        if is_in_sight and 0 <= self._first_unseen < len(found):
            self.gallery.select(self._first_unseen)
            self._first_unseen = -1
        parts = [f"{count:,} {what}" for what, count in sorted(self._counts.items()) if what]
        self.summary.setText(", ".join([counted(len(found), "image"), *parts]) if found else "")
        for each in (self.explore_button, self.export_button, self.clear_button):
            enable(each, bool(found), otherwise=self.gallery)

    def _finished(self) -> None:
        if self.batch.given and not self.batch.predictions:
            self.summary.setText("No images were found there.")

    def _show_item(self, at: int) -> None:
        self.detail.show_prediction(self.study, self.batch.classifier, self.batch.predictions[at])


class ClassifyDetail(QWidget):
    """Explains the selected prediction, for whichever of its top labels is pressed."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._document, self._tasks = studio.document, studio.tasks
        self._shown: tuple[Study, str, Prediction] | None = None
        self._category, self._similar = 0, list[int]()
        self.label, self.note = label(role="title", wrap=True), label(role="quiet", wrap=True)
        self.choices: list[tuple[QWidget, QPushButton, QProgressBar]] = []
        ranking = column(gap=2)
        for at in range(_CHOICES):
            name = button("", partial(self._explain, at), hint="Show this category's heat-map")
            name.setCheckable(True)
            name.setFixedWidth(170)
            bar, share = QProgressBar(maximum=1_000, textVisible=False), label()
            bar.setFixedHeight(8)
            share.setFixedWidth(self.fontMetrics().horizontalAdvance("100% "))
            bar.valueChanged.connect(partial(_show_share, share))
            self.choices.append((holder(row(name, bar, share)), name, bar))
            ranking.addWidget(self.choices[-1][0])
        self.heat = HeatView(studio)
        self.similar = Gallery(studio, "Similar training images", QSize(104, 72))
        self.similar.setFixedHeight(104)
        top = row()
        top.addLayout(column(self.label, self.note, STRETCH), 1)
        top.addLayout(ranking, 1)
        heading = label("The most similar training images", "heading")
        self.setLayout(column(top, self.heat, heading, self.similar, grow=self.heat))
        self.heat.word_picked.connect(self._open_word)
        self.similar.opened.connect(self._open_similar)

    def clear(self) -> None:
        self._tasks.cancel(self)
        self.heat.show_message("")
        self.hide()

    def show_prediction(self, study: Study, classifier: str, found: Prediction) -> None:
        self.show()
        ranked = list(found.probabilities.items())[:_CHOICES]
        self._shown = study, classifier, found
        self.label.setText(found.label or ("Not sure" if ranked else "Unreadable"))
        self.note.setText(f"{Path(found.path).name}\n{capitalised(found.reason)}")
        for at, (line, name, bar) in enumerate(self.choices):
            line.setVisible(at < len(ranked))
            if at < len(ranked):
                name.setText(menu_text(shortened(ranked[at][0], 22)))
                bar.setValue(round(1_000 * ranked[at][1]))
        if ranked:
            self._explain(0)
        else:
            self._fail(ImageError(found.path, found.note))

    def _explain(self, choice: int) -> None:
        assert self._shown
        study, classifier, found = self._shown
        names = list(found.probabilities)
        for at, (_, name, _) in enumerate(self.choices):
            name.setChecked(at == choice)
        predictor = study.predictor(classifier)
        if predictor.absence:
            self._fail(ModelError(f"There is no heat-map: {predictor.absence}."))
            return
        # The background class has no model to explain, so its likeliest rival stands in.
        numbers = map(study.category_number, [names[choice], *names])
        self._category = next(number for number in numbers if not predictor.obstacle(number))
        explainer = Explainer(study, classifier, self._category, "evidence", final=True)

        def explain(progress: Progress) -> tuple[HeatMap, list[int]]:
            assert found.vector is not None
            image = working_image(study, Path(found.path))
            (heat_map,) = self.heat.sharpen([explainer], image, progress)
            rows, _ = nearest_images(study, found.vector, np.flatnonzero(study.design.split.train))
            return heat_map, rows[:_SIMILAR].tolist()

        title = "Hiding regions" if explainer.is_slow else None
        show = partial(self._show_reasons, study)
        self._tasks.start(self, explain, show, failed=self._fail, title=title)

    def _show_reasons(self, study: Study, reasons: tuple[HeatMap, list[int]]) -> None:
        heat_map, rows = reasons
        self.heat.show_heat(heat_map)
        self._similar, entries = rows, [study.dataset.entries[row] for row in rows]
        tiles = [Tile(entry.category, entry.path, entry=entry) for entry in entries]
        self.similar.show_tiles(len(rows), tiles.__getitem__, lambda at: study.read(rows[at]))

    def _fail(self, error: Exception) -> None:
        self._tasks.cancel(self)
        self.similar.clear()
        self.heat.show_message(str(error))
        if not isinstance(error, ImageError | ModelError):
            self._tasks.failed.emit(error)

    def _open_word(self, word: int) -> None:
        self._document.go(Link("Words", self._category, word=word))

    def _open_similar(self, at: int) -> None:
        self._document.inspect(self._similar[at], self._similar, "Similar images")


def _show_share(text: QLabel, thousandths: int) -> None:
    text.setText(f"{thousandths / 1_000:.0%}")


def _tile(found: list[Prediction], at: int) -> Tile:
    prediction = found[at]
    hint = f"{prediction.path}\n{prediction.note}".strip()
    if prediction.fault:
        return Tile(Path(prediction.path).name, hint, BAD)
    return Tile(prediction.caption, hint, UNSURE if prediction.doubt else None)


def _thumbnail(found: list[Prediction], at: int) -> Image:
    return decode_image(Path(found[at].path), _THUMBNAIL_SIDE)
