"""The audit's summary, and behind it each check and finding with its evidence and its repair."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from bovw_studio import operations
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.backdrops import BACKDROP
from bovw_studio.checks.results import CheckedDataset
from bovw_studio.explain.telling import TellingWords, telling_words, unanswered
from bovw_studio.gui import ui
from bovw_studio.gui.commands.base import AUDIT, STUDY
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.audit.baseline import BaselineView
from bovw_studio.gui.pages.audit.detail import AuditDetail
from bovw_studio.gui.pages.audit.preview import PreviewDialog
from bovw_studio.gui.pages.audit.summary import SummaryView
from bovw_studio.gui.pages.audit.telling import TellingCard
from bovw_studio.gui.pages.audit.tree import (
    CUT_OUT,
    MEANS,
    SUMMARY,
    TELLING,
    UNSEEN_MARK,
    AuditTree,
)
from bovw_studio.gui.pages.page import AuditedPage, NextStep, split_option
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, Notice, button, column, enable, holder, label, row, split
from bovw_studio.gui.widgets.card import Card
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.plan import SUSPECTS, Repair, needs_new_split
from bovw_studio.repair.preview import Preview
from bovw_studio.report.figures import tables
from bovw_studio.report.summary import summarise, what_it_lacks


class AuditPage(AuditedPage):
    """Shows whichever subject is selected in the tree, and repairs those that are ticked."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._audit: Audit | None = None
        self._checked: CheckedDataset | None = None
        self._known = Annotations()
        self._state: object = None
        self._ticks: dict[str, bool] = {}
        self._ticks_by_study: dict[str, dict[str, bool]] = {}
        self._telling_words: list[TellingWords] | None = None
        self.tree = AuditTree()
        self.card = Card(studio, self.tree)
        self.summary, self.detail = SummaryView(studio), AuditDetail(studio)
        self.baseline, self.telling = BaselineView(studio), TellingCard(studio, is_brief=False)
        self._views = ui.stack(self.summary, self.detail, self.baseline, self.telling)
        self.split = split_option()
        self.retrain = button(
            "Retrain without them…",
            lambda: self._after_preview("Retrain", studio.studying.retrain),
            symbol="wrench-outline",
            role="primary",
            hint="Adds a study on repaired images, and sets it beside this one.",
        )
        self.write_copy = button(
            "Write a cleaned copy…",
            lambda: self._after_preview("Choose a folder…", self._save_copy),
            hint="A new folder of repaired images, with a list of changes. The originals stay as they are.",
        )
        self.write_tests = button(
            "Write test images…",
            lambda: studio.exporting.save_test_images(self.tree.repair()),
            hint="The images with the artifact hidden and planted, to put your own model to the same test.",
        )
        self.ticked = label(role="quiet")
        self.update_button = button("Bring up to date", partial(studio.studying.audit, update=True))
        self.notice = Notice(self.update_button)
        parts = split((self.card, 425), (self._views, 755))
        repairs = self.retrain, self.write_copy, self.split, self.write_tests, self.ticked
        self._actions = holder(row(*repairs, STRETCH))
        self.set_body(column(self.notice, parts, self._actions, grow=parts), focus=self.tree)

        self.tree.currentItemChanged.connect(self._show_subject)
        self.tree.itemChanged.connect(self._note_tick)
        self.split.toggled.connect(self._enable_actions)
        self.summary.opened.connect(self._select)
        self.tasks.changed.connect(self._enable_actions)

    def next_step(self) -> NextStep | None:
        return None if self.document.contents.checked else super().next_step()

    def show_study(self) -> None:
        self._checked, self._ticks = None, self._ticks_by_study.setdefault(self.study.key, {})
        self._telling_words = None
        self.tasks.cancel(TELLING)
        self.tasks.soon(self._find_telling_words, last=True)  # The verdict is drawn first.

    def refresh(self) -> None:
        record, contents = self.document.record, self.document.contents
        self._enable_actions()
        known = contents.annotations
        state = self.document.audit, contents.checked, contents.decisions
        if self._checked and state == self._state and known is self._known:
            return
        is_new, checked = not self._checked, contents.checked_dataset
        assert checked
        subject = SUMMARY if is_new else self.tree.current
        for each in known.expected.keys() - self._known.expected.keys():
            self._ticks.pop(each, None)
        audit = self._audit = contents.reviewed(record).audit if record else None
        self._checked, self._known, self._state = checked, known, state
        if audit and is_new:
            self.split.setChecked(needs_new_split(self.study, audit))
        self.notice.say(" ".join(what_it_lacks(self.document.given, audit.checks) if audit else ()))
        self._actions.setVisible(bool(audit))
        table = tables.findings_table(self.study, audit, known.expected) if audit else None
        self.card.set_content(table)
        self.card.title.setText("Findings")
        summary = summarise(contents)
        has_words = bool(record and record.study.settings.has_words)
        # Before any task, since one that starts has the tree read.
        self.tree.fill(checked, audit, summary, known, self._ticks, has_words=has_words)
        self.summary.telling.setVisible(has_words)
        self._show_telling_words(self._telling_words)
        self.summary.show_summary(contents, summary, self.tree.subjects)
        self._select(subject if subject in self.tree.subjects else SUMMARY)
        self._enable_actions()

    def follow(self, link: Link) -> None:
        """Go to a category's most harmful finding, one of the name in the title, or the summary."""
        name = None if link.category is None else self.study.categories[link.category]
        findings = (case.finding for case in self._audit.cases) if self._audit else ()
        wanted = [f.id for f in findings if f.category == name or (f.name and f.name == link.title)]
        subjects = (*wanted, UNSEEN_MARK + link.title, SUMMARY)
        self._select(next(each for each in subjects if each in self.tree.subjects))

    def _find_telling_words(self) -> None:
        if (study := self._study) and study.settings.has_words:
            job = partial(telling_words, study.design, study.encoded)
            self.studio.studying.work(TELLING, None, job, self._show_telling_words)

    def _show_telling_words(self, found: list[TellingWords] | None) -> None:
        self._telling_words = found
        if (study := self._study) and study.settings.has_words:
            left = found and unanswered(found, self._known, study.encoded.words_key)
            for card in (self.summary.telling, self.telling):
                card.show_words(study, left)

    def _select(self, subject: str) -> None:
        self.tree.setCurrentItem(self.tree.subjects[subject])

    def _show_subject(self) -> None:
        subject, audit, checked = self.tree.current, self._audit, self._checked
        if subject is None or checked is None:
            return
        if remedy := self.tree.weights.get(subject):
            subject = remedy.repair.weights[0]
        elif subject == CUT_OUT:
            subject = BACKDROP.kind
        results = {each.tag: each for each in checked.checks.results}
        shown: QWidget = self.detail
        if subject == SUMMARY:
            shown = self.summary
        elif subject == TELLING:
            shown = self.telling
        elif subject in results:
            self.detail.show_check(checked.data, results[subject])
        elif audit and subject in checked.checks.baselines:
            self.baseline.show_baseline(self.study, audit, subject, self._known)
            shown = self.baseline
        elif audit:
            self._show_of_model(subject, audit)
        self._views.setCurrentWidget(shown)

    def _show_of_model(self, subject: str, audit: Audit) -> None:
        cases = {case.finding.id: case for case in audit.cases}
        if subject in cases:
            self.detail.show_case(self.study, audit, cases[subject], self._known)
        elif subject == SUSPECTS:
            self.detail.show_suspects(self.study, audit)
        elif subject == MEANS:
            self.detail.show_means(self.study, audit)
        else:
            self.detail.show_unseen_mark(self.study, audit, subject.removeprefix(UNSEEN_MARK))

    def _save_copy(self, repair: Repair) -> None:
        self.studio.exporting.save_copy(repair, split=self.split.isChecked())

    def _after_preview(self, action: str, go_on: Callable[[Repair], None]) -> None:
        record, repair = self.document.record, self.tree.repair()
        assert record

        def proceed() -> None:
            if self.document.audit is record.audit:
                go_on(repair)
            else:
                self.studio.studying.say("The audit has changed meanwhile. Look, and try again.")

        def ask(preview: Preview) -> None:
            if not (preview.rows or preview.warnings or preview.trial):
                proceed()
                return
            dialog = PreviewDialog(self, record.study, preview, action)
            dialog.accepted.connect(lambda: self.tasks.soon(proceed))
            dialog.open()

        contents, new_split = self.document.contents, self.split.isChecked()
        job = partial(operations.preview_repair, contents, repair, new_split)
        self.studio.studying.work(self, "Trying the repair", job, ask)

    def _note_tick(self, item: QTreeWidgetItem) -> None:
        for subject, each in self.tree.subjects.items():
            if each is item:
                self._ticks[subject] = item.checkState(0) == Qt.CheckState.Checked
        self._enable_actions()

    def _enable_actions(self) -> None:
        repair = self.tree.repair() if self._audit else Repair()
        count = len(repair.findings) + len(repair.weights) + repair.duplicates + repair.suspects
        self.ticked.setText(f"{count} ticked" if count else "Tick what to repair.")
        enable(self.retrain, bool(repair) and not self.tasks.is_busy(STUDY), otherwise=self.tree)
        self.write_copy.setEnabled(bool(repair or self.document.edits or self.split.isChecked()))
        chosen = repair.chosen(self._audit) if self._audit else []
        self.write_tests.setEnabled(any(finding.marks for finding in chosen))
        enable(self.update_button, not self.tasks.is_busy(AUDIT), otherwise=self.tree)
