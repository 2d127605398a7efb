"""The findings, the most harmful first, each with its pictures, its proof and its repair."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from bovw_studio.audit.audit import Audit, Case
from bovw_studio.audit.detectors import DETECTORS
from bovw_studio.audit.repair import DUPLICATES, SUSPECTS, Repair
from bovw_studio.audit.sentences import VERDICTS, missing_checks
from bovw_studio.figures import tables
from bovw_studio.gui.commands.base import AUDIT, STUDY
from bovw_studio.gui.document import Link
from bovw_studio.gui.pages.audit_detail import VERDICT_COLOURS, AuditDetail
from bovw_studio.gui.pages.page import NextStep, Page, classifier_options
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.widgets.basic import (
    STRETCH,
    Choice,
    button,
    column,
    enable,
    holder,
    label,
    row,
    split,
    tip,
)
from bovw_studio.gui.widgets.card import Card
from bovw_studio.wording import counted

_MEANS = "means"
_OPEN_ROWS = 14
"""Groups start unfolded only while all fit on the first screen."""


class AuditPage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._audit: Audit | None = None
        self.items: dict[Case | str, QTreeWidgetItem] = {}
        self.summary = label(wrap=True)
        self.classifier = Choice("Classifier", hint="The classifier that the verdicts are about")
        self.tree = QTreeWidget()
        self.tree.setFrameShape(QTreeWidget.Shape.NoFrame)
        self.tree.setHeaderLabels(["Tick what to repair", "Images", "Verdict"])
        self.tree.setAccessibleName("Findings")
        self.tree.setIndentation(14)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.card, self.detail = Card(studio, self.tree), AuditDetail(studio)
        self.retrain = button(
            "Retrain without them",
            lambda: studio.studying.retrain(self.repair()),
            symbol="wrench-outline",
            role="primary",
            hint="Adds a study on repaired images, and sets it beside this one.",
        )
        self.write_copy = button(
            "Write a cleaned copy…",
            lambda: studio.exporting.save_repair(self.repair()),
            hint="A new folder of repaired images, with a list of changes. The originals stay as they are.",
        )
        self.write_tests = button(
            "Write test images…",
            lambda: studio.exporting.save_repair(self.repair(), test_images=True),
            hint="The images with the artifact hidden and planted, to put your own model to the same test.",
        )
        self.ticked = label(role="quiet")
        self.lacking = label(wrap=True)
        self.update_button = button(
            "Bring up to date",
            lambda: studio.studying.audit(self.classifier.currentData(), update=True),
        )
        self.notice = holder(row(self.lacking, self.update_button, grow=self.lacking), "notice", 6)
        parts = split((self.card, 410), (self.detail, 770))
        top = row(self.summary, label("Verdicts for"), self.classifier, grow=self.summary)
        actions = row(self.retrain, self.write_copy, self.write_tests, self.ticked, STRETCH)
        self.set_body(column(self.notice, top, parts, actions, grow=parts), focus=self.tree)
        self.tree.currentItemChanged.connect(self._show_item)
        self.tree.itemChanged.connect(self._enable_actions)
        self.tasks.changed.connect(self._enable_actions)
        self.tasks.changed.connect(self._name_classifier)
        self.classifier.activated.connect(
            lambda: studio.studying.audit(self.classifier.currentData())
        )

    def next_step(self) -> NextStep | None:
        if not self.document.study or self.document.audit:
            return super().next_step()
        if self.tasks.is_busy(AUDIT):
            return NextStep("The audit is running. Its findings will show here.")
        text = "The audit looks for frames, watermarks, duplicates and other things that let a model cheat."
        return NextStep(text, "Audit this study")

    def take_next_step(self) -> None:
        if self.document.study:
            self.studio.studying.audit()
        else:
            super().take_next_step()

    def repair(self) -> Repair:
        """What is ticked."""
        ticked = [
            key for key, item in self.items.items() if item.checkState(0) == Qt.CheckState.Checked
        ]
        findings = tuple(key.finding.id for key in ticked if isinstance(key, Case))
        return Repair(findings, DUPLICATES in ticked, SUSPECTS in ticked)

    def show_study(self) -> None:
        self._audit = None

    def refresh(self) -> None:
        audit = self.document.audit
        if audit is None or audit is self._audit:
            return
        self._audit = audit
        self.classifier.offer(classifier_options(self.study), audit.classifier)
        relied = sum(case.proof.verdict == "relied_on" for case in audit.cases)
        self.summary.setText(
            f"{counted(len(audit.cases), 'trait goes', 'traits go')} with a category, and the model "
            f"relies on {relied or 'none'}."
            if audit.cases
            else "None of the traits that were checked goes with a category."
            if audit.missing_checks
            else "No frame, mark or other trait goes with a category."
        )
        self.lacking.setText(missing_checks(audit))
        self.notice.setVisible(bool(audit.missing_checks))
        self.card.set_content(tables.findings_table(self.study, audit))
        with QSignalBlocker(self.tree):
            self._fill_tree(audit)
        self.tree.setCurrentItem(next(iter(self.items.values())))
        self._enable_actions()

    def follow(self, link: Link) -> None:
        name = None if link.category is None else self.study.categories[link.category]
        cases = [
            key for key in self.items if isinstance(key, Case) and key.finding.category == name
        ]
        if cases:
            self.tree.setCurrentItem(self.items[max(cases, key=lambda case: case.harm)])

    def _fill_tree(self, audit: Audit) -> None:
        self.tree.clear()
        self.items, groups = {}, audit.by_kind()
        room = _OPEN_ROWS
        for kind, cases in groups.items():
            relied = sum(case.proof.verdict == "relied_on" for case in cases)
            group = self._add(
                self.tree,
                f"{DETECTORS[kind].title} ({len(cases)})",
                "",
                f"{relied or 'none'} relied on",
            )
            group.setFlags(group.flags() | Qt.ItemFlag.ItemIsAutoTristate)
            for case in cases:
                finding, verdict = case.finding, case.proof.verdict
                item = self._add(
                    group, finding.category, f"{finding.prevalence:.0%}", VERDICTS[verdict]
                )
                item.setForeground(2, QColor(VERDICT_COLOURS[verdict]))
                item.setToolTip(0, tip(f"{finding.category} images {finding.trait}"))
                if verdict == "relied_on" and finding.marks:
                    item.setCheckState(0, Qt.CheckState.Checked)
                self.items[case] = item
            group.setExpanded(len(cases) <= room or room == _OPEN_ROWS)
            room -= len(cases)
        copies = sum(len(each.rows) for each in audit.copies)
        strong = sum(each.is_strong for each in audit.suspects)
        leaked = f"{audit.leak.images:,} leaked" * bool(audit.leak.images)
        self.items[DUPLICATES] = self._add(
            self.tree, "Duplicates", f"{copies:,}", leaked, copies > 0
        )
        self.items[SUSPECTS] = self._add(self.tree, "Label suspects", f"{strong:,}", "", strong > 0)
        self.items[_MEANS] = self._add(self.tree, "Mean images", "", "", False)

    def _add(
        self,
        parent: QTreeWidget | QTreeWidgetItem,
        name: str,
        share: str,
        verdict: str,
        tick: bool = True,
    ) -> QTreeWidgetItem:
        item = QTreeWidgetItem(parent, [name, share, verdict])
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if tick:
            item.setCheckState(0, Qt.CheckState.Unchecked)
        if parent is self.tree:
            font = self.tree.font()
            font.setBold(True)
            item.setFont(0, font)
        return item

    def _show_item(self, item: QTreeWidgetItem | None) -> None:
        if item is None or self._audit is None:
            return
        shown = item.child(0) or item
        subject = next(key for key, each in self.items.items() if each is shown)
        if isinstance(subject, Case):
            self.detail.show_case(self.study, self._audit, subject)
        else:
            show = {DUPLICATES: self.detail.show_copies, SUSPECTS: self.detail.show_suspects}
            show.get(subject, self.detail.show_means)(self.study, self._audit)

    def _name_classifier(self) -> None:
        """After a cancelled audit, the verdicts are still those of the earlier classifier."""
        if self._audit and not self.tasks.is_busy(AUDIT):
            self.classifier.choose(self._audit.classifier)

    def _enable_actions(self) -> None:
        repair = self.repair()
        count = len(repair.findings) + repair.duplicates + repair.suspects
        self.ticked.setText(f"{count} ticked" if count else "Tick what to repair.")
        enable(self.retrain, bool(repair) and not self.tasks.is_busy(STUDY), otherwise=self.tree)
        self.write_copy.setEnabled(bool(repair))
        chosen = repair.chosen(self._audit) if self._audit else []
        self.write_tests.setEnabled(any(finding.marks for finding in chosen))
        enable(self.update_button, not self.tasks.is_busy(AUDIT), otherwise=self.tree)
