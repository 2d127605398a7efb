"""The audit's summary, and behind it each baseline and finding with its proof and its repair."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTreeWidgetItem

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.artifacts.survey import USER_MARK
from bovw_studio.checks.kinds import BACKDROP, MARK
from bovw_studio.gui import jobs
from bovw_studio.gui.commands.base import AUDIT, STUDY
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.audit.baseline import BaselineView
from bovw_studio.gui.pages.audit.detail import AuditDetail
from bovw_studio.gui.pages.audit.preview import PreviewDialog
from bovw_studio.gui.pages.audit.summary import SummaryView
from bovw_studio.gui.pages.audit.tree import CUT_OUT, MEANS, SUMMARY, AuditTree
from bovw_studio.gui.pages.audited_model import AuditedModel
from bovw_studio.gui.pages.page import AuditedPage, classifier_options
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.widgets.basic import (
    STRETCH,
    button,
    column,
    enable,
    holder,
    label,
    row,
    split,
)
from bovw_studio.gui.widgets.card import Card
from bovw_studio.gui.widgets.split_option import split_option
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.plan import DUPLICATES, SUSPECTS, Repair, needs_new_split
from bovw_studio.repair.preview import Preview
from bovw_studio.report.figures import tables
from bovw_studio.report.summary import what_it_lacks
from bovw_studio.report.summary_items import NEAR_COPIES, SHIFTS


class AuditPage(AuditedPage):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._audit: Audit | None = None
        self._known = Annotations()
        self._state: object = None
        self._ticks: dict[str, bool] = {}
        self._ticks_by_study: dict[str, dict[str, bool]] = {}
        self.classifier = AuditedModel(studio, "The classifier that the verdicts are about")
        self.tree = AuditTree()
        self.card = Card(studio, self.tree)
        self.summary, self.detail = SummaryView(studio), AuditDetail(studio)
        self.baseline, self._views = BaselineView(studio), QStackedWidget()
        for view in (self.summary, self.detail, self.baseline):
            self._views.addWidget(view)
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
        self.ticked, self.lacking = label(role="quiet"), label(wrap=True)
        self.update_button = button("Bring up to date", partial(studio.studying.audit, update=True))
        self.notice = holder(row(self.lacking, self.update_button, grow=self.lacking), "notice", 6)
        parts = split((self.card, 425), (self._views, 755))
        repairs = self.retrain, self.write_copy, self.split, self.write_tests, self.ticked
        actions = row(*repairs, STRETCH, label("Verdicts for"), self.classifier)
        self.set_body(column(self.notice, parts, actions, grow=parts), focus=self.tree)

        self.tree.currentItemChanged.connect(self._show_subject)
        self.tree.itemChanged.connect(self._note_tick)
        self.split.toggled.connect(self._enable_actions)
        self.summary.opened.connect(self._select)
        self.tasks.changed.connect(self._enable_actions)

    def show_study(self) -> None:
        self._audit, self._ticks = None, self._ticks_by_study.setdefault(self.study.key, {})

    def refresh(self) -> None:
        record, contents = self.document.record, self.document.contents
        self._enable_actions()
        known, state = contents.annotations, (self.document.audit, contents.decisions)
        if not record or (self._audit and state == self._state and known is self._known):
            return
        if not (audit := contents.reviewed(record).audit):
            return
        if not self._audit:
            self.split.setChecked(needs_new_split(self.study, audit))
        subject = self.tree.current if self._audit else SUMMARY
        for each in known.expected.keys() - self._known.expected.keys():
            self._ticks.pop(each, None)
        self._audit, self._known, self._state = audit, known, state
        self.classifier.offer(classifier_options(self.study), audit.classifier)
        self.lacking.setText(" ".join(what_it_lacks(self.study, audit, known)))
        self.notice.setVisible(bool(self.lacking.text()))
        self.card.set_content(tables.findings_table(self.study, audit, known.expected))
        summary = contents.summary_of(record)
        self.tree.fill(audit, summary, known.expected, self._ticks)  # Before any task starts.
        self.summary.show_summary(self.study, audit, summary, self.tree.subjects)
        self._select(subject if subject in self.tree.subjects else SUMMARY)
        self._enable_actions()

    def follow(self, link: Link) -> None:
        """To a category's most harmful finding, or to the mark that the title names."""
        assert self._audit
        name = None if link.category is None else self.study.categories[link.category]
        for case in self._audit.cases:
            finding = case.finding
            if finding.category == name or (finding.kind, finding.name) == (MARK.kind, link.title):
                self._select(finding.id)
                return
        if USER_MARK + link.title in self.tree.subjects:
            self._select(USER_MARK + link.title)

    def _select(self, subject: str) -> None:
        self.tree.setCurrentItem(self.tree.subjects[subject])

    def _show_subject(self) -> None:
        subject, audit, expected = self.tree.current, self._audit, self._known.expected
        if subject is None or audit is None:
            return
        cases, study, detail = (
            {case.finding.id: case for case in audit.cases},
            self.study,
            self.detail,
        )
        if subject == CUT_OUT:
            subject = next(key for key, case in cases.items() if case.finding.kind == BACKDROP.kind)
        others = {
            DUPLICATES: detail.show_copies,
            NEAR_COPIES: detail.show_near_copies,
            SUSPECTS: detail.show_suspects,
            SHIFTS: detail.show_shifts,
            MEANS: detail.show_means,
        }
        if subject in audit.baselines:
            self.baseline.show_baseline(study, audit, subject, expected)
        elif subject in cases:
            detail.show_case(study, audit, cases[subject], expected)
        elif subject in others:
            others[subject](study, audit)
        elif subject != SUMMARY:
            detail.show_unseen_mark(study, audit, subject.removeprefix(USER_MARK))
        shown = self.baseline if subject in audit.baselines else detail
        self._views.setCurrentWidget(self.summary if subject == SUMMARY else shown)

    def _save_copy(self, repair: Repair) -> None:
        self.studio.exporting.save_copy(repair, split=self.split.isChecked())

    def _after_preview(self, action: str, go_on: Callable[[Repair], None]) -> None:
        record, repair = self.document.record, self.tree.repair()
        assert record

        def proceed() -> None:
            if self.document.audit is record.audit:
                go_on(repair)
            else:
                self.studio.studying.say(
                    "The audit has changed meanwhile. Look at it, and try again."
                )

        def ask(preview: Preview) -> None:
            if not (preview.rows or preview.warnings):
                proceed()
                return
            dialog = PreviewDialog(self, record.study, preview, action)
            dialog.accepted.connect(lambda: self.tasks.soon(proceed))
            dialog.open()

        changes_more = bool(self.document.edits) or self.split.isChecked()
        job = partial(jobs.preview, record, repair, changes_more)
        self.studio.studying.work(self, "Trying the repair", job, ask)

    def _note_tick(self, item: QTreeWidgetItem) -> None:
        for subject, each in self.tree.subjects.items():
            if each is item:
                self._ticks[subject] = item.checkState(0) == Qt.CheckState.Checked
        self._enable_actions()

    def _enable_actions(self) -> None:
        repair = self.tree.repair() if self._audit else Repair()
        count = len(repair.findings) + repair.duplicates + repair.suspects
        self.ticked.setText(f"{count} ticked" if count else "Tick what to repair.")
        enable(self.retrain, bool(repair) and not self.tasks.is_busy(STUDY), otherwise=self.tree)
        self.write_copy.setEnabled(bool(repair or self.document.edits or self.split.isChecked()))
        chosen = repair.chosen(self._audit) if self._audit else []
        self.write_tests.setEnabled(any(finding.marks for finding in chosen))
        enable(self.update_button, not self.tasks.is_busy(AUDIT), otherwise=self.tree)
