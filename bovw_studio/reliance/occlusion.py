"""Whether a model relies on a region or a trait, shown by taking it away.

The artifact is taken away on both sides: from the category's test images, and in the same shapes
from its negatives. The unchanged model scores both.
Hiding anything costs something, so the control does the same to categories without the artifact.
What it costs differs by category, so the loss must exceed what any one of them might lose.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bovw_studio.arrays import Ints, Mask
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.marks.user_marks import HidePart
from bovw_studio.datasets.regions import stretched
from bovw_studio.explain.heatmaps import Explainer
from bovw_studio.reliance import paired_scores
from bovw_studio.reliance.ablation import Ablation, TestSample
from bovw_studio.reliance.ablation_result import MIN_IMAGES, AblationResult, Change
from bovw_studio.reliance.paired_scores import NO_LEAD, PairedScores, obstacle_to, result_of

_CONTROLS = 6
_IMAGES_PER_CONTROL = 20
_PLANTED = 50
_HEAT_MAPS = 12
_MAX_OVERLAP = 0.2
"""Of a fixed part with the place that serves as its control."""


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
        return NO_LEAD

    intervention = finding.intervention
    needs_control = not isinstance(intervention, EqualiseTrait) or intervention.has_side_effects
    controls = _controls(ablation, classifier, finding) if needs_control else []
    if needs_control and not controls:
        obstacle = "no category has enough images without it to compare with"
        return AblationResult("undecided", obstacle)
    evidence = result_of(outcome, controls, study.settings.seed)
    assert evidence.loss
    # A response to something that training never showed on this category is a coincidence.
    shown = study.design.split.train[finding.images].sum()
    is_unseen = shown < min(MIN_IMAGES, study.design.train_counts[sample.category] / 10)
    # With two categories, equalising the other one is the experiment over again, and no control.
    is_mirrored = isinstance(intervention, EqualiseTrait) and len(study.categories) == 2
    is_masked = is_mirrored and paired_scores.verdict_of(evidence.loss) == "relied_on"
    is_relied_on = evidence.verdict == "relied_on"
    if (is_relied_on and is_unseen) or (is_masked and not is_relied_on):
        evidence = replace(evidence, verdict="undecided")
    if not finding.marks:
        return evidence
    heat, area = _heat_and_area(ablation, classifier, finding, sample)
    false_alarms = _plant(ablation, classifier, finding, outcome)
    return replace(evidence, false_alarms=false_alarms, heat_share=heat, area_share=area)


def _experiment(
    ablation: Ablation, classifier: str, finding: Finding, sample: TestSample, treat: Sequence[int]
) -> PairedScores:
    rows, to_treat = sample.rows.tolist(), set(treat)
    before = [ablation.plain(row) for row in rows]
    after = [
        ablation.treated(finding, row) if row in to_treat else plain
        for row, plain in zip(rows, before, strict=True)
    ]
    return PairedScores.judged(ablation.study, classifier, sample, [*before, *after])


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
        if paired_scores.independent_images(study, sample) >= MIN_IMAGES:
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
    return paired_scores.rate_change(np.array([outcome.accepted[0, chosen], accepted]))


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


def fixed_part_test(
    ablation: Ablation, classifier: str, finding: Finding, part: HidePart
) -> AblationResult:
    """Test whether a model relies on a part that is the same in every image, such as one corner.

    No image lacks the part, so the control hides its mirror image, which lies as far from the middle.
    Without a control it can acquit, but not convict: any model loses by its subject's loss.
    """
    study, sample = ablation.study, ablation.sample_of(finding)
    if obstacle := obstacle_to(study, classifier, sample):
        return AblationResult("undecided", obstacle)
    plain = [ablation.plain(row) for row in sample.rows.tolist()]

    def hide(mask: Mask) -> PairedScores:
        hidden = []
        for view in plain:
            ablation.progress.check()
            hidden.append(view.hiding(stretched(mask, *view.mask_shape)))
        return PairedScores.judged(study, classifier, sample, [*plain, *hidden])

    mask = part.region.mask(part.region.rows, part.region.columns)
    outcome = hide(mask)
    if not outcome.has_lead:
        return NO_LEAD
    apart = next((each for each in _elsewhere(mask) if each[mask].mean() <= _MAX_OVERLAP), None)
    evidence = result_of(outcome, [] if apart is None else [hide(apart)], study.settings.seed)
    if apart is not None or evidence.verdict == "not_relied_on":
        return evidence
    obstacle = "so large a part leaves no other part to compare it with"
    return replace(evidence, verdict="undecided", obstacle=obstacle)


def _elsewhere(mask: Mask) -> Iterator[Mask]:
    """The part's mirror images, and then the part moved by its own length, where there is room."""
    yield from (np.flip(mask, axes) for axes in ((0, 1), 1, 0))
    for axis in (1, 0):
        lines = np.flatnonzero(mask.any(axis=1 - axis))
        length = int(np.ptp(lines)) + 1
        if lines[-1] + length < mask.shape[axis]:
            yield np.roll(mask, length, axis)
