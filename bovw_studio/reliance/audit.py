"""The whole audit of a study: the results of the checks, and each model's verdicts on them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from bovw_studio.arrays import require, within
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.check import Check, CheckInput, Effort
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.results import CheckResults, run_checks
from bovw_studio.errors import ModelError
from bovw_studio.predictors.external_models import OnnxModel, OwnModel
from bovw_studio.reliance.ablation_result import AblationResult
from bovw_studio.reliance.counter_examples import CounterExamples, sample_leaves_doubt
from bovw_studio.reliance.leaks import (
    NEGLIGIBLE_SHARE,
    Inflation,
    Leak,
    hidden_groups_in,
    measure_random_split,
)
from bovw_studio.reliance.repair_trial import RepairTrial
from bovw_studio.reliance.slices import Slice
from bovw_studio.reliance.suspects import Suspect, best_multiclass, find_suspects
from bovw_studio.reliance.verdicts import Verdicts, judge_model
from bovw_studio.storage.keys import content_key
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

_VERDICT_ORDER = {"relied_on": 2, "undecided": 1, "not_relied_on": 0}


@dataclass(frozen=True, eq=False)
class Case:
    """A finding, with the evidence on whether one model relies on it."""

    finding: Finding
    evidence: AblationResult

    @property
    def harm(self) -> tuple[int, float]:
        """A sort key: the verdict, then the lead that is lost over the whole category."""
        lost = self.evidence.excess_loss.value if self.evidence.excess_loss else 0.0
        return _VERDICT_ORDER[self.evidence.verdict], lost * self.finding.prevalence


@dataclass(frozen=True, eq=False)
class Audit:
    """What the checks found in a study's dataset, and the verdicts of any number of models."""

    checks: CheckResults
    study_suspects: tuple[Suspect, ...]
    """They stand in for the suspects of a model that is too weak to have its own."""
    study_checker: str
    """The best of the study's own models, which found those."""
    verdicts: dict[str, Verdicts]
    """By the id of each model that has been put to the test."""
    classifier: str
    """The model on show: the one that `cases` and `leak` are about."""
    random_split: Inflation | None = None
    """For the study's first model, where the split keeps hidden groups or many copies together."""
    trials: dict[str, RepairTrial | None] = field(default_factory=dict)
    """By the id of each remedy that has been tried. None where training has no image for it."""
    finding_words: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """What sets a finding's images apart from the rest of their category, by its id."""
    named_with: tuple[str, ...] | None = None
    """The user's own phrases when its slices and findings got their words. None until they have."""

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """The findings with their evidence, the most harmful first."""
        ablations = self.verdicts[self.classifier].ablations
        cases = (Case(finding, ablations[finding.id]) for finding in self.checks.findings)
        return tuple(sorted(cases, key=lambda case: case.harm, reverse=True))

    @property
    def leak(self) -> Leak:
        return self.verdicts[self.classifier].leak

    @property
    def near_leak(self) -> Leak | None:
        """Of copies and near-copies together. None where near-copies add nothing."""
        return self.verdicts[self.classifier].near_leak

    @property
    def inflation(self) -> Inflation | None:
        return self.verdicts[self.classifier].inflation

    @property
    def suspects(self) -> tuple[Suspect, ...]:
        own = self.verdicts[self.classifier].suspects
        return self.study_suspects if own is None else own

    @property
    def counter_examples(self) -> dict[str, CounterExamples]:
        return self.verdicts[self.classifier].counter_examples

    @property
    def slices(self) -> tuple[Slice, ...]:
        return self.verdicts[self.classifier].slices or ()

    def convictions(self, known: Annotations) -> set[str]:
        """The ids of the cues that the score of the model on show depends on, and should not."""
        convicted = self.verdicts[self.classifier].convictions - self.checks.excused(known)
        if self.checks.rim_is_like_middle and not known.labels_describe:
            # A dark forest and a photo taken at night look the same here. Only the user can tell.
            findings = (each for each in self.checks.findings if not each.definition.has_baseline)
            convicted -= {each.id for each in findings if each.definition.may_be_subject}
        return convicted

    def cost(self, case: Case) -> float:
        """The accuracy that the model loses where a finding is taken away, or else misleads."""
        if case.evidence.changes_answers:
            return case.evidence.cost
        found = self.counter_examples.get(case.finding.id)
        return found.gap.value if found else 0.0

    def leaks_near_copies(self, study: Study) -> bool:
        """Whether enough test images have only a near-copy in training to move the score."""
        images = self.near_leak.images - self.leak.images if self.near_leak else 0
        return bool(images > NEGLIGIBLE_SHARE * study.design.split.test.sum())

    def leaks_hidden_groups(self, study: Study) -> bool:
        """Whether enough test images have their hidden group in training to move the score."""
        images = hidden_groups_in(self.checks).leaked(study.design).sum()
        return bool(images > NEGLIGIBLE_SHARE * study.design.split.test.sum())

    def without_suspects(self, rows: Collection[int]) -> "Audit":
        def others(suspects: tuple[Suspect, ...]) -> tuple[Suspect, ...]:
            return tuple(each for each in suspects if each.row not in rows)

        verdicts = {
            name: replace(each, suspects=each.suspects and others(each.suspects))
            for name, each in self.verdicts.items()
        }
        return replace(self, study_suspects=others(self.study_suspects), verdicts=verdicts)

    @property
    def label_checker(self) -> str:
        """The model whose doubts the suspects are."""
        has_its_own = self.verdicts[self.classifier].suspects is not None
        return self.classifier if has_its_own else self.study_checker

    def covers(self, study: Study, classifier: str, known: Annotations) -> bool:
        """Say whether it can be shown for this model as it stands."""
        has_verdicts = self.verdicts.keys() >= {*_models_to_test(study, classifier)}
        return has_verdicts and self.checks.is_current(check_input(study, known))

    def without(self, models: Collection[str]) -> "Audit | None":
        """None where no model's verdicts would be left."""
        kept = {name: each for name, each in self.verdicts.items() if name not in models}
        if len(kept) in (0, len(self.verdicts)):
            return self if kept else None
        shown = self.classifier if self.classifier in kept else next(iter(kept))
        return replace(self, verdicts=kept, classifier=shown)

    def by_cause(self) -> dict[str, list[Case]]:
        """The cases grouped by their cause, the most harmful cause first."""
        groups: dict[str, list[Case]] = {}
        for case in self.cases:
            groups.setdefault(case.finding.cause, []).append(case)
        return groups

    def relied_on(self) -> set[str]:
        """The categories whose model relies on something that it should not."""
        return {c.finding.category for c in self.cases if c.evidence.verdict == "relied_on"}

    def validate(self, study: Study) -> None:
        """Raise ValueError if a stored audit cannot be of this study."""
        self.checks.validate(study.design)
        lists = [self.study_suspects, *(each.suspects or () for each in self.verdicts.values())]
        rows = np.array([suspect.row for suspects in lists for suspect in suspects])
        require(within(rows, len(study.dataset.entries)), "suspects")
        require(self.classifier in self.verdicts, "verdicts")
        require(self.study_checker in study.trained, "verdicts")
        ids = {finding.id for finding in self.checks.findings}
        for name, verdicts in self.verdicts.items():
            require(name in study.results and verdicts.ablations.keys() == ids, "verdicts")
            for found in verdicts.counter_examples.values():
                require(within(found.rows, len(study.dataset.entries)), "counter-examples")
                require(within(found.named, len(study.categories)), "counter-examples")
            for weak in verdicts.slices or ():
                require(
                    within(np.append(weak.rows, weak.rest), len(study.dataset.entries)), "slice"
                )
        models = {trial.model for trial in self.trials.values() if trial}
        require(models <= study.trained.keys(), "trials")


def check_input(
    study: Study, known: Annotations | None = None, audit: Audit | None = None
) -> CheckInput:
    """Return what the checks may see of a study, with the results of its audit if it has one."""
    results, design = audit.checks.results if audit else (), study.design
    known = known or Annotations()
    return CheckInput(study.source, design, known, study.encoded, design.subject_finder, results)


def run_audit(
    study: Study,
    classifier: str,
    work: Work,
    earlier: Audit | None = None,
    known: Annotations | None = None,
    shared: Iterable[Check] = (),
) -> Audit:
    """Check a study's dataset, and test what a model relies on.

    An `earlier` audit of the study gains this model's verdicts, and keeps the others. If it lacks a
    check, or something that is `known` by now, each of its models is tested again. The `shared`
    results are of the same split dataset, and those checks do not run again.
    """
    given, verdicts = check_input(study, known), dict(earlier.verdicts) if earlier else {}
    models = dict.fromkeys([*verdicts, *_models_to_test(study, classifier)])
    if earlier and earlier.checks.is_complete and earlier.checks.is_current(given):
        checks, random_split, trials = earlier.checks, earlier.random_split, earlier.trials
    else:
        own = earlier.checks.results if earlier and not earlier.checks.missing else ()
        checks, verdicts, trials = run_checks(given, work, [*shared, *own]), {}, {}
        random_split = measure_random_split(study, checks, work)

    for effort in (Effort.CONTROLLED_SAMPLE, Effort.LARGE_SAMPLE):
        if any(sample_leaves_doubt(study, name, checks) for name in models if name not in verdicts):
            checks = run_checks(replace(given, effort=effort), work, checks.results)
            verdicts, trials = {}, {}
    checker = best_multiclass(study)
    suspects = find_suspects(study, checker)
    for name in (each for each in models if each not in verdicts):
        if not (why := _why_it_cannot_run(study, name)):
            verdicts[name] = judge_model(study, name, checks, suspects, work)
        elif earlier and name in earlier.verdicts:
            kept = partial(_kept, earlier, name, why)
            verdicts[name] = judge_model(study, name, checks, suspects, work, kept)
        elif name == classifier:
            raise ModelError(f"{name} cannot be tested: {why}. Add the model again.")
    return Audit(checks, suspects, checker, verdicts, classifier, random_split, trials)


def _models_to_test(study: Study, classifier: str) -> list[str]:
    """Return the one asked for, and beside any model of the user's, the best of the study's own."""
    own = [name for name in study.set_ups if not _is_gone(study, name)]
    return [classifier, *own, study.choose_classifier(None)] if own else [classifier]


def _is_gone(study: Study, name: str) -> bool:
    """A table is not: it never could be run, and still gets the verdicts that need only scores."""
    model = study.results[name].source
    return isinstance(model, OwnModel) and bool(model.absence)


def _why_it_cannot_run(study: Study, name: str) -> str:
    model = study.results[name].source
    if _is_gone(study, name):
        return study.predictor(name).absence
    has_changed = isinstance(model, OnnxModel) and model.file.state() == "changed"
    return "its file has changed since it was added" if has_changed else ""


def _kept(earlier: Audit, model: str, why: str, finding: Finding) -> AblationResult:
    """A model that is gone keeps its verdict on a finding that is still the same."""
    for old in earlier.checks.findings:
        if content_key(replace(old, p_value=1.0)) == content_key(replace(finding, p_value=1.0)):
            return earlier.verdicts[model].ablations[old.id]
    return AblationResult("undecided", why)
