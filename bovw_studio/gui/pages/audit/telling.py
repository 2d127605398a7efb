"""The words that give each category away, as questions that one key answers."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QPushButton

from bovw_studio.explain.telling import TITLE, TellingWords, in_context
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, Choice, button, column, label, row
from bovw_studio.gui.widgets.gallery import Gallery, Tile
from bovw_studio.study.study import Study
from bovw_studio.wording import listed

_CROP = QSize(106, 106)
_IN_SUMMARY, _ROWS_IN_SUMMARY = 12, 2
_HINT = "Select one to see more of it, and say whether it should count."


class TellingCard(QFrame):
    """Shows a crop for each set of like words, and more crops of the one that is selected."""

    def __init__(self, studio: Studio, *, is_brief: bool) -> None:
        """A brief card has only the first few, and a height that suits a scrolling list."""
        super().__init__()
        self._document, self._is_brief = studio.document, is_brief
        self._study: Study | None = None
        self.gallery = Gallery(studio, TITLE, _CROP, lines=2)
        self.examples = Gallery(studio, "Examples", _CROP)
        self.category, self.sentence = Choice("Category"), label(wrap=True)
        self.subject = self._answer_button(
            "Belongs to the subject",
            "S",
            studio.annotating.keep_in_subject,
            "Takes these words off the list. Learned words then count as the subject.",
        )
        self.no_matter = self._answer_button(
            "Should not matter",
            "N",
            studio.annotating.test_words,
            "Makes them a finding, and tests whether the model relies on it.",
        )
        answers = row(self.sentence, self.subject, self.no_matter, grow=self.sentence)
        heading = row(label(TITLE, "heading"), STRETCH, self.category)
        parts = heading, self.gallery, answers, self.examples
        self.setLayout(column(*parts, grow=self.gallery, margin=8, gap=4))
        self.setProperty("role", "card")
        self.category.setVisible(not is_brief)
        self._found: Sequence[TellingWords] = ()
        self._shown: Sequence[TellingWords] = ()
        self.gallery.setSelectionMode(Gallery.SelectionMode.SingleSelection)
        self.examples.setWrapping(False)
        self.examples.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.examples.fit_rows(1)
        if is_brief:
            self.gallery.fit_rows(_ROWS_IN_SUMMARY)
        self.gallery.current_changed.connect(self._show_chosen)
        self.examples.opened.connect(self._inspect)
        self.category.currentIndexChanged.connect(self._fill)

    def show_words(self, study: Study, found: Sequence[TellingWords] | None) -> None:
        """Show the open questions, which are None until they have been worked out."""
        if found and found == self._found and self._study and study.dataset is self._study.dataset:
            return
        at, self._study, self._found = self.gallery.current, study, found or ()
        names = sorted({each.category for each in self._found}, key=study.categories.index)
        options = [("", "All categories"), *zip(names, names, strict=True)]
        self.category.offer(options, self.category.currentData())
        self._fill()
        if found is None:
            self.gallery.clear("Comparing the categories' words…")
        elif at is not None and self._shown:  # After an answer, the next question takes its place.
            self.gallery.select(min(at, len(self._shown) - 1))

    def _answer_button(
        self, text: str, key: str, answer: Callable[[Sequence[int]], None], hint: str
    ) -> QPushButton:
        widget = button(f"{text}  ({key})", partial(self._answer, answer), hint=hint)
        # A key that is held down must not answer for words that nobody has seen.
        QShortcut(QKeySequence(key), widget, autoRepeat=False).activated.connect(widget.click)
        return widget

    def _fill(self) -> None:
        study, wanted = self._study, self.category.currentData()
        assert study
        if self._is_brief:
            shown = list(self._found[:_IN_SUMMARY])
        else:
            shown = [each for each in self._found if wanted in ("", each.category)]
        order = {name: at for at, name in enumerate(dict.fromkeys(e.category for e in shown))}
        shown = self._shown = sorted(shown, key=lambda each: order[each.category])
        self.gallery.show_tiles(
            len(shown),
            lambda at: _tile(shown[at]),
            lambda at: in_context(study, shown[at].words, shown[at].rows[0]),
            "No words are left to ask about.",
        )
        self._show_chosen()

    @property
    def _chosen(self) -> TellingWords | None:
        return None if self.gallery.current is None else self._shown[self.gallery.current]

    def _show_chosen(self) -> None:
        study, chosen = self._study, self._chosen
        for each in (self.subject, self.no_matter):
            each.setEnabled(bool(chosen))
        self.examples.setVisible(bool(chosen))
        if not (study and chosen):
            self.sentence.setText(_HINT if self._shown else "")
            return
        numbers = listed([str(word) for word in chosen.words], 3)
        self.sentence.setText(f"Word{'s' if chosen.words[1:] else ''} {numbers}: {chosen.figure}.")
        entries = [study.dataset.entries[at] for at in chosen.rows]
        self.examples.show_tiles(
            len(entries),
            lambda at: Tile(entries[at].path.rpartition("/")[2], entries[at].path),
            lambda at: in_context(study, chosen.words, chosen.rows[at]),
        )

    def _answer(self, answer: Callable[[Sequence[int]], None]) -> None:
        assert self._chosen
        self.gallery.setFocus()
        answer(self._chosen.words)

    def _inspect(self, at: int) -> None:
        assert self._chosen
        self._document.inspect(self._chosen.rows[at], self._chosen.rows, TITLE)


def _tile(words: TellingWords) -> Tile:
    return Tile(f"{words.category}\n{words.brief_figure}", f"Found {words.figure}.")
