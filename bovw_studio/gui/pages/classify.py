"""Dropped images, their labels and the reasons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QLabel, QProgressBar, QPushButton, QWidget

from bovw_studio.arrays import Image
from bovw_studio.datasets.decoding import decode_image, scale_down
from bovw_studio.datasets.formats import EXTENSIONS
from bovw_studio.datasets.walking import find_images
from bovw_studio.errors import ImageError, ModelError
from bovw_studio.explain.heatmaps import Explainer, HeatMap
from bovw_studio.gui import dialogs
from bovw_studio.gui.document import Link
from bovw_studio.gui.dropping import dropped_images
from bovw_studio.gui.pages.page import NextStep, Page
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import BAD, UNSURE
from bovw_studio.gui.ui import STRETCH, button, column, enable, holder, label, menu_text, row, split
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.gui.widgets.heat_view import HeatView
from bovw_studio.gui.widgets.pictures import from_qimage
from bovw_studio.report.figures.content import shortened
from bovw_studio.study.classify import Labeller, Prediction, default_classifier, working_image
from bovw_studio.study.novelty import similar_images
from bovw_studio.study.study import Study
from bovw_studio.wording import capitalised, counted
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work

_INVITATION = "Drop images or folders here,\nor paste an image."
_CAUTION = (
    "This study often gives a label even to an image of an unknown category. "
    "Learned words refuse most of those."
)
_THUMBNAIL_SIDE = 220
_CHOICES = 4
_SIMILAR = 7


@dataclass(frozen=True, eq=False)
class _Item:
    """Pairs a prediction with the file or the pasted picture that it is about."""

    source: Path | Image
    prediction: Prediction


class ClassifyPage(Page):
    """Labels the images that the user brings, and does so again when the model changes."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.items: list[_Item] = []
        self._unsure = self._unreadable = 0
        self._queue: list[Path | QImage] = []
        """What has been given, but not yet handed to a task."""
        self._given: list[Path | QImage] = []
        self._classifier = ""
        self.gallery = Gallery(studio, "Classified images", QSize(96, 72))
        self.stand_in = label(role="quiet")
        self.detail, self.summary = ClassifyDetail(studio), label(role="quiet")
        self.open_button = button(
            "Open images…", self._choose, symbol="image-plus-outline", role="primary"
        )
        self.paste_button = button("Paste", self.paste, symbol="content-paste")
        QShortcut(QKeySequence.StandardKey.Paste, self).activated.connect(self.paste)
        self.export_button = button("Export CSV…", self._export, symbol="tray-arrow-down")
        self.clear_button = button("Clear", self._clear)
        buttons = self.open_button, self.paste_button, self.export_button, self.clear_button
        parts = split((self.gallery, 340), (self.detail, 840))
        top = row(*buttons, self.summary, STRETCH, self.stand_in)
        self.caution = label(_CAUTION, "quiet")
        self.set_body(column(top, parts, self.caution, grow=parts), focus=self.gallery)
        self.gallery.current_changed.connect(self._show_item)

    def next_step(self) -> NextStep | None:
        step = super().next_step()
        if step and self._given:
            text = f"There is no model yet. {step.text} What you dropped is kept for then."
            return step._replace(text=text)
        return step

    def show_study(self) -> None:
        self.caution.setVisible(self.study.embeddings is None)

    def show_models(self) -> None:
        if not self.has_new_subject:
            return
        study = self.study
        absence = study.predictor(self.model).absence
        self._classifier = default_classifier(study) if absence else self.model
        name = study.classifier(self._classifier).name
        self.stand_in.setText(f"{name} stands in, since {absence}." if absence else "")
        self._start_over()

    def add(self, sources: Sequence[Path | QImage]) -> None:
        self._given += sources
        self._queue += sources
        self.catch_up(even_hidden=True)
        if self.document.study:
            self._work_through_queue()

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
        self.studio.exporting.save_labels([item.prediction for item in self.items])

    def _clear(self) -> None:
        self._given = []
        self._start_over()

    def _start_over(self) -> None:
        self.tasks.cancel(self)
        items: list[_Item] = []
        self.items, self._queue = items, list(self._given)
        self.gallery.show_tiles(0, partial(_tile, items), partial(_thumbnail, items), _INVITATION)
        self._unsure = self._unreadable = 0
        self.detail.clear()
        self._count()
        self._work_through_queue()

    def _work_through_queue(self) -> None:
        if not self._queue or self.tasks.is_busy(self):
            return
        sources, self._queue = self._queue, []
        study, name = self.study, self._classifier
        receive = partial(self._receive, self.items, len(self.items))

        def classify(progress: Progress) -> None:
            for batch in _classify(study, name, sources, progress):
                self.tasks.post(partial(receive, batch))

        self.tasks.start(self, classify, self._finished, title="Classifying")

    def _finished(self, _: None) -> None:
        if not self.items:
            self.summary.setText("No images were found there.")
        self._work_through_queue()

    def _receive(self, items: list[_Item], first: int, batch: list[_Item]) -> None:
        if items is not self.items:  # The model or the study has changed meanwhile.
            return
        items += batch
        unlabelled = [item.prediction for item in batch if item.prediction.label is None]
        self._unsure += sum(bool(each.probabilities) for each in unlabelled)
        self._unreadable += sum(not each.probabilities for each in unlabelled)
        self.gallery.extend_to(len(items))
        if len(items) == first + len(batch):
            self.gallery.select(first)
        self._count()

    def _count(self) -> None:
        counts = {"not sure": self._unsure, "unreadable": self._unreadable}
        parts = [counted(len(self.items), "image")]
        parts += [f"{count:,} {what}" for what, count in counts.items() if count]
        self.summary.setText(", ".join(parts) if self.items else "")
        self.export_button.setEnabled(bool(self.items))
        enable(self.clear_button, bool(self.items), otherwise=self.gallery)

    def _show_item(self, at: int) -> None:
        item = self.items[at]
        self.detail.show_prediction(self.study, self._classifier, item.source, item.prediction)


class ClassifyDetail(QWidget):
    """Explains the selected prediction, for whichever of its top labels is pressed."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._document, self._tasks = studio.document, studio.tasks
        self._shown: tuple[Study, str, Path | Image, list[str]] | None = None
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

    def show_prediction(
        self, study: Study, classifier: str, source: Path | Image, found: Prediction
    ) -> None:
        self.show()
        ranked = list(found.probabilities.items())[:_CHOICES]
        self._shown = study, classifier, source, [name for name, _ in ranked]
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
        study, classifier, source, names = self._shown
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
            image = working_image(study, source)
            (heat_map,) = self.heat.sharpen([explainer], lambda: image, progress)
            return heat_map, similar_images(study, image, _SIMILAR).tolist()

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


def _classify(
    study: Study, classifier: str, sources: Sequence[Path | QImage], progress: Progress
) -> Iterator[list[_Item]]:
    labeller = Labeller(study, classifier)
    for picture in (source for source in sources if isinstance(source, QImage)):
        image = scale_down(from_qimage(picture), study.features.max_side)
        yield [_Item(image, *labeller.label(["Pasted image"], [working_image(study, image)]))]
    paths = find_images([source for source in sources if isinstance(source, Path)], progress)
    for predictions in labeller.label_files(paths, Work(progress)):
        yield [_Item(Path(prediction.path), prediction) for prediction in predictions]


def _tile(items: list[_Item], at: int) -> Tile:
    prediction = items[at].prediction
    hint = f"{prediction.path}\n{prediction.note}".strip()
    if not prediction.probabilities:
        return Tile(Path(prediction.path).name, hint, BAD)
    if prediction.label is None:
        return Tile("not sure", hint, UNSURE)
    return Tile(prediction.label, hint)


def _thumbnail(items: list[_Item], at: int) -> Image:
    source = items[at].source
    return decode_image(source, _THUMBNAIL_SIDE) if isinstance(source, Path) else source
