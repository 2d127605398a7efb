"""The audit's first screen: its answer, the few things that matter most, and what it left out."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from bovw_studio.checks.hidden_groups import HiddenGroups
from bovw_studio.checks.summary_item import LEVELS, SummaryItem
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.audit.telling import TellingCard
from bovw_studio.gui.pages.audit.tree import LEVEL_COLOURS
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, Choice, button, column, holder, label, row, scrolling
from bovw_studio.gui.widgets.pictures import Strip
from bovw_studio.gui.widgets.slot import Slot
from bovw_studio.project.contents import Contents
from bovw_studio.report.explore_sentences import SLICE
from bovw_studio.report.figures.audit_figures import item_montage
from bovw_studio.report.figures.content import Montage
from bovw_studio.report.summary import Summary

_ILLUSTRATED, _SLICES = 4, 8
_ANSWERS = {
    None: "Judge it from the images",
    "object": "A thing in the picture, such as a bird or a lesion",
    "scene": "The whole picture, such as a forest or a texture",
}


class SummaryView(QFrame):
    """Shows the verdict, and then a card with pictures for each reason."""

    opened = Signal(str)
    """It carries the subject of the item whose details the user asked for."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._tasks, self._document = studio.tasks, studio.document
        self._answer_subtypes = studio.studying.answer_subtypes
        self.score = label(role="heading", wrap=True)
        self.level, self.sentence = label(role="title"), label(wrap=True)
        self.buttons: dict[str, QPushButton] = {}
        self.subtypes: QPushButton | None = None
        self.described = Choice("What the labels describe", _ANSWERS.items())
        self.described.currentIndexChanged.connect(
            lambda: studio.annotating.describe_labels(self.described.currentData())
        )
        self._question = holder(row(label("What do the labels describe?"), self.described, STRETCH))
        self.telling = TellingCard(studio, is_brief=True)
        # Only what lies round that card is made afresh, so an answer does not scroll it away.
        self._above, self._below = Slot(), Slot()
        area = scrolling(column(self._above, self.telling, self._below, STRETCH))
        reveal = partial(area.ensureWidgetVisible, self.telling, 0, 0)
        self.telling.gallery.clicked.connect(lambda: self._tasks.soon(reveal))
        self.setLayout(
            column(self.score, self.level, self.sentence, self._question, area, grow=area)
        )

    def show_summary(self, contents: Contents, summary: Summary, detailed: Collection[str]) -> None:
        """Show the summary, with a button for each item whose subject is among the `detailed`."""
        self.level.setText(LEVELS[summary.level])
        self.level.setStyleSheet(f"color: {LEVEL_COLOURS[summary.level]}")
        self.sentence.setText(summary.sentence)
        self.score.setText(summary.score)
        self.described.choose(contents.annotations.labels_describe)
        self._question.setVisible(summary.depends_on_labels)
        self.subtypes = None
        self.buttons = {}
        illustrated = [*summary.items[:_ILLUSTRATED], *summary.slices[:_ILLUSTRATED]]
        strips = {item.subject: Strip() for item in illustrated}
        cards = [self._card(item, strips.get(item.subject), detailed) for item in summary.items]
        if summary.slices:
            cards.append(label("Where the model is weak", "heading"))
            cards += [self._card(e, strips.get(e.subject), ()) for e in summary.slices[:_SLICES]]
        above = _list("Before and after", summary.after_repair)
        below = _list("Also checked", summary.checked) + _list("Not checked", summary.not_checked)
        self._above.hold(*above, *cards)
        self._below.hold(*below)

        def illustrate(montages: list[Montage]) -> None:
            for strip, montage in zip(strips.values(), montages, strict=True):
                strip.show_pictures(montage.pictures, montage.captions)
                strip.setVisible(bool(montage.pictures))
                strip.clicked.connect(partial(self._inspect, montage.rows))

        self._tasks.start(self, lambda _: [item_montage(contents, s) for s in strips], illustrate)

    def _inspect(self, rows: Sequence[int], at: int) -> None:
        self._document.inspect(rows[at], rows, "From the summary")

    def _card(self, item: SummaryItem, strip: Strip | None, detailed: Collection[str]) -> QWidget:
        title = label(item.title, "heading", wrap=True)
        title.setStyleSheet(f"color: {LEVEL_COLOURS[item.level]}")
        heading = row(title, grow=title)
        if item.subject == HiddenGroups.tag:
            hint = "They are kinds of the category, such as breeds. The study is run again without them."
            self.subtypes = button("They are subtypes", self._answer_subtypes, hint=hint)
            heading.addWidget(self.subtypes)
        if item.subject.startswith(SLICE):
            explore = partial(self._document.go, Link("Explore", title=item.subject))
            self.buttons[item.subject] = button("Explore", explore)
            heading.addWidget(self.buttons[item.subject])
            title.setStyleSheet("")
        if item.subject in detailed:
            self.buttons[item.subject] = button("Details", partial(self.opened.emit, item.subject))
            heading.addWidget(self.buttons[item.subject])
        lines = label(item.text, wrap=True), label(f"Next: {item.advice}", "quiet", wrap=True)
        words = column(heading, *lines, STRETCH, gap=2)
        return holder(row(strip, words, grow=words) if strip else words, "card", 8)


def _list(title: str, lines: Sequence[str]) -> list[QWidget]:
    if not lines:
        return []
    text = label("\n".join(f"• {line}" for line in lines), wrap=True)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return [holder(column(label(title, "heading"), text), "card", 8)]
