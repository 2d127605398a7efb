"""What is known about one image, shown beside its heat-map."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from bovw_studio.explain.deletion import DeletionCurve
from bovw_studio.explain.heatmaps import Explainer, HeatMap
from bovw_studio.gui.document import Link
from bovw_studio.gui.studio import Studio
from bovw_studio.gui.ui import STRETCH, FactList, button, column, label, scrolling, tip
from bovw_studio.gui.widgets.chart_view import ChartView
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.review import settled_rows
from bovw_studio.report.figures.charts import deletion_chart
from bovw_studio.report.sentences import VERDICTS
from bovw_studio.study.study import Study


class Diagnostics(QWidget):
    """Lists an image's facts and its category's findings, above its deletion curve."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._document, self._tasks = studio.document, studio.tasks
        self._category = 0
        self.name, self.facts = label(role="heading", wrap=True), FactList()
        self.findings = label(wrap=True)
        self.to_audit = button("See the evidence", self._open_audit, symbol="shield-search")
        self.curve = ChartView(studio)
        self.curve.setFixedHeight(225)
        about = scrolling(column(self.name, self.findings, self.to_audit, self.facts, STRETCH))
        self.setLayout(column(about, self.curve, grow=about))

    def describe(self, row: int | None, category: int, classifier: str) -> None:
        study, audit, self._category = self._document.study, self._document.audit, category
        assert study
        facts, name = [], study.categories[category]
        self.name.setText("" if row is None else study.dataset.entries[row].path.rpartition("/")[2])
        if row is not None:
            entry = study.dataset.entries[row]
            score = study.results[classifier].scores[row, category]
            facts = [("Label", entry.category), ("Side", study.design.side_of(row) or "unused")]
            if not np.isnan(score):
                facts.append(("Score", score_text(score)))
            used = study.attributes.used
            facts += [(each.name, each.values[each.codes[row]]) for each in used]
            if audit:
                for result in audit.checks.results:
                    facts += result.describe(study.design, row)
                suspect = next((each for each in audit.suspects if each.row == row), None)
                if suspect and row not in settled_rows(study, self._document.edits):
                    facts.append(("Looks like", suspect.suggested))
        self.facts.show_facts(facts)
        lines = _findings(study, audit, name) if audit else []
        self.to_audit.setVisible(bool(lines))
        nothing = "No finding in this category." if audit else "Not audited yet."
        self.findings.setText("\n".join(lines) or nothing)

    def check(self, explainer: Explainer | None, heat_map: HeatMap | None) -> None:
        """Draw the deletion curve of the evidence in an image, or none."""
        self._tasks.cancel(self)
        if explainer and heat_map and (view := heat_map.view):
            curve = partial(explainer.deletion_curve, view, heat_map.evidence)
            self._tasks.start(self, lambda _: curve(), partial(self._draw, explainer))
        else:
            self.curve.show_chart(None)
            why = "It needs one image, and not a mean." if heat_map else "It follows the heat-map."
            self.curve.set_content(None, f"No deletion check yet. {why}")

    def _draw(self, explainer: Explainer, curve: DeletionCurve) -> None:
        chart = deletion_chart(explainer.study.classifier(explainer.classifier), curve)
        self.curve.show_chart(chart)
        self.curve.caption.hide()
        self.curve.setToolTip(tip(chart.caption))

    def _open_audit(self) -> None:
        self._document.go(Link("Audit", self._category))


def score_text(score: float) -> str:
    """Format a score with three decimals, or with none if it is large."""
    return f"{score:.3f}" if abs(score) < 10 else f"{score:,.0f}"


def _findings(study: Study, audit: Audit, category: str) -> list[str]:
    """Describe a category's findings, naming the audited model, which need not be on show."""
    model = study.classifier(audit.classifier).name
    return [
        f"{case.finding.prevalence:.0%} of this category {case.finding.trait}. "
        f"{model}: {VERDICTS[case.evidence.verdict].lower()}."
        for case in audit.cases
        if case.finding.category == category
    ]
