"""Whether a model's scores follow an attribute that goes with a category.

No retouch takes a hospital out of an image. The test compares images that happen to differ, so it
is no experiment, and it needs only the scores that the study has.
"""

import numpy as np

from bovw_studio.arrays import Doubles, Ints
from bovw_studio.checks.findings import Finding
from bovw_studio.reliance.ablation import TestSample
from bovw_studio.reliance.ablation_result import MIN_IMAGES, AblationResult, Estimate
from bovw_studio.reliance.counter_examples import CounterExamples
from bovw_studio.reliance.paired_scores import NO_LEAD, PairedScores, estimate_of, verdict_of
from bovw_studio.study.study import Study

_IMAGES_PER_CELL = 400
_WRONG_LABELS = 0.05


def attribute_test(
    study: Study, classifier: str, finding: Finding, found: CounterExamples | None
) -> AblationResult:
    """Measure how much of the lead is lost when both sides are alike in the attribute."""
    category, groups = study.category_number(finding.category), study.design.split.groups
    rows = np.random.default_rng(study.settings.seed).permutation(study.design.test_rows(category))
    scores = study.results[classifier].scores[:, category].astype(np.float64)
    if (set_up := study.set_ups.get(classifier)) and finding.category not in set_up.labels:
        return AblationResult("undecided", "the model has no label for this category")
    if np.isnan(scores[rows]).any():
        return AblationResult("undecided", "the background class has no model of its own")
    own, has = study.dataset.labels[rows] == category, np.isin(rows, finding.carriers)
    own_with, own_without, others_with, others_without = (
        rows[side & trait][:_IMAGES_PER_CELL] for side in (own, ~own) for trait in (has, ~has)
    )

    def are_enough(*cells: Ints) -> bool:
        return all(len(np.unique(groups[cell])) >= MIN_IMAGES for cell in cells)

    pairs = (own_with, others_with), (own_without, others_without)
    alike = [pair for pair in pairs if are_enough(*pair)]
    if not (alike and are_enough(own_with, others_without)):
        obstacle = f"it needs {MIN_IMAGES} test images that break the pattern"
        return AblationResult("undecided", obstacle)

    positives, negatives = np.append(own_with, own_without), np.append(others_with, others_without)
    sample = TestSample(category, positives, negatives)
    unchanged = np.tile(scores[sample.rows], (2, 1))
    outcome = PairedScores.of(study, sample, unchanged, unchanged > 0)

    def lead(*pair: Ints) -> Doubles:
        high, low = (outcome.mean(unchanged, np.isin(sample.rows, cell))[0] for cell in pair)
        return high - low

    before = lead(own_with, others_without)
    if np.quantile(before, 0.025) <= 0:
        return NO_LEAD
    after = np.mean([lead(*pair) for pair in alike], axis=0)
    loss = estimate_of(1 - after / np.maximum(before, before[0] / 100))
    answers = _beyond_wrong_labels(found) if found and not found.controlled else None
    return AblationResult(
        verdict_of(loss), images=len(own_with), excess_loss=loss, answers_lost=answers
    )


def _beyond_wrong_labels(found: CounterExamples) -> Estimate:
    """With no control, suppose that many labels are wrong, and that each made a counter-example."""
    allowance = _WRONG_LABELS / found.share
    low, high = found.plain.interval(found.error)
    return Estimate(found.plain.value - allowance, (low - allowance, high - allowance))
