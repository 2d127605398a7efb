"""The whole audit of a study: findings with their proofs, copies, and suspect labels."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bovw_studio.arrays import require, within
from bovw_studio.audit.ablation import Ablation
from bovw_studio.audit.findings import Finding, find_findings
from bovw_studio.audit.kinds import MASKED_KINDS, Kind
from bovw_studio.audit.leaks import Copies, Leak, find_copies, measure_leak
from bovw_studio.audit.proofs import Proof, prove
from bovw_studio.audit.survey import Survey, survey_images
from bovw_studio.audit.suspects import Suspect, find_suspects
from bovw_studio.storage.cache import content_key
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
    classifier: str
    """The one that the verdicts are about."""
    survey: Survey
    cases: tuple[Case, ...]
    """The most harmful first."""
    copies: tuple[Copies, ...]
    leak: Leak
    suspects: tuple[Suspect, ...]

    def by_kind(self) -> dict[Kind, list[Case]]:
        """The cases grouped by their cause, the most harmful cause first."""
        groups: dict[Kind, list[Case]] = {}
        for case in self.cases:
            groups.setdefault(case.finding.kind, []).append(case)
        return groups

    def relied_on(self) -> set[str]:
        """The categories whose model relies on something that it should not."""
        return {case.finding.category for case in self.cases if case.proof.verdict == "relied_on"}

    def check(self, study: Study) -> None:
        """Refuse an audit that is not of this study."""
        count, findings = len(study.dataset.entries), [case.finding for case in self.cases]
        rows = [row for found in self.copies for row in found.rows]
        rows += [suspect.row for suspect in self.suspects]
        require(self.classifier in study.results and self.survey.count == count, "audit")
        require(len(self.survey.mean_images) == len(study.categories), "mean images")
        require(within(np.array(rows), count), "audit")
        for finding in findings:
            require(finding.category in study.categories, "finding")
            require(within(finding.images, count) and within(finding.others, count), "finding")
            if finding.kind in MASKED_KINDS:
                require(np.isin(finding.images, self.survey.marked(finding.kind)).all(), "finding")


def run_audit(study: Study, classifier: str, work: Work) -> Audit:
    work.progress.plan({})
    survey = survey_images(study.dataset, work)
    copies = find_copies(study, work)
    findings = find_findings(survey, study.dataset.labels, study.categories)

    def prove_all() -> tuple[Proof, ...]:
        ablation, proofs = Ablation(study, survey, work.progress), []
        work.progress.begin("Testing what the model relies on", len(findings))
        for proof in work.spread(partial(prove, ablation, classifier), findings):
            proofs.append(proof)
            work.progress.advance()
        return tuple(proofs)

    # The scores stand for the model: no other gives the same ones.
    scores = study.results[classifier].trained.scores
    key = content_key("proofs", study.dataset.images_key, study.design.split, findings, scores)
    cases = map(Case, findings, work.cache.fetch(key, tuple[Proof, ...], prove_all))
    return Audit(
        classifier,
        survey,
        tuple(sorted(cases, key=lambda case: case.harm, reverse=True)),
        copies,
        measure_leak(study, classifier, copies),
        find_suspects(study),
    )
