"""The whole audit of a study: findings with their proofs, copies, and suspect labels."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from bovw_studio.arrays import require, within
from bovw_studio.audit.annotations import Annotations
from bovw_studio.audit.facts import Facts, gather_facts
from bovw_studio.audit.findings import Finding
from bovw_studio.audit.leaks import Leak
from bovw_studio.audit.proofs import Proof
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Audit(Facts):
    """The facts about a study's dataset, found once, and the verdicts of any number of models."""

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

    def by_cause(self) -> dict[str, list[Case]]:
        """The cases grouped by their cause, the most harmful cause first."""
        groups: dict[str, list[Case]] = {}
        for case in self.cases:
            groups.setdefault(case.finding.cause, []).append(case)
        return groups

    def relied_on(self) -> set[str]:
        """The categories whose model relies on something that it should not."""
        return {case.finding.category for case in self.cases if case.proof.verdict == "relied_on"}

    def check(self, study: Study) -> None:
        """Refuse an audit that is not of this study."""
        super().check(study)
        rows = np.array([suspect.row for suspect in self.suspects])
        require(within(rows, len(study.dataset.entries)), "suspects")
        require(self.classifier in self.verdicts, "verdicts")
        ids = {finding.id for finding in self.findings}
        for name, verdicts in self.verdicts.items():
            require(name in study.results and verdicts.proofs.keys() == ids, "verdicts")


def run_audit(
    study: Study,
    classifier: str,
    work: Work,
    earlier: Audit | None = None,
    known: Annotations | None = None,
) -> Audit:
    """Find the shortcuts, copies and suspect labels of a study, and test what a model relies on.

    An `earlier` audit of the study gains this model's verdicts, and keeps the others. If it lacks a
    check, or something that is `known` by now, each of its models is tested again.
    """
    work.progress.plan({})
    known, verdicts = known or Annotations(), dict(earlier.verdicts) if earlier else {}
    models = dict.fromkeys([*verdicts, classifier])
    facts: Facts
    if earlier and not earlier.missing_checks and earlier.follows(study, known):
        facts = earlier
    else:
        facts, verdicts = gather_facts(study, known, work, earlier), {}
    for name in models:
        if name not in verdicts:
            verdicts[name] = judge_model(study, name, facts, work)
    found = {each.name: getattr(facts, each.name) for each in fields(Facts)}
    return Audit(**found, suspects=find_suspects(study), verdicts=verdicts, classifier=classifier)
