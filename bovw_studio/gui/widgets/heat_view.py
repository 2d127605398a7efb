"""The three panels of a heat-map, with linked zoom and a legend."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from bovw_studio.arrays import Image
from bovw_studio.errors import CancelledError
from bovw_studio.explain.heatmaps import Explainer, HeatMap, Method
from bovw_studio.explain.painting import DEFAULT_OPACITY, LEGENDS, colour_ramp
from bovw_studio.explain.words import words_at
from bovw_studio.features.word_map import WordMap
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import column, holder, label, row, stack
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.pictures import to_qimage
from bovw_studio.gui.widgets.plot_area import PlotArea
from bovw_studio.predictors.occlusion import STEPS
from bovw_studio.report.figures.content import Panels
from bovw_studio.wording import listed
from bovw_studio.work.progress import Progress

_HINT = "Scroll to zoom. Click a spot for its word."


class HeatView(Card):
    """A card that shows an image beside its heat-maps, and names the word under the pointer."""

    word_picked = Signal(int)

    def __init__(self, studio: Studio, *tools: QWidget) -> None:
        self.canvas, self.message = PlotArea(), label(role="quiet", wrap=True, centred=True)
        self._titles = [label(role="quiet", centred=True) for _ in range(3)]
        self._legends = {method: _legend(method) for method in reversed(LEGENDS)}
        self.pointer = label(role="quiet")
        for text in (*self._titles, self.pointer):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.pointer.setAlignment(Qt.AlignmentFlag.AlignRight)
        legend = row(*self._legends.values(), self.pointer, grow=self.pointer)
        legend.setSpacing(24)
        panels = column(row(*self._titles), self.canvas, legend, grow=self.canvas)
        self._stack = stack(self.message, holder(panels))
        super().__init__(studio, self._stack, *tools)

        self.heat_maps: Sequence[HeatMap] = ()
        self._opacity = DEFAULT_OPACITY
        self._images = [pg.ImageItem(levels=(0, 255)) for _ in range(3)]
        self.views = [
            self.canvas.addViewBox(lockAspect=True, invertY=True, enableMenu=False)
            for _ in range(3)
        ]
        for view, image in zip(self.views, self._images, strict=True):
            view.addItem(image)
            view.sigRangeChangedManually.connect(self._follow_zoom)
        self.views[-1].sigResized.connect(self._fit)
        self.canvas.scene().sigMouseMoved.connect(self._hover)
        self.canvas.scene().sigMouseClicked.connect(self._click)

    def show_message(self, text: str) -> None:
        self.heat_maps = ()
        self.set_content(None)
        self.message.setText(text)
        self._stack.setCurrentIndex(0)

    def show_heat(self, *heat_maps: HeatMap) -> None:
        """Show one heat-map in three panels, or the image beside two heat-maps."""
        before = self.heat_maps[0].image if self.heat_maps else None
        self.heat_maps, first = heat_maps, heat_maps[0]
        self._paint()
        if before is None or before.shape != first.image.shape or (before != first.image).any():
            self._fit()
        for method, legend in self._legends.items():
            legend.setVisible(any(each.method == method for each in heat_maps))
        self.pointer.setText(self._resting_hint())
        self._stack.setCurrentIndex(1)

    def sharpen(
        self, explainers: Sequence[Explainer], source: Image | int, progress: Progress
    ) -> list[HeatMap]:
        """Compute an image's heat-maps in a task, showing a slow model's coarse ones meanwhile."""

        def show(coarse: list[HeatMap]) -> None:
            with suppress(CancelledError):  # Another image has been chosen since.
                progress.check()
                self.show_heat(*coarse)

        steps = [each.explain_in_steps(source) for each in explainers]
        heat_maps = [next(each) for each in steps]
        slow = [at for at, each in enumerate(explainers) if each.is_slow]
        progress.begin("Sharpening the heat-map", len(slow) * STEPS)
        for at in slow:
            for sharper in chain([heat_maps[at]], steps[at]):
                heat_maps[at] = sharper
                progress.advance()
                self.tasks.post(partial(show, heat_maps.copy()))
        return heat_maps

    def set_opacity(self, opacity: float) -> None:
        self._opacity = opacity
        if self.heat_maps:
            self._paint()

    def _paint(self) -> None:
        first, *others = self.heat_maps
        panels = Panels(first, self._opacity, others)
        for at, (title, picture) in enumerate(panels.pictures):
            self._titles[at].setText(title)
            self._images[at].setImage(picture, autoLevels=False, border=pg.mkPen("#8886"))
        self.set_content(panels)

    def _fit(self) -> None:
        if self.heat_maps:
            rows, columns = self.heat_maps[0].heat.shape
            for view in self.views:
                view.setRange(xRange=(0, columns), yRange=(0, rows), padding=0.005)

    def _follow_zoom(self) -> None:
        leader = self.sender()
        for view in self.views:
            if view is not leader and leader in self.views:
                view.setRange(self.views[self.views.index(leader)].viewRect(), padding=0)

    def _resting_hint(self) -> str:
        if not any(each.heat.any() for each in self.heat_maps):
            return "Nothing in this image moves the score."
        return _HINT if isinstance(self.heat_maps[0].view, WordMap) else ""

    def _words_at(self, position: QPointF) -> list[int]:
        word_map = self.heat_maps[0].view if self.heat_maps else None
        for view, image in zip(self.views, self._images, strict=True):
            place = view.mapSceneToView(position)
            in_sight = view.sceneBoundingRect().contains(position)
            if in_sight and image.boundingRect().contains(place) and isinstance(word_map, WordMap):
                return words_at(word_map, place.y(), place.x())
        return []

    def _hover(self, position: QPointF) -> None:
        if words := self._words_at(position):
            first, *others = map(str, words)
            also = f" (also {listed(others)})" if others else ""
            self.pointer.setText(f"Word {first}{also}")
        elif self.heat_maps:
            self.pointer.setText(self._resting_hint())

    def _click(self, event: Any) -> None:
        words = self._words_at(event.scenePos())
        if words and event.button() == Qt.MouseButton.LeftButton:
            self.word_picked.emit(words[0])


def _legend(method: Method) -> QWidget:
    (low, high), ramp = LEGENDS[method], QLabel()
    ramp.setPixmap(QPixmap.fromImage(to_qimage(colour_ramp(method)[None]).scaled(70, 10)))
    return holder(row(label(low, "quiet"), ramp, label(high, "quiet")))
