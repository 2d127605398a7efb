"""Whether a model relies on a part that is the same in every image, such as one corner.

No image lacks the part, so the control hides its mirror image, which lies as far from the middle.
"""

from collections.abc import Iterator

import numpy as np

from bovw_studio.arrays import Mask
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.marks.user_marks import HidePart
from bovw_studio.datasets.regions import stretched
from bovw_studio.reliance.ablation import Ablation
from bovw_studio.reliance.ablation_result import AblationResult
from bovw_studio.reliance.paired_scores import (
    NO_LEAD,
    PairedScores,
    ap_change,
    estimate_of,
    obstacle_to,
    pooled_loss,
    recall_change,
    verdict_of,
)

MAX_OVERLAP = 0.2


def fixed_part_test(
    ablation: Ablation, classifier: str, finding: Finding, part: HidePart
) -> AblationResult:
    """Without a control it can acquit, but not convict: any model loses by its subject's loss."""
    study, sample, seed = ablation.study, ablation.sample_of(finding), ablation.study.settings.seed
    if obstacle := obstacle_to(study, classifier, sample):
        return AblationResult("undecided", obstacle)
    plain = [ablation.plain(row) for row in sample.rows.tolist()]

    def hide(mask: Mask) -> PairedScores:
        hidden = []
        for view in plain:
            ablation.progress.check()
            hidden.append(view.hiding(stretched(mask, *view.mask_shape)))
        scores, accepted = study.predictor(classifier).judge([*plain, *hidden], sample.category)
        return PairedScores.of(study, sample, scores.reshape(2, -1), accepted.reshape(2, -1))

    mask = part.region.mask(part.region.rows, part.region.columns)
    outcome = hide(mask)
    if not outcome.has_lead:
        return AblationResult("undecided", NO_LEAD)
    apart = next((each for each in _elsewhere(mask) if each[mask].mean() <= MAX_OVERLAP), None)
    control = None if apart is None else hide(apart)
    loss = pooled_loss([outcome], seed)
    control_loss = pooled_loss([control], seed) if control else np.zeros_like(loss)
    excess = estimate_of(loss - np.maximum(control_loss, 0))
    verdict = verdict_of(excess)
    lacks_control = not control and verdict != "not_relied_on"
    return AblationResult(
        "undecided" if lacks_control else verdict,
        "so large a part leaves no other part to compare it with" if lacks_control else "",
        images=len(sample.positives),
        ap=ap_change(outcome),
        recall=recall_change([outcome]),
        loss=estimate_of(loss),
        control_loss=estimate_of(control_loss) if control else None,
        control_recall=recall_change([control]) if control else None,
        excess_loss=excess,
    )


def _elsewhere(mask: Mask) -> Iterator[Mask]:
    """The part's mirror images, and then the part moved by its own length, where there is room."""
    yield from (np.flip(mask, axes) for axes in ((0, 1), 1, 0))
    for axis in (1, 0):
        lines = np.flatnonzero(mask.any(axis=1 - axis))
        length = int(np.ptp(lines)) + 1
        if lines[-1] + length < mask.shape[axis]:
            yield np.roll(mask, length, axis)
