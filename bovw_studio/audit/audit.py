"""The whole audit of a study: findings with their proofs, copies, and suspect labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw_studio.arrays import require, within
from bovw_studio.audit.detectors import DETECTORS
from bovw_studio.audit.findings import Finding, find_findings
from bovw_studio.audit.interventions import HideRegion
from bovw_studio.audit.leaks import Copies, Leak, find_copies
from bovw_studio.audit.proofs import Proof
from bovw_studio.audit.survey import Survey, survey_images
from bovw_studio.audit.suspects import Suspect, find_suspects
from bovw_studio.audit.verdicts import Verdicts, judge_model
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

_VERDICT_ORDER = {"relied_on": 2, "undecided": 1, "not_relied_on": 0}


@dataclass(frozen=True, eq=False)
class Case:
    finding: Finding
    proof: Proof

    @property
    def harm(self) -> tuple[int, float]:
        """A sort key: the verdict, then the lead that is lost over the whole category."""
        lost = self.proof.excess_loss.value if self.proof.excess_loss else 0.0
        return _VERDICT_ORDER[self.proof.verdict], lost * self.finding.prevalence


@dataclass(frozen=True, eq=False)
class Audit:
    """The facts about a study's dataset, found once, and the verdicts of any number of models."""

    survey: Survey
    findings: tuple[Finding, ...]
    copies: tuple[Copies, ...]
    suspects: tuple[Suspect, ...]
    verdicts: dict[str, Verdicts]
    """By the id of each model that has been put to the test."""
    classifier: str
    """The model on show: the one that `cases` and `leak` are about."""

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """The findings with their proofs, the most harmful first."""
        proofs = self.verdicts[self.classifier].proofs
        cases = (Case(finding, proofs[finding.id]) for finding in self.findings)
        return tuple(sorted(cases, key=lambda case: case.harm, reverse=True))

    @property
    def leak(self) -> Leak:
        return self.verdicts[self.classifier].leak

    @property
    def missing_checks(self) -> list[str]:
        """The kinds of finding that did not exist yet when the audit was made."""
        return [kind for kind in DETECTORS if kind not in self.survey.kinds]

    def by_kind(self) -> dict[str, list[Case]]:
        """The cases grouped by their cause, the most harmful cause first."""
        groups: dict[str, list[Case]] = {}
        for case in self.cases:
            groups.setdefault(case.finding.kind, []).append(case)
        return groups

    def relied_on(self) -> set[str]:
        """The categories whose model relies on something that it should not."""
        return {case.finding.category for case in self.cases if case.proof.verdict == "relied_on"}

    def check(self, study: Study) -> None:
        """Refuse an audit that is not of this study."""
        count, ids = len(study.dataset.entries), {finding.id for finding in self.findings}
        rows = [row for found in self.copies for row in found.rows]
        rows += [suspect.row for suspect in self.suspects]
        require(self.survey.count == count and within(np.array(rows), count), "audit")
        require(len(self.survey.mean_images) == len(study.categories), "mean images")
        require(all(len(found.rows) > 1 for found in self.copies), "copies")
        require(self.classifier in self.verdicts, "verdicts")
        require(len(ids) == len(self.findings), "findings")
        for name, verdicts in self.verdicts.items():
            require(name in study.results and verdicts.proofs.keys() == ids, "verdicts")
        for finding in self.findings:
            require(finding.category in study.categories, "finding")
            require(finding.kind in self.survey.kinds, "finding")
            require(within(finding.images, count) and within(finding.others, count), "finding")
            if isinstance(finding.intervention, HideRegion):
                require(np.isin(finding.images, self.survey.marked(finding.marks)).all(), "finding")


def run_audit(study: Study, classifier: str, work: Work, earlier: Audit | None = None) -> Audit:
    """Find the artifacts, copies and suspect labels of a study, and test what a model relies on.

    An `earlier` audit of the study gains this model's verdicts, and keeps the others. If it lacks a
    check, the dataset is audited afresh, and each of its models is tested again.
    """
    work.progress.plan({})
    verdicts = dict(earlier.verdicts) if earlier else {}
    models = dict.fromkeys([*verdicts, classifier])
    if earlier and not earlier.missing_checks:
        survey, findings, copies = earlier.survey, earlier.findings, earlier.copies
    else:
        survey, copies, verdicts = survey_images(study.dataset, work), find_copies(study, work), {}
        findings = find_findings(survey, study.dataset.labels, study.categories)
    for name in models:
        if name not in verdicts:
            verdicts[name] = judge_model(study, name, survey, findings, copies, work)
    return Audit(survey, findings, copies, find_suspects(study), verdicts, classifier)
