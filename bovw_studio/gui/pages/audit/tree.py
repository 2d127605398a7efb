"""Everything that an audit has to show, as a tree in which to tick what to repair."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.backdrops import BACKDROP
from bovw_studio.checks.marks.user_marks import MARK
from bovw_studio.checks.results import CheckedDataset
from bovw_studio.checks.summary_item import LEVELS, Level
from bovw_studio.explain.telling import TITLE
from bovw_studio.gui.theme import BAD, GOOD, UNSURE
from bovw_studio.gui.ui import tip
from bovw_studio.reliance.ablation_result import Verdict
from bovw_studio.reliance.audit import Audit, Case
from bovw_studio.repair.plan import DUPLICATES, SUSPECTS, Repair
from bovw_studio.repair.remedies import Remedy, remedies
from bovw_studio.report.figures.content import NEUTRAL
from bovw_studio.report.sentences import VERDICTS, cause_name
from bovw_studio.report.summary import Summary

SUMMARY, MEANS, CUT_OUT, UNSEEN_MARK = "summary", "means", "cut out", "unseen mark:"
TELLING = "telling words"
_OPEN_ROWS = 8
"""Groups start unfolded only while all fit on the first screen."""
_CUTTING_OUT = "Repairs backdrops by painting all but the subject grey, in every category."
_EXPECTED = "Expected"
_GRAVEST: tuple[Verdict, ...] = ("relied_on", "undecided", "not_relied_on")
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


# Finding nothing is grey, since it is no all-clear.
VERDICT_COLOURS: dict[Verdict, str] = {"relied_on": BAD, "not_relied_on": GOOD, "undecided": UNSURE}
LEVEL_COLOURS: dict[Level, str] = {
    "shortcuts": BAD,
    "inconclusive": UNSURE,
    "caution": UNSURE,
    "none_found": NEUTRAL,
}


class AuditTree(QTreeWidget):
    """Gives each subject of the audit a row, and turns the ticked rows into a `Repair`."""

    def __init__(self) -> None:
        super().__init__()
        self.subjects: dict[str, QTreeWidgetItem] = {}
        """By the id of a finding or a baseline, or by one of the fixed names."""
        self._findings: list[str] = []
        self._backdrops: list[str] = []
        self.weights: dict[str, Remedy] = {}
        """The remedies that have a row of their own, by its subject."""
        self.setFrameShape(QTreeWidget.Shape.NoFrame)
        self.setColumnCount(3)
        self.setAccessibleName("Findings")
        self.setIndentation(14)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    @property
    def current(self) -> str | None:
        """The subject of the selected row. A group stands for its first member."""
        item = self.currentItem()
        shown = item and (item.child(0) or item)
        return next((key for key, each in self.subjects.items() if each is shown), None)

    def repair(self) -> Repair:
        ticked = {key for key, item in self.subjects.items() if item.checkState(0) == _TICKED}
        ticked.update(self._backdrops if CUT_OUT in ticked else ())
        findings = tuple(each for each in self._findings if each in ticked)
        weights = (
            cue for key in ticked & self.weights.keys() for cue in self.weights[key].repair.weights
        )
        return Repair(findings, DUPLICATES in ticked, SUSPECTS in ticked, tuple(sorted(weights)))

    def fill(
        self,
        checked: CheckedDataset,
        audit: Audit | None,
        summary: Summary,
        known: Annotations,
        ticks: Mapping[str, bool],
        *,
        has_words: bool,
    ) -> None:
        """List the audit's subjects, with the `ticks` that the user has set in earlier audits."""
        with QSignalBlocker(self):
            self.clear()
            self.subjects, self.weights = {}, {}
            self._findings = [case.finding.id for case in audit.cases] if audit else []
            self.setHeaderLabels(["Tick what to repair" if audit else "Check", "Images", "Verdict"])
            colour = LEVEL_COLOURS[summary.level]
            self.subjects[SUMMARY] = self._add(self, "Summary", "", LEVELS[summary.level], colour)
            if has_words:
                self.subjects[TELLING] = self._add(self, TITLE)
            if audit:
                self._add_findings(audit, summary, known)
            self._add_checks(checked)
            if audit:
                self._add_others(audit)
            for subject in ticks.keys() & self.subjects.keys():
                self.subjects[subject].setCheckState(0, _TICKED if ticks[subject] else _UNTICKED)

    def _add_findings(self, audit: Audit, summary: Summary, known: Annotations) -> None:
        self._add_baselines(audit, summary, known.expected)
        room, tried = _OPEN_ROWS, remedies(audit, known)
        usual = {name for each in tried if each.is_default for name in each.repair.findings}
        for cause, cases in audit.by_cause().items():
            group = self._add_cause(cause, cases, known.expected, usual)
            group.setExpanded(len(cases) <= room or room == _OPEN_ROWS)
            room -= len(cases)
        self._add_remedies(audit, tried)
        tested = {each.name for each in audit.checks.findings if each.kind == MARK.kind}
        for name in (each for each in audit.checks.mark_matches if each not in tested):
            self.subjects[UNSEEN_MARK + name] = self._add(self, f"Mark “{name}”", "0")

    def _add_remedies(self, audit: Audit, tried: list[Remedy]) -> None:
        """Add the repairs that belong to no one finding: weights, and cutting out the subjects."""
        self.weights = {each.id: each for each in tried if each.repair.weights and each.trial}
        for subject, remedy in self.weights.items():
            self._add_remedy(subject, f"Weights against {cause_name(audit, remedy)}", remedy)
        self._backdrops = [each.id for each in audit.checks.findings if each.kind == BACKDROP.kind]
        if self._backdrops:
            cutting = next((each for each in tried if each.id == BACKDROP.kind), None)
            self._add_remedy(CUT_OUT, "Cut out the subjects", cutting).setToolTip(
                0, tip(_CUTTING_OUT)
            )

    def _add_remedy(self, subject: str, title: str, remedy: Remedy | None) -> QTreeWidgetItem:
        advice = ("Recommended", GOOD) if remedy and remedy.is_recommended else ("", None)
        item = self.subjects[subject] = self._add(self, title, "", *advice)
        item.setCheckState(0, _TICKED if remedy and remedy.is_default else _UNTICKED)
        return item

    def _add_baselines(self, audit: Audit, summary: Summary, expected: Mapping[str, str]) -> None:
        if not audit.checks.baselines:
            return
        levels = {item.subject: item.level for item in summary.items}
        group = self._add(self, "Blind baselines")
        for name, baseline in audit.checks.baselines.items():
            right = f"{baseline.held_out.mean_class_accuracy:.0%} right"
            verdict = "Above chance" if baseline.is_above_chance else "Near chance"
            if baseline.is_doubtful:
                verdict = VERDICTS["undecided"]
            if levels.get(name) == "shortcuts":
                verdict = VERDICTS["relied_on"]
            colour = LEVEL_COLOURS[levels[name]] if name in levels else None
            verdict = _EXPECTED if name in expected else verdict
            self.subjects[name] = self._add(group, f"The {name} alone", right, verdict, colour)
        group.setExpanded(True)

    def _add_cause(
        self, cause: str, cases: list[Case], expected: Mapping[str, str], usual: set[str]
    ) -> QTreeWidgetItem:
        verdicts = [case.evidence.verdict for case in cases if case.finding.id not in expected]
        counts = (f"{verdicts.count(v)} {VERDICTS[v].lower()}" for v in _GRAVEST if v in verdicts)
        group = self._add(self, f"{cause} ({len(cases)})", "", next(counts, _EXPECTED))
        # Backdrops are repaired in all categories or in none, and have a row of their own for that.
        can_tick = cases[0].finding.kind != BACKDROP.kind
        if can_tick:
            group.setFlags(group.flags() | Qt.ItemFlag.ItemIsAutoTristate)
            group.setCheckState(0, _UNTICKED)
        for case in cases:
            finding, verdict = case.finding, case.evidence.verdict
            text, colour = VERDICTS[verdict], VERDICT_COLOURS[verdict]
            judged = (_EXPECTED, None) if finding.id in expected else (text, colour)
            item = self._add(group, finding.category, f"{finding.prevalence:.0%}", *judged)
            item.setToolTip(0, tip(f"{finding.category} images {finding.trait}"))
            if can_tick:
                item.setCheckState(0, _TICKED if finding.id in usual else _UNTICKED)
            self.subjects[finding.id] = item
        return group

    def _add_checks(self, checked: CheckedDataset) -> None:
        """Add a row for each check that has something to show."""
        for result in checked.checks.results:
            if (table := result.table(checked.data)) and table.rows:
                count = len({each.row for each in result.images(checked.data)})
                count = max(count, len(table.rows))
                self.subjects[result.tag] = self._add(self, result.title, f"{count:,}")

    def _add_others(self, audit: Audit) -> None:
        if copies := self.subjects.get(DUPLICATES):
            copies.setText(2, f"{audit.leak.images:,} leaked" if audit.leak.images else "")
            copies.setCheckState(0, _UNTICKED)
        strong = sum(each.is_strong for each in audit.suspects)
        count = f"{len(audit.suspects):,}"
        self.subjects[SUSPECTS] = self._add(self, "Label suspects", count, f"{strong:,} strong")
        if strong:
            self.subjects[SUSPECTS].setCheckState(0, _UNTICKED)
        self.subjects[MEANS] = self._add(self, "Mean images")

    def _add(
        self,
        parent: QTreeWidget | QTreeWidgetItem,
        name: str,
        share: str = "",
        verdict: str = "",
        colour: str | None = None,
    ) -> QTreeWidgetItem:
        item = QTreeWidgetItem(parent, [name, share, verdict])
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if colour:
            item.setForeground(2, QColor(colour))
        item.setFirstColumnSpanned(not (share or verdict))
        item.setToolTip(0, tip(name))
        if parent is self:
            font = self.font()
            font.setBold(True)
            item.setFont(0, font)
        return item
