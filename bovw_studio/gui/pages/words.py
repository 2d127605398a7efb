"""What each visual word looks like, and which matter to a category. For pixels, the templates."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize

from bovw_studio.arrays import Bytes, Doubles, Image
from bovw_studio.errors import ImageError
from bovw_studio.explain.heatmaps import Explainer
from bovw_studio.explain.painting import outlined
from bovw_studio.explain.words import where_it_falls, word_frequencies, word_mosaics
from bovw_studio.features.learned_vocabulary import LearnedVocabulary
from bovw_studio.features.networks.weights import DINOV2
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.page import NO_WEIGHTS, NextStep, Page
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import column, holder, label, row, split, stack
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.category_list import CategoryList
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.gui.widgets.pictures import Picture
from bovw_studio.gui.widgets.table_view import TableView
from bovw_studio.report.figures.content import shortened
from bovw_studio.report.figures.montages import template_montages, words_montage
from bovw_studio.study.study import Study
from bovw_studio.table import Table
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work

_TEMPLATE_KINDS = 3


class WordsPage(Page):
    """Ranks the visual words by their importance to the chosen model."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.order: list[int] = []
        self._row = 0
        self._mosaics: Bytes | None = None
        self._frequencies: Doubles = np.empty((0, 0))
        self._commonest: list[int] = []
        self._link = Link("Words")
        self.categories = CategoryList()
        self.gallery = Gallery(studio, "Words", QSize(95, 95))
        self.card = Card(studio, self.gallery)
        self.name, self.where = label(role="heading"), label(role="quiet", wrap=True)
        self.example, self.common = Picture(), TableView(studio)
        example = holder(column(self.name, self.example, self.where), "card", 10)
        side = split((example, 320), (self.common, 280), vertical=True)
        galleries = [Gallery(studio, "Templates", QSize(104, 104)) for _ in range(_TEMPLATE_KINDS)]
        self.templates = [(Card(studio, gallery), gallery) for gallery in galleries]
        words = split((self.categories, 165), (self.card, 675), (side, 340))
        self._stack = stack(words, holder(column(*(card for card, _ in self.templates))))
        self.set_body(row(self._stack), focus=self.gallery)
        self.categories.chosen.connect(self._rank_afresh)
        self.gallery.current_changed.connect(self._show_word)
        self.example.clicked.connect(lambda: self.document.inspect(self._row))
        self.common.activated.connect(self._open_category)

    def next_step(self) -> NextStep | None:
        study = self.document.study
        if study and study.settings.has_words and self.document.missing_because:
            return NextStep("Words are shown as patches of training images. Locate the dataset.")
        if study and isinstance(study.features, LearnedVocabulary) and not DINOV2.is_here:
            return NextStep(NO_WEIGHTS)
        return super().next_step()

    def show_study(self) -> None:
        study = self.study
        self.tasks.cancel(self, self.card, self.example)
        self._stack.setCurrentIndex(not study.settings.has_words)
        self._mosaics, self._link = None, Link("Words")
        if not study.settings.has_words:
            return
        self.categories.offer(study.categories, study.design.modelled)
        self.gallery.clear("Collecting patches…")
        self.card.set_content(None)
        self.example.show_image(None)

    def show_models(self) -> None:
        if not self.study.settings.has_words:
            self._show_templates()
        elif self.has_new_subject:
            self._rank()

    def refresh(self) -> None:
        study = self.study
        if not study.settings.has_words or self._mosaics is not None or self.tasks.is_busy(self):
            return

        def collect(progress: Progress) -> tuple[Bytes, Doubles]:
            return word_mosaics(study, Work(progress)), word_frequencies(study)

        self.tasks.start(self, collect, self._keep)

    def follow(self, link: Link) -> None:
        if link.category is not None:
            self._link = link
            self.categories.choose(link.category)
            self._rank()

    def _show_templates(self) -> None:
        montages = list(template_montages(self.study).values())
        for at, (card, gallery) in enumerate(self.templates):
            card.setVisible(at < len(montages))
            if at < len(montages):
                card.set_content(montages[at])
                gallery.show_pictures(montages[at].pictures, montages[at].captions)

    def _keep(self, collected: tuple[Bytes, Doubles]) -> None:
        self._mosaics, self._frequencies = collected
        self._rank()

    def _rank_afresh(self) -> None:
        self._link = Link("Words")
        self._rank()

    def _rank(self) -> None:
        if self._mosaics is not None:
            study = self.study
            # Only the study's own models know its words, so one stands in for an added model.
            name = self.model if self.model in study.trained else study.choose_classifier(None)
            explainer = Explainer(study, name, self.categories.current)
            rank = partial(self._show_ranking, explainer, self._mosaics)
            self.tasks.start(self.card, lambda _: explainer.word_importances(), rank)

    def _show_ranking(self, explainer: Explainer, mosaics: Bytes, shares: Doubles) -> None:
        order = self.order = np.argsort(-shares, kind="stable").tolist()
        model = self.study.classifier(explainer.classifier).name
        category = shortened(self.study.categories[explainer.category])
        title = f"{model}: words by {explainer.method} for {category}"
        caption = "Each tile is one word: 16 of its patches in the training images."
        self.card.set_content(words_montage(title, mosaics, shares), caption)

        def tile(at: int) -> Tile:
            word, share = order[at], f"{shares[order[at]]:.1%}"
            return Tile(f"{word} · {share}", f"Word {word} has {share} of the {explainer.method}")

        self.gallery.show_tiles(len(order), tile, lambda at: mosaics[order[at]])
        self.gallery.select(0 if self._link.word is None else order.index(self._link.word))

    def _show_word(self, at: int) -> None:
        study, word, category = self.study, self.order[at], self.categories.current
        self.name.setText(f"Where word {word} falls")
        shares = self._frequencies[:, word]
        self._commonest = np.argsort(-shares, kind="stable").tolist()
        rows = [(study.categories[each], 100 * float(shares[each])) for each in self._commonest]
        table = Table("Where it is common", ["Category", "Share, %"], rows)
        self.common.show_table(table, fill=True)
        own = np.flatnonzero((study.dataset.labels == category) & study.design.split.train)
        richest = int(own[study.examples[own, word].argmax()])
        row = self._row = richest if self._link.row is None else self._link.row
        self.where.setText(study.dataset.entries[row].path)
        self.tasks.start(self.example, lambda _: _marked(study, row, word), self.example.show_image)

    def _open_category(self, at: int) -> None:
        self.document.go(Link("Inspect", self._commonest[at]))


def _marked(study: Study, row: int, word: int) -> Image | None:
    try:
        image = study.read(row)
    except ImageError:
        return None
    return outlined(image, where_it_falls(study, image, [word]))
