"""The map with its colours and its legend, and the work that fills it in."""

import html
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QLabel

from bovw_studio.arrays import Floats
from bovw_studio.explore.collection import (
    LABEL,
    NOVELTY,
    OUTCOME,
    PREDICTION,
    Collection,
    Facet,
)
from bovw_studio.explore.image_map import ImageMap, ReducedSpace, lay_out
from bovw_studio.gui.jobs import with_work
from bovw_studio.gui.pages.explore.map_view import MapView
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.theme import BAD, UNSURE
from bovw_studio.gui.ui import STRETCH, Choice, button, column, label, row
from bovw_studio.report.figures.content import NEUTRAL, shortened
from bovw_studio.study.novelty import NoveltyScore
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress

_HINT = "Drag round some dots to select them. Scroll to zoom."
_COLOURS = (
    *("#3b7dd8", "#ee8a2b", "#2fa56f", "#d8508f", "#8b66d1"),
    *("#22b0c4", "#b5a020", "#a5683f", "#e0484d", "#7bbf3f"),
)
_CALM = "#6fa3d8"
_OWN_COLOURS = {OUTCOME: (_CALM, BAD), NOVELTY: (_CALM, UNSURE, BAD)}
_IN_LEGEND = 10


class MapCard(QFrame):
    """Lays out a study's map in the background, and shows a collection on it."""

    measured = Signal()
    """The `novelty` is known."""
    value_chosen = Signal(str, int)
    """A facet, and the code that the user has clicked in the legend."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._tasks = studio.tasks
        self.space: ReducedSpace | None = None
        self.novelty: Floats = np.zeros(0, np.float32)
        self._study: Study | None = None
        self._collection: Collection | None = None
        self._map: ImageMap | None = None
        self._places: Floats = np.zeros((0, 2), np.float32)
        self._new_places = self._places

        self.view, self.colour_by = MapView(), Choice("Colour by")
        self.again = button("Draw the map", self._start)
        self.legend = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.legend.setMinimumWidth(1)
        top = row(label("Colour by"), self.colour_by, STRETCH, self.again)
        hint = label(_HINT, "quiet", wrap=True)
        self.setLayout(column(top, self.view, self.legend, hint, grow=self.view, margin=8, gap=4))

        self.colour_by.currentIndexChanged.connect(self._colour)
        self.legend.linkActivated.connect(
            lambda code: self.value_chosen.emit(self.colour_by.currentData(), int(code))
        )

    def show_study(self, study: Study) -> None:
        self._study, self._collection, self.space, self._map = study, None, None, None
        self.novelty = np.full(len(study.dataset.entries), np.nan, np.float32)
        self._places = self._new_places = self._places[:0]
        self.view.show_places(self._places)
        self.view.reset_view()
        self._start()

    def show_collection(self, collection: Collection) -> None:
        self._collection = collection
        self.colour_by.offer([(n, n) for n in collection.facets], self.colour_by.currentData())
        self._colour()
        self._place_new()

    def _start(self) -> None:
        study, post, workers = self._study, self._tasks.post, self._tasks.workers
        assert study

        def draw(progress: Progress) -> None:
            space = ReducedSpace.of(study, progress)
            post(partial(self._take_space, study, space))
            job = partial(with_work, partial(lay_out, space.landmark_points), None, "")
            image_map = ImageMap(space, workers.run(job, progress))
            for places in image_map.filling_in(progress):
                post(partial(self._take_places, study, image_map, places))

        self.again.hide()
        self.view.message = "The map is being drawn."
        self._tasks.start(
            NoveltyScore, lambda p: NoveltyScore(study).of_study(p), self._take_novelty
        )
        self._tasks.start(self, draw, title="Drawing the map")
        self._tasks.when_free(self, self._offer_again)

    def _offer_again(self) -> None:
        self.view.message = ""
        self.again.setVisible(not len(self._places) or bool(np.isnan(self._places).any()))
        self.view.update()

    def _take_space(self, study: Study, space: ReducedSpace) -> None:
        if study is self._study:
            self.space = space

    def _take_novelty(self, novelty: Floats) -> None:
        self.novelty = novelty
        self.measured.emit()

    def _take_places(self, study: Study, image_map: ImageMap, places: Floats) -> None:
        if study is self._study:
            is_first, self._map, self._places = image_map is not self._map, image_map, places
            self._place_new() if is_first else self._show_places()

    def _place_new(self) -> None:
        collection, image_map = self._collection, self._map
        self._new_places = np.full(
            (len(collection.batch) if collection else 0, 2), np.nan, np.float32
        )
        self._show_places()

        def take(places: Floats) -> None:
            if collection is self._collection:
                self._new_places = places
                self._show_places()

        if collection and collection.batch and image_map:
            rows = np.arange(collection.first_new, len(collection))
            self._tasks.start(ImageMap, lambda _: image_map.place(collection.vectors(rows)), take)

    def _show_places(self) -> None:
        if len(self._places):
            self.view.show_places(np.vstack([self._places, self._new_places]))

    def _colour(self) -> None:
        if not self._collection:
            return
        name = self.colour_by.currentData()
        facet = self._collection.facets[name]
        colours = _colours_of(name, facet)
        names = facet.values if name in (LABEL, PREDICTION) else ()
        self.view.colour(facet.codes, colours, names, self._collection.first_new)
        used = np.flatnonzero(np.bincount(facet.codes)).tolist()
        ink = self.palette().text().color().name()
        entries = (
            f"<a href='{code}' style='text-decoration:none; color:{ink}'>"
            f"<span style='color:{colours[code].name()}'>●</span>&nbsp;"
            f"{html.escape(shortened(facet.values[code], 18)).replace(' ', '&nbsp;')}</a>"
            for code in used
        )
        self.legend.setText(" &nbsp; ".join(entries) if len(used) <= _IN_LEGEND + 1 else "")


def _colours_of(name: str, facet: Facet) -> list[QColor]:
    count = len(facet.values) - 1
    if count > len(_COLOURS):  # The golden angle keeps the hues of neighbours apart.
        colours = [QColor.fromHsvF(0.381966 * at % 1, 0.7, 0.9 - at % 3 / 8) for at in range(count)]
    else:
        colours = [*map(QColor, _OWN_COLOURS.get(name, _COLOURS)[:count])]
    return [*colours, QColor(NEUTRAL)]
