"""What the results of the checks mean for one model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from bovw_studio.checks.columns import Reweigh
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.marks.user_marks import HidePart
from bovw_studio.checks.results import CheckResults
from bovw_studio.errors import ModelError
from bovw_studio.reliance.ablation import MAX_SIDE, Ablation
from bovw_studio.reliance.ablation_result import AblationResult
from bovw_studio.reliance.confounders import attribute_test
from bovw_studio.reliance.counter_examples import Answers, CounterExamples, find_counter_examples
from bovw_studio.reliance.leaks import Inflation, Leak, measure_inflation, measure_leak
from bovw_studio.reliance.occlusion import fixed_part_test, occlusion_test
from bovw_studio.reliance.slices import Slice, find_slices
from bovw_studio.reliance.suspects import Suspect, find_suspects
from bovw_studio.storage.keys import content_key
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

TESTING = "Testing what the model relies on"
_NO_COUNTER_EXAMPLES = AblationResult("undecided", "no held-out image breaks the pattern")


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What one model relies on, what copies add to its score, and which labels it doubts."""

    ablations: dict[str, AblationResult]
    """For every finding, by its id."""
    leak: Leak
    suspects: tuple[Suspect, ...] | None = None
    """The labels that it disagrees with. None where it is near chance, and in audits of 1.0.0."""
    near_leak: Leak | None = None
    failure: str = ""
    """The first error that a model of the user's gave in an experiment."""
    inflation: Inflation | None = None
    """What all leaks together add. None if there are none, or if that cannot be told."""
    counter_examples: dict[str, CounterExamples] = field(default_factory=dict)
    """By the id of each baseline and finding that has some."""
    slices: tuple[Slice, ...] | None = None
    """None in an audit of a release that did not seek them."""

    @property
    def convictions(self) -> set[str]:
        """The ids of the cues that its answers were shown to depend on."""
        by_gap = {cue for cue, each in self.counter_examples.items() if each.verdict == "relied_on"}
        return by_gap | {cue for cue, each in self.ablations.items() if each.changes_answers}


def judge_model(
    study: Study,
    classifier: str,
    checks: CheckResults,
    study_suspects: Sequence[Suspect],
    work: Work,
    settled: Callable[[Finding], AblationResult | None] = lambda _: None,
) -> Verdicts:
    """Put one model to the test of every finding, and measure what copies add to its score.

    `settled` gives the result for a finding that is not to be tested now.
    """
    design, result, regions = study.design, study.results[classifier], checks.regions
    images = study.dataset.images_key, study.dataset.labels, design.split, design.background
    # A trained model's times differ from run to run, and its scores stand for the rest of it.
    model = study.features, result.scores, None if classifier in study.trained else result.source
    key = content_key("ablation with answers", images, model, study.settings.seed)
    is_guessing = bool(result.set_up and result.set_up.is_near_chance)
    predictor = study.predictor(classifier)
    side = MAX_SIDE if predictor.takes_originals else None
    ablation = Ablation(study, regions, predictor.encode, work.progress, side)
    answers = Answers.of(study, classifier, checks)
    counter_examples = find_counter_examples(study, answers, checks)

    def experiment(finding: Finding) -> AblationResult:
        match finding.intervention:
            case HidePart() as part:
                return fixed_part_test(ablation, classifier, finding, part)
            case Reweigh():
                return attribute_test(study, classifier, finding, counter_examples.get(finding.id))
        return occlusion_test(ablation, classifier, finding)

    def remembered(finding: Finding) -> AblationResult | ModelError:
        if is_guessing:
            return AblationResult("undecided", "the model is not clearly better than guessing")
        if finding.definition.has_baseline:  # No experiment can change a backdrop and nothing else.
            found = counter_examples.get(finding.id)
            return AblationResult(found.verdict) if found else _NO_COUNTER_EXAMPLES
        if evidence := settled(finding):
            return evidence
        hidden = regions.marks.get(finding.marks) or counter_examples.get(finding.id)
        marked = [*map(regions.marked, regions.marks)] if finding.marks else None  # For controls.
        # The p-value changes with the number of checks, and the experiment does not.
        own_key = content_key(key, replace(finding, p_value=1.0), hidden, marked)
        try:
            return work.cache.fetch(own_key, AblationResult, partial(experiment, finding))
        except ModelError as error:  # One broken model must not keep the others from their tests.
            return error

    outcomes = work.map(TESTING, remembered, checks.findings, local=True)
    ablations, failure = {}, ""
    for finding, evidence in zip(checks.findings, outcomes, strict=True):
        if isinstance(evidence, ModelError):
            failure = failure or str(evidence)
            evidence = AblationResult("undecided", "the model failed in the experiment")
        ablations[finding.id] = evidence
    leaked, nearly = checks.duplicates.leaked(design), checks.near_copies.leaked(design)
    return Verdicts(
        ablations,
        measure_leak(study, classifier, leaked),
        None if is_guessing else find_suspects(study, classifier),
        measure_leak(study, classifier, nearly | leaked) if (nearly & ~leaked).any() else None,
        failure,
        measure_inflation(study, classifier, checks, work),
        counter_examples,
        () if is_guessing else find_slices(study, answers, study_suspects, work),
    )
