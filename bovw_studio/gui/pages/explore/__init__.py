"""A map, a gallery and filters, which all show one selection of the images."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QLineEdit

from bovw_studio.arrays import Floats, Ints
from bovw_studio.datasets.checking import added_path
from bovw_studio.explain.on_subject import least_on_subject_first
from bovw_studio.explore.collection import NEW, Collection
from bovw_studio.explore.drift import Drift, measure_drift
from bovw_studio.explore.search import fits_to_text
from bovw_studio.gui import dialogs
from bovw_studio.gui.batch import Source
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.explore import tiles
from bovw_studio.gui.pages.explore.actions import SelectionActions
from bovw_studio.gui.pages.explore.filter_bar import FilterBar
from bovw_studio.gui.pages.explore.map_card import MapCard
from bovw_studio.gui.pages.page import Page
from bovw_studio.gui.preparing import overview
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import Choice, button, check_box, column, holder, label, row, split
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.reliance.slices import Slice
from bovw_studio.report.explore_sentences import (
    SLICE,
    drift_sentence,
    selection_sentence,
    slice_item,
    slice_title,
)
from bovw_studio.report.figures.content import shortened
from bovw_studio.work.progress import Progress

ALL, MISTAKES, OTHER = "all", "mistakes", "other"
"""Sets of images, beside the new ones and each slice. The last is a lasso's, a search's or a link's."""

_BEST = 60
"""A search ranks every image, and shows so many of those that pass the filters."""
_FIRST_ORDERS = {MISTAKES: "Surest mistakes first", NEW: "Best to label next"}
_DRIFT = "drift"
_OFF_SUBJECT = "Least heat on the subject first"
"""This order takes a heat-map of every image, so it is worked out only when it is chosen."""
_OUT_OF_FOLD = "Training images count too, each named by a model that never saw it."


class ExplorePage(Page):
    """The selection is a set of images, narrowed by the filters and put in an order."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.collection: Collection | None = None
        self.rows = np.arange(0)
        """The selection, in the gallery's order."""
        self._wanted, self._other, self._other_title = ALL, self.rows, ""
        self._is_ranked, self._drift, self._added = False, "", dict[str, str]()
        self._awaits_batch, self._off_subject = False, dict[tuple[str, str], Ints]()
        self._known: tuple[object, ...] = ()

        self.set_choice, self.order = Choice("Which images"), Choice("Order")
        self.filters = FilterBar()
        self.search = QLineEdit(placeholderText="Search in words", clearButtonEnabled=True)
        self.search.setAccessibleName("Search in words")
        self.search.setFixedWidth(170)
        self.open_button = button(
            "New images…",
            self._choose_folder,
            symbol="image-plus-outline",
            hint="Puts a folder of new images on the map. You can also drop it here.",
        )
        self.clear_button = button(
            "Clear", studio.batch.clear, hint="Takes the new images off the map."
        )
        self.map = MapCard(studio)
        self.map.view.hint_of = lambda at: self._tile_of(at).hint
        self.about, self.note = label(role="heading", wrap=True), label(role="quiet", wrap=True)
        self.heat = check_box("Heat-maps", "What speaks for the model's answer, in red.")
        self.gallery = Gallery(studio, "The selection", QSize(164, 124))
        self.gallery.opens_on_click = self.gallery.opens_in_explore = False
        self.buttons = SelectionActions(studio, self._find_like)

        top = row(
            self.set_choice,
            self.filters,
            self.search,
            self.open_button,
            self.clear_button,
            grow=self.filters,
        )
        heading = row(self.about, self.order, self.heat, grow=self.about)
        right = holder(column(heading, self.note, self.gallery, grow=self.gallery, gap=4))
        parts = split((self.map, 455), (right, 725))
        self.set_body(column(top, parts, self.buttons, grow=parts), focus=self.gallery)

        self.set_choice.activated.connect(lambda: self._choose(self.set_choice.currentData()))
        self.order.currentIndexChanged.connect(self._select)
        self.filters.changed.connect(self._select)
        self.search.returnPressed.connect(self._ask_search)
        self.heat.toggled.connect(lambda: self.gallery.reload(self._pictures()))
        self.map.measured.connect(self._collect)
        self.map.value_chosen.connect(self.filters.choose)
        self.map.view.lassoed.connect(partial(self._show_other, "In the lasso"))
        self.map.view.clicked.connect(self._pick)
        self.gallery.selectionModel().selectionChanged.connect(self._follow_picks)
        self.gallery.opened.connect(self._open)
        self.buttons.described.connect(self._say)
        studio.batch.finished.connect(self._follow_batch)
        studio.batch.restarted.connect(self._follow_batch)

    def show_study(self) -> None:
        self.collection, self.rows, self._wanted = None, np.arange(0), ALL
        self.tasks.cancel(self, self.search, self.buttons, _OFF_SUBJECT)
        self.filters.clear()
        self.gallery.clear()
        self.buttons.setEnabled(False)
        self.map.show_study(self.study)

    def show_models(self) -> None:
        self.studio.batch.follow(self.study, self.model)
        if self.has_new_subject:
            self._known, self._off_subject = (), {}
            self._wanted = ALL if self._wanted.startswith(SLICE) else self._wanted

    def refresh(self) -> None:
        self._added.clear()
        self._added |= {entry.path: entry.category for entry in self.document.edits.added}
        self.buttons.enable_retrain()
        self.clear_button.setVisible(bool(self.studio.batch.given))
        if (known := (self.document.annotations.selections,)) != self._known:
            self._known = known
            self._collect()
        self._offer_sets()

    def follow(self, link: Link) -> None:
        if link.rows:
            self.filters.clear()
            self._show_other(link.title, np.array(link.rows))
        elif link.title:
            self._choose(link.title)

    def add(self, sources: Sequence[Source]) -> None:
        self._wanted, self._awaits_batch = NEW, True
        self.filters.clear()
        self.studio.batch.add(sources)

    @property
    def _slices(self) -> dict[str, Slice]:
        verdicts = self.document.audit and self.document.audit.verdicts.get(self.model)
        found = verdicts.slices or () if verdicts else ()
        return {f"{SLICE}{number}": each for number, each in enumerate(found, 1)}

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "New images"):
            self.add([folder])

    def _follow_batch(self) -> None:
        self._known, self._drift = (), ""
        self.catch_up()

    def _collect(self) -> None:
        """Make the table of all the images afresh, and measure the drift of the new ones."""
        study, model, novelty = self.study, self.model, self.map.novelty
        selections, batch = self.document.annotations.selections, self.studio.batch
        predictions = [] if self.tasks.is_busy(batch) else list(batch.predictions)

        def collect(_: Progress) -> Collection:
            readable = (each for each in predictions if not each.fault)
            new = [e for e in readable if added_path(Path(e.path)) not in study.dataset.positions]
            return Collection.of(study, model, novelty, new, selections)

        self.tasks.start(self, collect, self._take)

    def _take(self, collection: Collection) -> None:
        before, self.collection = self.collection, collection
        gains_new = bool(collection.batch) and (self._awaits_batch or not (before and before.batch))
        self._awaits_batch &= not collection.batch
        self.buttons.setEnabled(True)
        self.heat.setEnabled(tiles.can_paint(collection))
        self.filters.offer(collection.facets)
        self.map.show_collection(collection)
        order = self.order.currentData()
        if not before or (gains_new and self._wanted == NEW):
            order = _FIRST_ORDERS.get(self._wanted)
        has_heat = collection.has_subjects and self.heat.isEnabled()
        orders = [*collection.orders, *([_OFF_SUBJECT] if has_heat else [])]
        self.order.offer([(None, "As listed"), *((name, name) for name in orders)], order)
        self._offer_sets()
        self._select()
        if self.studio.batch.predictions and not (
            self._drift or self.tasks.is_busy(self.studio.batch)
        ):
            name = self.studio.batch.classifier
            measure = partial(measure_drift, collection.study, name, collection.batch)
            self.tasks.start(_DRIFT, measure, self._take_drift)

    def _take_drift(self, drift: Drift) -> None:
        found = self.studio.batch.predictions
        unreadable = sum(bool(each.fault) for each in found)
        others = {
            "cannot be read": unreadable,
            "are in the study already": len(found) - unreadable - drift.images,
        }
        lines = (f" Of the files, {count:,} {what}." for what, count in others.items() if count)
        self._drift = drift_sentence(drift) + "".join(lines)
        if self._wanted == NEW:
            self._say(self._drift)

    def _offer_sets(self) -> None:
        if not (collection := self.collection):
            return
        sets = {ALL: "All images", MISTAKES: f"Mistakes ({collection.is_mistake.sum():,})"}
        sets |= {key: shortened(f"Weak: {slice_title(e)}", 48) for key, e in self._slices.items()}
        if collection.batch or self._wanted == NEW:
            sets[NEW] = f"New images ({len(collection.batch):,})"
        if self._wanted == OTHER:
            sets[OTHER] = shortened(self._other_title, 48)
        self._wanted = self._wanted if self._wanted in sets else ALL
        self.set_choice.offer(sets.items(), self._wanted)

    def _choose(self, wanted: str) -> None:
        self._wanted = wanted
        self.filters.clear()
        self._show_set()

    def _show_other(self, title: str, rows: Ints, *, is_ranked: bool = False) -> None:
        self._wanted, self._other, self._other_title, self._is_ranked = (
            OTHER,
            rows,
            title,
            is_ranked,
        )
        self._show_set()

    def _show_set(self) -> None:
        self.order.choose(_FIRST_ORDERS.get(self._wanted))
        self._offer_sets()
        self._select()

    def _set(self, collection: Collection) -> Ints:
        new = np.arange(collection.first_new, len(collection))
        if found := self._slices.get(self._wanted):
            return found.rows
        if self._wanted == OTHER:
            return self._other[self._other < len(collection)]
        if self._wanted == MISTAKES:
            return np.flatnonzero(collection.is_mistake)
        return new if self._wanted == NEW else np.append(overview(self.study.dataset).order, new)

    def _select(self) -> None:
        if not (collection := self.collection):
            return
        rows = collection.select(self._set(collection), self.filters.filters)
        rows = rows[:_BEST] if self._wanted == OTHER and self._is_ranked else rows
        rows = self._sorted(collection, rows)
        is_same, self.rows = np.array_equal(rows, self.rows), rows
        self.map.view.highlight(collection.mask(rows))
        self.gallery.tile = lambda at: tiles.tile_of(collection, self._added, int(rows[at]))
        if is_same and len(rows):  # The picks and the place in the list are kept.
            self.gallery.reload(self._pictures())
        else:
            empty = (
                "The new images are being labelled."
                if self.tasks.is_busy(self.studio.batch)
                else ""
            )
            self.gallery.show_tiles(
                len(rows), self.gallery.tile, self._pictures(), empty or "There are none."
            )
        self._follow_picks()
        if found := self._slices.get(self._wanted):
            item = slice_item(0, found)
            self._say(f"{item.title} in the rest of its category. {item.advice}")
        elif self._wanted == ALL and self.model in self.study.trained:
            self._say(_OUT_OF_FOLD)
        else:
            self._say(self._drift if self._wanted == NEW else "")

    def _sorted(self, collection: Collection, rows: Ints) -> Ints:
        if self.order.currentData() != _OFF_SUBJECT:
            self.tasks.cancel(_OFF_SUBJECT)
            return collection.sorted(rows, self.order.currentData())
        key = collection.study.key, collection.model

        def take(found: Ints) -> None:
            self._off_subject = {key: found}
            self._select()

        if key not in self._off_subject:
            job = partial(least_on_subject_first, collection.study, collection.model)
            self.studio.studying.work(_OFF_SUBJECT, "Measuring the heat", job, take)
            return rows
        first = self._off_subject[key][collection.mask(rows)[self._off_subject[key]]]
        return np.append(first, rows[~collection.mask(first)[rows]])

    def _follow_picks(self) -> None:
        if collection := self.collection:
            picked = self._picked
            self.map.view.ring(picked)
            self.buttons.act_on(collection, rows := picked if len(picked) else self.rows)
            sentence = selection_sentence(*collection.tallies(rows))
            self.about.setText(f"You picked {sentence}" if len(picked) else sentence)

    @property
    def _picked(self) -> Ints:
        at = self.gallery.selected
        return self.rows[at[at < len(self.rows)]]

    def _pictures(self) -> tiles.Load:
        assert self.collection
        with_heat = self.heat.isChecked() and self.heat.isEnabled()
        return tiles.pictures_of(self.collection, self.rows, with_heat=with_heat)

    def _tile_of(self, row: int) -> Tile:
        assert self.collection
        return tiles.tile_of(self.collection, self._added, row)

    def _say(self, text: str) -> None:
        self.note.setText(text)
        self.note.setVisible(bool(text))

    def _pick(self, row: int) -> None:
        if row not in self.rows:
            self._choose(ALL)
        self.gallery.select(int(np.flatnonzero(self.rows == row)[0]))

    def _open(self, at: int) -> None:
        assert self.collection
        row, first_new = int(self.rows[at]), self.collection.first_new
        if row < first_new:
            among = self.rows[self.rows < first_new].tolist()
            self.document.inspect(row, among, self.set_choice.currentText())
        else:
            new = self.collection.batch[row - first_new]
            self.document.go(Link("Classify", row=self.studio.batch.predictions.index(new)))

    def _find_like(self) -> None:
        if not (self.collection and self.map.space):
            self.studio.studying.say("The images are still being compared. Try again in a moment.")
            return
        rows = self._picked if len(self._picked) else self.rows
        name = self.collection.entry(int(rows[0])).path.rpartition("/")[2]
        self.filters.clear()
        title = f"Like {name}" if len(rows) == 1 else f"Like {len(rows):,} images"
        self._show_other(title, self.collection.like(rows, self.map.space), is_ranked=True)

    def _ask_search(self) -> None:
        if text := self.search.text().strip():
            self.studio.studying.get_text_network(partial(self._search, text))
        else:
            self._choose(ALL)

    def _search(self, text: str) -> None:
        def show(fits: Floats) -> None:
            self._show_other(f"Best for “{text}”", np.argsort(-fits, kind="stable"), is_ranked=True)

        if collection := self.collection:
            new = [*map(collection.entry, range(collection.first_new, len(collection)))]
            job = partial(fits_to_text, self.study.dataset, new, text)
            self.studio.studying.work(self.search, "Searching", job, show)
