"""One classified image: its likeliest labels, its heat-map and the training images most like it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QLabel, QProgressBar, QPushButton, QWidget

from bovw_studio.arrays import Image
from bovw_studio.errors import ImageError, ModelError
from bovw_studio.explain.heatmaps import Explainer, HeatMap
from bovw_studio.gui.document import Link
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, button, column, holder, label, menu_text, row
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.gui.widgets.heat_view import HeatView
from bovw_studio.report.figures.content import shortened
from bovw_studio.study.classify import Prediction, working_image
from bovw_studio.study.novelty import similar_images
from bovw_studio.study.study import Study
from bovw_studio.wording import capitalised
from bovw_studio.work.progress import Progress

_CHOICES = 4
_SIMILAR = 7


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
