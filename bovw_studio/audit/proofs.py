"""Whether a model relies on a finding.

The artifact is taken away on both sides: from the category's test images, and in the same shapes
from its negatives. The unchanged model scores both. Its *lead* is how far the category's mean score
lies above the negatives', and the *loss* is the share of that lead which goes with the artifact.
Hiding anything costs something, so the control does the same to categories without the artifact.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bovw_studio.arrays import Bools, Doubles, require
from bovw_studio.audit.ablation import Ablation, TestSample
from bovw_studio.audit.findings import Finding
from bovw_studio.audit.interventions import HideRegion
from bovw_studio.evaluation.intervals import (
    SAMPLES,
    Interval,
    bootstrap_draws,
    percentile_interval,
    score_interval,
    share_interval,
)
from bovw_studio.evaluation.precision import average_precision, resampled_average_precision
from bovw_studio.explain.heatmaps import Explainer

Verdict = Literal["relied_on", "not_relied_on", "undecided"]

MARGIN = 0.1
"""The share of its lead that a model must lose, beyond the control's loss, to rely on a finding."""
MIN_IMAGES = 5

_CONTROLS = 6
_IMAGES_PER_CONTROL = 20
_PLANTED = 50
_HEAT_MAPS = 12


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval


@dataclass(frozen=True)
class Change:
    before: Estimate
    after: Estimate


@dataclass(frozen=True)
class Proof:
    verdict: Verdict
    obstacle: str = ""
    """Why the experiment could not be made. All that follows is then empty."""
    images: int = 0
    ap: Change | None = None
    recall: Change | None = None
    loss: Estimate | None = None
    control_loss: Estimate | None = None
    control_recall: Change | None = None
    excess_loss: Estimate | None = None
    false_alarms: Change | None = None
    """On negatives, as they are and with the artifact planted."""
    heat_share: float | None = None
    area_share: float | None = None

    def __post_init__(self) -> None:
        require(self.heat_share is None or self.area_share is not None, "proof")


@dataclass(frozen=True, eq=False)
class _Outcome:
    """One sample's scores and decisions, each shaped (2, images): before and after."""

    sample: TestSample
    scores: Doubles
    accepted: Bools
    positive: Bools
    draws: Doubles
    """(images, 1 + SAMPLES): the sample itself, and then the bootstrap's."""

    def mean(self, values: Doubles | Bools, among: Bools) -> Doubles:
        """(2, 1 + SAMPLES)"""
        weights = self.draws[among]
        return values[:, among] @ weights / np.maximum(weights.sum(axis=0), 1)

    @property
    def leads(self) -> Doubles:
        """The leads in standard deviations of the scores, so that categories can be pooled."""
        gap = self.mean(self.scores, self.positive) - self.mean(self.scores, ~self.positive)
        return gap / (self.scores[0].std() or 1)

    @property
    def has_lead(self) -> bool:
        return bool(np.quantile(self.leads[0], 0.025) > 0)


def prove(ablation: Ablation, classifier: str, finding: Finding) -> Proof:
    """Test whether one of the study's models relies on a finding, and give the verdict.

    It is relied on where the 95% interval of the loss, less the control's, lies above MARGIN, and
    not relied on where it lies below. An experiment that cannot be made is undecided, with the
    obstacle. `ablation` must encode images as this model does.
    """
    study, sample = ablation.study, ablation.sample_of(finding)
    if obstacle := study.predictor(classifier).obstacle(sample.category):
        return Proof("undecided", obstacle)
    if sample.category not in study.design.modelled:
        return Proof("undecided", "the background class has no model of its own")
    if _independent(ablation, sample) < MIN_IMAGES:
        return Proof("undecided", f"it needs {MIN_IMAGES} test images on each side")
    outcome = _experiment(ablation, classifier, finding, sample, sample.rows.tolist())
    if not outcome.has_lead:
        return Proof("undecided", "the model does not recognise these images in the first place")

    intervention = finding.intervention
    needs_control = isinstance(intervention, HideRegion) or intervention.has_side_effects
    controls = _controls(ablation, classifier, finding) if needs_control else []
    if needs_control and not controls:
        return Proof("undecided", "no category has enough images without it to be the control")
    loss = _loss([outcome], study.settings.seed)
    control_loss = _loss(controls, study.settings.seed) if controls else np.zeros(1 + SAMPLES)
    excess = _estimate(loss - np.maximum(control_loss, 0))
    low, high = excess.interval
    verdict: Verdict = "not_relied_on" if high < MARGIN else "undecided"
    # A response to something that training never showed on this category is a coincidence.
    if low > MARGIN and study.design.split.train[finding.images].any():
        verdict = "relied_on"
    proof = Proof(
        verdict,
        images=len(sample.positives),
        ap=_average_precision(outcome),
        recall=_recall([outcome]),
        loss=_estimate(loss),
        control_loss=_estimate(control_loss) if controls else None,
        control_recall=_recall(controls) if controls else None,
        excess_loss=excess,
    )
    if not finding.marks:
        return proof
    heat_share, area_share = _heat_and_area(ablation, classifier, finding, sample)
    false_alarms = _plant(ablation, classifier, finding, outcome)
    return replace(proof, false_alarms=false_alarms, heat_share=heat_share, area_share=area_share)


def _independent(ablation: Ablation, sample: TestSample) -> int:
    groups = ablation.study.design.split.groups
    return min(len(np.unique(groups[side])) for side in (sample.positives, sample.negatives))


def _experiment(
    ablation: Ablation, classifier: str, finding: Finding, sample: TestSample, treat: Sequence[int]
) -> _Outcome:
    rows, study, to_treat = sample.rows.tolist(), ablation.study, set(treat)
    before = [ablation.plain(row) for row in rows]
    after = [
        ablation.treated(finding, row) if row in to_treat else plain
        for row, plain in zip(rows, before, strict=True)
    ]
    scores, accepted = study.predictor(classifier).judge([*before, *after], sample.category)
    positive = np.arange(len(rows)) < len(sample.positives)
    seed = study.settings.seed + sample.category
    draws = bootstrap_draws(positive.astype(np.int64), study.design.split.groups[rows], seed)
    weights = np.column_stack([np.ones(len(rows)), draws])
    return _Outcome(sample, scores.reshape(2, -1), accepted.reshape(2, -1), positive, weights)


def _controls(ablation: Ablation, classifier: str, finding: Finding) -> list[_Outcome]:
    """The same treatment of images without the artifact, in the best-learned other categories.

    Images that have it stay as they are. With two categories, each is the other's negatives, and
    treating them would only repeat the experiment.
    """
    study = ablation.study
    affected = np.concatenate(
        [finding.images, finding.others, ablation.survey.marked(finding.marks)]
    )
    clean = np.setdiff1d(np.arange(len(study.dataset.entries)), affected)
    labels, ap = study.dataset.labels, study.results[classifier].measures.ap
    clean_share = np.bincount(labels[clean], minlength=len(study.categories)) / np.bincount(labels)
    outcomes: list[_Outcome] = []
    for category in sorted(study.design.tested, key=lambda at: -ap[study.categories[at]]):
        if study.categories[category] == finding.category or clean_share[category] < 0.5:
            continue
        sample = ablation.sample(category, clean, _IMAGES_PER_CONTROL)
        sample = replace(sample, negatives=sample.negatives[: 2 * _IMAGES_PER_CONTROL])
        if _independent(ablation, sample) >= MIN_IMAGES:
            treat = np.intersect1d(sample.rows, clean).tolist()
            outcomes.append(_experiment(ablation, classifier, finding, sample, treat))
        if len(outcomes) == _CONTROLS:
            break
    return [outcome for outcome in outcomes if outcome.has_lead]


def _loss(outcomes: list[_Outcome], seed: int) -> Doubles:
    """The share of the pooled lead that is lost. The bootstrap draws the categories too."""
    count = len(outcomes)
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), SAMPLES)
    weights = np.column_stack([np.ones(count), draws.T])
    before, after = np.einsum("cts,cs->ts", [outcome.leads for outcome in outcomes], weights)
    return 1 - after / np.maximum(before, before[0] / 100)


def _estimate(values: Doubles) -> Estimate:
    return Estimate(float(values[0]), percentile_interval(float(values[0]), values[1:]))


def _rate(accepted: Bools) -> Change:
    shares = accepted.mean(axis=1).tolist()
    return Change(*(Estimate(share, share_interval(share, accepted.shape[1])) for share in shares))


def _recall(outcomes: list[_Outcome]) -> Change:
    return _rate(np.hstack([outcome.accepted[:, outcome.positive] for outcome in outcomes]))


def _average_precision(outcome: _Outcome) -> Change:
    positive, draws = outcome.positive, outcome.draws[:, 1:].astype(np.uint8)

    def estimate(scores: Doubles) -> Estimate:
        ap = average_precision(scores, positive)
        resampled = resampled_average_precision(scores, positive, draws, np.arange(len(scores)))
        return Estimate(ap, score_interval(ap, resampled, int(positive.sum())))

    return Change(*map(estimate, outcome.scores))


def _plant(
    ablation: Ablation, classifier: str, finding: Finding, outcome: _Outcome
) -> Change | None:
    rows = outcome.sample.rows
    chosen = np.flatnonzero(~outcome.positive & ~np.isin(rows, finding.others))[:_PLANTED]
    if not len(chosen):
        return None
    planted = [ablation.encode(ablation.planted(finding, row)) for row in rows[chosen].tolist()]
    _, accepted = ablation.study.predictor(classifier).judge(planted, outcome.sample.category)
    return _rate(np.array([outcome.accepted[0, chosen], accepted]))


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
        heat = np.maximum(explainer.patch_values(view), 0)
        area_shares.append(touching.mean())
        if heat.any():
            heat_shares.append(heat[touching].sum() / heat.sum())
    return float(np.mean(heat_shares)) if heat_shares else None, float(np.mean(area_shares))
