"""Whether a model relies on a region or a trait, shown by taking it away.

The artifact is taken away on both sides: from the category's test images, and in the same shapes
from its negatives. The unchanged model scores both.
Hiding anything costs something, so the control does the same to categories without the artifact.
What it costs differs by category, so the loss must exceed what any one of them might lose.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw_studio.arrays import Ints
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.checks.findings import Finding
from bovw_studio.evaluation.intervals import SAMPLES
from bovw_studio.explain.heatmaps import Explainer
from bovw_studio.reliance.ablation import Ablation, TestSample
from bovw_studio.reliance.ablation_result import MIN_IMAGES, AblationResult, Change
from bovw_studio.reliance.paired_scores import (
    NO_LEAD,
    PairedScores,
    ap_change,
    estimate_of,
    independent_images,
    loss_of_any,
    obstacle_to,
    pooled_loss,
    rate_change,
    recall_change,
    verdict_of,
)

_CONTROLS = 6
_IMAGES_PER_CONTROL = 20
_PLANTED = 50
_HEAT_MAPS = 12


def occlusion_test(ablation: Ablation, classifier: str, finding: Finding) -> AblationResult:
    """Test whether one of the study's models relies on a finding, and give the verdict.

    It is relied on where the 95% interval of the loss, less the control's, lies above MARGIN, and
    not relied on where it lies below. An experiment that cannot be made is undecided, with the
    obstacle. `ablation` must encode images as this model does.
    """
    study, sample = ablation.study, ablation.sample_of(finding)
    if obstacle := obstacle_to(study, classifier, sample):
        return AblationResult("undecided", obstacle)

    outcome = _experiment(ablation, classifier, finding, sample, sample.rows.tolist())
    if not outcome.has_lead:
        return AblationResult("undecided", NO_LEAD)

    intervention = finding.intervention
    needs_control = not isinstance(intervention, EqualiseTrait) or intervention.has_side_effects
    controls = _controls(ablation, classifier, finding) if needs_control else []
    if needs_control and not controls:
        return AblationResult(
            "undecided", "no category has enough images without it to compare with"
        )
    loss = pooled_loss([outcome], study.settings.seed)
    control_loss = loss_of_any(controls, study.settings.seed) if controls else np.zeros(1 + SAMPLES)
    excess = estimate_of(loss - np.maximum(control_loss, 0))
    verdict = verdict_of(excess)
    # A response to something that training never showed on this category is a coincidence.
    shown = study.design.split.train[finding.images].sum()
    if verdict == "relied_on" and shown < min(
        MIN_IMAGES, study.design.train_counts[sample.category] / 10
    ):
        verdict = "undecided"
    # With two categories, equalising the other one is the experiment over again, and no control.
    is_mirrored = isinstance(intervention, EqualiseTrait) and len(study.categories) == 2
    if verdict == "not_relied_on" and is_mirrored and verdict_of(estimate_of(loss)) == "relied_on":
        verdict = "undecided"
    evidence = AblationResult(
        verdict,
        images=len(sample.positives),
        ap=ap_change(outcome),
        recall=recall_change([outcome]),
        loss=estimate_of(loss),
        control_loss=estimate_of(control_loss) if controls else None,
        control_recall=recall_change(controls) if controls else None,
        excess_loss=excess,
    )
    if not finding.marks:
        return evidence
    heat_share, area_share = _heat_and_area(ablation, classifier, finding, sample)
    false_alarms = _plant(ablation, classifier, finding, outcome)
    return replace(
        evidence, false_alarms=false_alarms, heat_share=heat_share, area_share=area_share
    )


def _experiment(
    ablation: Ablation, classifier: str, finding: Finding, sample: TestSample, treat: Sequence[int]
) -> PairedScores:
    rows, study, to_treat = sample.rows.tolist(), ablation.study, set(treat)
    before = [ablation.plain(row) for row in rows]
    after = [
        ablation.treated(finding, row) if row in to_treat else plain
        for row, plain in zip(rows, before, strict=True)
    ]
    scores, accepted = study.predictor(classifier).judge([*before, *after], sample.category)
    return PairedScores.of(study, sample, scores.reshape(2, -1), accepted.reshape(2, -1))


def _controls(ablation: Ablation, classifier: str, finding: Finding) -> list[PairedScores]:
    """The same treatment of images without the artifact, in the best-learned other categories.

    Images that have it stay as they are. With two categories, each is the other's negatives, and
    treating them would only repeat the experiment.
    """
    regions, count = ablation.regions, len(ablation.study.dataset.entries)
    affected = np.concatenate([finding.images, finding.others, regions.marked(finding.marks)])
    clean = np.setdiff1d(np.arange(count), affected)
    if finding.marks:
        # A category is often learned best through an artifact of its own. Hiding wedges hides its
        # frame too, and the loss of that shortcut would pass for the cost of hiding.
        unmarked = np.setdiff1d(clean, np.concatenate([regions.marked(k) for k in regions.marks]))
        if outcomes := _controls_among(ablation, classifier, finding, unmarked, clean):
            return outcomes
    return _controls_among(ablation, classifier, finding, clean, clean)


def _controls_among(
    ablation: Ablation, classifier: str, finding: Finding, eligible: Ints, clean: Ints
) -> list[PairedScores]:
    """Experiments with positives from `eligible`, in which only `clean` images are treated."""
    study = ablation.study
    labels, ap = study.dataset.labels, study.results[classifier].measures.ap
    share = np.bincount(labels[eligible], minlength=len(study.categories)) / np.bincount(labels)
    outcomes: list[PairedScores] = []
    for category in sorted(study.design.tested, key=lambda at: -ap[study.categories[at]]):
        if study.categories[category] == finding.category or share[category] < 0.5:
            continue
        if study.predictor(classifier).obstacle(category):
            continue
        sample = ablation.sample(category, eligible, _IMAGES_PER_CONTROL)
        sample = replace(sample, negatives=sample.negatives[: 2 * _IMAGES_PER_CONTROL])
        if independent_images(study, sample) >= MIN_IMAGES:
            treat = np.intersect1d(sample.rows, clean).tolist()
            outcomes.append(_experiment(ablation, classifier, finding, sample, treat))
        if len(outcomes) == _CONTROLS:
            break
    return [outcome for outcome in outcomes if outcome.has_lead]


def _plant(
    ablation: Ablation, classifier: str, finding: Finding, outcome: PairedScores
) -> Change | None:
    rows = outcome.sample.rows
    chosen = np.flatnonzero(~outcome.positive & ~np.isin(rows, finding.others))[:_PLANTED]
    if not len(chosen):
        return None
    planted = [ablation.view_of(r, ablation.planted(finding, r)) for r in rows[chosen].tolist()]
    _, accepted = ablation.study.predictor(classifier).judge(planted, outcome.sample.category)
    return rate_change(np.array([outcome.accepted[0, chosen], accepted]))


def _heat_and_area(
    ablation: Ablation, classifier: str, finding: Finding, sample: TestSample
) -> tuple[float | None, float]:
    """The shares of the heat in the category's favour, and of the patches, that touch the region."""
    explainer = Explainer(ablation.study, classifier, sample.category)
    heat_shares, area_shares = [], []
    for row in sample.positives[:_HEAT_MAPS].tolist():
        ablation.progress.check()
        view = ablation.plain(row)
        touching = view.touching(ablation.mask(finding, row, view.mask_shape))
        area_shares.append(touching.mean())
        if explainer.is_slow:
            continue
        heat = np.maximum(explainer.patch_values(view), 0)
        if heat.any():
            heat_shares.append(heat[touching].sum() / heat.sum())
    return float(np.mean(heat_shares)) if heat_shares else None, float(np.mean(area_shares))
