"""The scores of an experiment, before and after its treatment, and what they amount to.

A model's *lead* is how far a category's mean score lies above its negatives'. The *loss* is the
share of that lead which the treatment takes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bools, Doubles
from bovw_studio.evaluation import intervals
from bovw_studio.evaluation.precision import average_precision, resampled_average_precision
from bovw_studio.features.view import View
from bovw_studio.reliance.ablation import TestSample
from bovw_studio.reliance.ablation_result import (
    MARGIN,
    MIN_IMAGES,
    AblationResult,
    Change,
    Estimate,
    Verdict,
)
from bovw_studio.study.study import Study

NO_LEAD = AblationResult(
    "undecided", "the model does not recognise these images in the first place"
)


@dataclass(frozen=True, eq=False)
class PairedScores:
    """One sample's scores and decisions, each shaped (2, images): before and after."""

    sample: TestSample
    scores: Doubles
    accepted: Bools
    positive: Bools
    draws: Doubles
    """(images, 1 + SAMPLES): the sample itself, and then the bootstrap's."""

    @classmethod
    def of(
        cls, study: Study, sample: TestSample, scores: Doubles, accepted: Bools
    ) -> "PairedScores":
        rows, seed = sample.rows, study.settings.seed + sample.category
        positive = np.arange(len(rows)) < len(sample.positives)
        draws = intervals.bootstrap_draws(
            positive.astype(np.int64), study.design.split.groups[rows], seed
        )
        return cls(sample, scores, accepted, positive, np.column_stack([np.ones(len(rows)), draws]))

    @classmethod
    def judged(
        cls, study: Study, classifier: str, sample: TestSample, views: Sequence[View]
    ) -> "PairedScores":
        """Have a model score the sample's views: all as they are, and then all treated."""
        scores, accepted = study.predictor(classifier).judge(views, sample.category)
        return cls.of(study, sample, scores.reshape(2, -1), accepted.reshape(2, -1))

    def mean(self, values: Doubles | Bools, among: Bools) -> Doubles:
        """Average the values of some images in each draw, shaped (2, 1 + SAMPLES)."""
        weights = self.draws[among]
        return values[:, among] @ weights / np.maximum(weights.sum(axis=0), 1)

    @property
    def leads(self) -> Doubles:
        """The leads in standard deviations of the scores, so that categories can be pooled."""
        gap = self.mean(self.scores, self.positive) - self.mean(self.scores, ~self.positive)
        return gap / (self.scores[0].std() or 1)

    @property
    def answers_lost(self) -> Doubles:
        """The fall in recall plus the rise in false alarms, which is the fall in Youden's J."""
        before, after = self.mean(self.accepted, self.positive) - self.mean(
            self.accepted, ~self.positive
        )
        return before - after

    @property
    def has_lead(self) -> bool:
        return bool(np.quantile(self.leads[0], 0.025) > 0)


def result_of(outcome: PairedScores, controls: list[PairedScores], seed: int) -> AblationResult:
    """Measure what an experiment took, and judge that by how far it exceeds the controls' loss."""
    loss = pooled_loss([outcome], seed)
    control_loss = loss_of_any(controls, seed) if controls else np.zeros_like(loss)
    excess = estimate_of(loss - np.maximum(control_loss, 0))
    answers_of_controls = sum(each.answers_lost for each in controls) / max(1, len(controls))
    return AblationResult(
        verdict_of(excess),
        images=len(outcome.sample.positives),
        ap=_ap_change(outcome),
        recall=_recall_change([outcome]),
        loss=estimate_of(loss),
        control_loss=estimate_of(control_loss) if controls else None,
        control_recall=_recall_change(controls) if controls else None,
        excess_loss=excess,
        answers_lost=estimate_of(outcome.answers_lost - np.maximum(answers_of_controls, 0)),
    )


def pooled_loss(outcomes: list[PairedScores], seed: int) -> Doubles:
    """The share of the pooled lead that is lost. The bootstrap draws the categories too."""
    count = len(outcomes)
    draws = np.random.default_rng(seed).multinomial(
        count, np.full(count, 1 / count), intervals.SAMPLES
    )
    weights = np.column_stack([np.ones(count), draws.T])
    before, after = np.einsum("cts,cs->ts", [outcome.leads for outcome in outcomes], weights)
    return 1 - after / np.maximum(before, before[0] / 100)


def loss_of_any(outcomes: list[PairedScores], seed: int) -> Doubles:
    """The pooled loss, and then bootstrap samples that each draw a single category.

    Their spread is that of one more category's loss. That of `pooled_loss` is the mean's, which
    narrows with every category added, however much they differ.
    """
    each = np.array([pooled_loss([outcome], seed)[1:] for outcome in outcomes])
    samples = np.arange(intervals.SAMPLES)
    return np.append(pooled_loss(outcomes, seed)[0], each[samples % len(each), samples])


def estimate_of(values: Doubles) -> Estimate:
    """Make an estimate of a measured value that is followed by its bootstrap samples."""
    return Estimate(float(values[0]), intervals.percentile_interval(float(values[0]), values[1:]))


def rate_change(accepted: Bools) -> Change:
    """Return the share accepted before and after, from decisions shaped (2, images)."""
    shares = accepted.mean(axis=1).tolist()
    return Change(
        *(Estimate(share, intervals.share_interval(share, accepted.shape[1])) for share in shares)
    )


def _recall_change(outcomes: list[PairedScores]) -> Change:
    return rate_change(np.hstack([outcome.accepted[:, outcome.positive] for outcome in outcomes]))


def _ap_change(outcome: PairedScores) -> Change:
    positive, draws = outcome.positive, outcome.draws[:, 1:].astype(np.uint8)

    def estimate(scores: Doubles) -> Estimate:
        ap = average_precision(scores, positive)
        resampled = resampled_average_precision(scores, positive, draws, np.arange(len(scores)))
        return Estimate(ap, intervals.score_interval(ap, resampled, int(positive.sum())))

    return Change(*map(estimate, outcome.scores))


def verdict_of(loss: Estimate) -> Verdict:
    """Judge a loss: relied on if its whole interval lies above MARGIN, and not if below."""
    low, high = loss.interval
    return "relied_on" if low > MARGIN else "not_relied_on" if high < MARGIN else "undecided"


def independent_images(study: Study, sample: TestSample) -> int:
    """The number of groups on the sample's smaller side."""
    groups = study.design.split.groups
    return min(len(np.unique(groups[side])) for side in (sample.positives, sample.negatives))


def obstacle_to(study: Study, classifier: str, sample: TestSample) -> str:
    """Why no experiment on this sample can be made, as a clause. Empty where one can."""
    if obstacle := study.predictor(classifier).obstacle(sample.category):
        return obstacle
    if sample.category not in study.design.modelled:
        return "the background class has no model of its own"
    if independent_images(study, sample) < MIN_IMAGES:
        return f"it needs {MIN_IMAGES} test images on each side"
    return ""
