"""The audit's first screen: its answer, the few things that matter most, and what it left out."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLayout, QPushButton, QScrollArea, QSizePolicy, QWidget

from bovw_studio.checks.summary_item import LEVELS, SummaryItem
from bovw_studio.gui.pages.audit.colours import LEVEL_COLOURS
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.widgets.basic import STRETCH, button, column, holder, label, row, scrolling
from bovw_studio.gui.widgets.pictures import Strip
from bovw_studio.project.contents import Contents
from bovw_studio.report.figures.audit_figures import item_montage
from bovw_studio.report.figures.content import Montage
from bovw_studio.report.summary import Summary

_ILLUSTRATED = 4


class SummaryView(QFrame):
    opened = Signal(str)
    """The subject of a item."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._tasks, self._document = studio.tasks, studio.document
        self.score = label(role="heading", wrap=True)
        self.level, self.sentence = label(role="title"), label(wrap=True)
        self.buttons: dict[str, QPushButton] = {}
        self._area: QScrollArea = scrolling(column())
        self.setLayout(column(self.level, self.sentence, self.score, self._area, grow=self._area))

    def show_summary(self, contents: Contents, summary: Summary, detailed: Collection[str]) -> None:
        """`detailed` holds the subjects that have a page of their own to open."""
        self.level.setText(LEVELS[summary.level])
        self.level.setStyleSheet(f"color: {LEVEL_COLOURS[summary.level]}")
        self.sentence.setText(summary.sentence)
        self.score.setText(summary.score)
        self.buttons, strips = {}, [Strip() for _ in summary.items[:_ILLUSTRATED]]
        cards = [
            self._card(item, strips[at] if at < len(strips) else None, detailed)
            for at, item in enumerate(summary.items)
        ]
        above = _list("What the repair left", summary.after_repair)
        below = _list("Also checked", summary.checked) + _list("Not checked", summary.not_checked)
        self._area.setWidget(holder(column(*above, *cards, *below, STRETCH)))
        subjects = [item.subject for item in summary.items[:_ILLUSTRATED]]

        def illustrate(montages: list[Montage]) -> None:
            for strip, montage in zip(strips, montages, strict=True):
                strip.show_pictures(montage.pictures, montage.captions)
                strip.clicked.connect(
                    lambda at, rows=montage.rows: self._document.inspect(
                        rows[at], rows, "From the summary"
                    )
                )

        self._tasks.start(self, lambda _: [item_montage(contents, s) for s in subjects], illustrate)

    def _card(self, item: SummaryItem, strip: Strip | None, detailed: Collection[str]) -> QWidget:
        title = label(item.title, "heading")
        title.setStyleSheet(f"color: {LEVEL_COLOURS[item.level]}")
        title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        heading = row(title, grow=title)
        if item.subject in detailed:
            self.buttons[item.subject] = button("Details", partial(self.opened.emit, item.subject))
            heading.addWidget(self.buttons[item.subject])
        lines = label(item.text, wrap=True), label(f"Next: {item.advice}", "quiet", wrap=True)
        words = column(heading, *lines, STRETCH)
        words.setSpacing(2)
        layout: QLayout = row(strip, words, grow=words) if strip else words
        return holder(layout, "card", 8)


def _list(title: str, lines: Sequence[str]) -> list[QWidget]:
    if not lines:
        return []
    text = label("\n".join(f"• {line}" for line in lines), wrap=True)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return [holder(column(label(title, "heading"), text), "card", 8)]
