"""What the audit's facts about a dataset mean for one model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from bovw_studio.audit.ablation import Ablation
from bovw_studio.audit.collages import Collages, prove_backdrop
from bovw_studio.audit.confounders import prove_attribute
from bovw_studio.audit.facts import Facts
from bovw_studio.audit.findings import Finding
from bovw_studio.audit.fixed_parts import prove_part
from bovw_studio.audit.hiding import prove
from bovw_studio.audit.interventions import HidePart, IsolateSubject, Reweigh
from bovw_studio.audit.kinds import BACKDROP
from bovw_studio.audit.leaks import Leak, leaked_by_copies, leaked_by_near_copies, measure_leak
from bovw_studio.audit.proofs import Proof
from bovw_studio.audit.suspects import Suspect, find_suspects
from bovw_studio.errors import ModelError
from bovw_studio.storage.keys import content_key
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work


@dataclass(frozen=True, eq=False)
class Verdicts:
    proofs: dict[str, Proof]
    """For every finding, by its id."""
    leak: Leak
    suspects: tuple[Suspect, ...] | None = None
    """The labels that it disagrees with. None where it is near chance, and in audits of 1.0.0."""
    near_leak: Leak | None = None
    failure: str = ""
    """The first error that a model of the user's gave in an experiment."""


def judge_model(
    study: Study,
    classifier: str,
    facts: Facts,
    work: Work,
    settled: Callable[[Finding], Proof | None] = lambda _: None,
) -> Verdicts:
    """Put one model to the test of every finding, and measure what copies add to its score.

    `settled` gives the proof of a finding that is not to be tested now.
    """
    design, result, survey = study.design, study.results[classifier], facts.survey
    images = study.dataset.images_key, study.dataset.labels, design.split, design.background
    # A trained model's times differ from run to run, and its scores stand for the rest of it.
    model = study.features, result.scores, None if classifier in study.trained else result.source
    key = content_key("proof", images, model, study.settings.seed)
    is_guessing = bool(result.set_up and result.set_up.is_near_chance)
    ablation = Ablation(study, survey, study.predictor(classifier).encode, work.progress)
    collages = facts.backdrops and Collages(ablation, facts.backdrops)

    def experiment(finding: Finding) -> Proof:
        match finding.intervention:
            case IsolateSubject():
                assert collages
                return prove_backdrop(collages, classifier, finding)
            case HidePart() as part:
                return prove_part(ablation, classifier, finding, part)
            case Reweigh():
                return prove_attribute(study, classifier, finding)
        return prove(ablation, classifier, finding)

    def remembered(finding: Finding) -> Proof | ModelError:
        if is_guessing:
            return Proof("undecided", "the model is not clearly better than guessing")
        if proof := settled(finding):
            return proof
        regions = (
            facts.backdrops if finding.kind == BACKDROP.kind else survey.marks.get(finding.marks)
        )
        marked = [*map(survey.marked, survey.marks)] if finding.marks else None  # For the controls.
        # The p-value changes with the number of checks, and the experiment does not.
        own_key = content_key(key, replace(finding, p_value=1.0), regions, marked)
        try:
            return work.cache.fetch(own_key, Proof, partial(experiment, finding))
        except ModelError as error:  # One broken model must not keep the others from their tests.
            return error

    work.progress.begin(
        f"Testing what {study.classifier(classifier).name} relies on", len(facts.findings)
    )
    proofs, failure = {}, ""
    for finding, proof in zip(facts.findings, work.spread(remembered, facts.findings), strict=True):
        if isinstance(proof, ModelError):
            failure = failure or str(proof)
            proofs[finding.id] = Proof("undecided", "the model failed in the experiment")
        else:
            proofs[finding.id] = proof
        work.progress.advance()
    leaked = leaked_by_copies(study, facts.copies)
    nearly = leaked_by_near_copies(study, facts.near_copies)
    return Verdicts(
        proofs,
        measure_leak(study, classifier, leaked),
        None if is_guessing else find_suspects(study, classifier),
        measure_leak(study, classifier, nearly | leaked) if (nearly & ~leaked).any() else None,
        failure,
    )
