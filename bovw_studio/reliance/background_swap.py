"""Whether a model relies on backdrops, shown by pasting subjects on other images' backdrops.

Each test image's subject goes once on a backdrop that is typical of its own category, and once on
one of another. Both collages are equally crude, so the first is the control of the second.
"""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from bovw_studio.arrays import Image, Ints
from bovw_studio.checks.backdrops import Backdrops
from bovw_studio.checks.findings import Finding
from bovw_studio.features.subjects import subject_box, subject_mask
from bovw_studio.features.view import View
from bovw_studio.reliance.ablation import Ablation, TestSample
from bovw_studio.reliance.ablation_result import AblationResult
from bovw_studio.reliance.paired_scores import NO_LEAD, PairedScores, obstacle_to, result_of
from bovw_studio.study.study import Study

MAX_POSITIVES = 40
MAX_NEGATIVES = 60
_INPAINTING_SIDE = 48


class BackgroundSwaps:
    """It pastes subjects on other backdrops, and remembers them: findings share negatives."""

    def __init__(self, ablation: Ablation, backdrops: Backdrops) -> None:
        self.ablation, self._backdrops, study = ablation, backdrops, ablation.study
        labels, train = study.dataset.labels, study.design.split.train
        self._donors = np.flatnonzero(train & (backdrops.suggested == labels))
        has_donors = np.isin(labels, labels[self._donors])
        self._usable = np.flatnonzero((backdrops.suggested >= 0) & has_donors)
        self.view = lru_cache(4 * MAX_NEGATIVES)(self._view)

    def sample(self, category: int) -> TestSample:
        sample = self.ablation.sample(category, self._usable, MAX_POSITIVES)
        negatives = sample.negatives[np.isin(sample.negatives, self._usable)]
        return replace(sample, negatives=negatives[:MAX_NEGATIVES])

    def _view(self, row: int, category: int) -> View:
        """The image's subject, on a backdrop that is typical of a category."""
        self.ablation.progress.check()
        study = self.ablation.study
        donors: Ints = self._donors[study.dataset.labels[self._donors] == category]
        donor = int(np.random.default_rng([study.settings.seed, row]).choice(donors))
        return self.ablation.view_of(row, collage(study, self._backdrops, row, donor))


def collage(study: Study, backdrops: Backdrops, row: int, donor: int) -> Image:
    """One image's subject on another's backdrop, from which its own subject has been painted out."""
    image, scene = study.read(row), study.read(donor)
    size, side = image.shape[1::-1], _INPAINTING_SIDE
    small = cv2.resize(scene, (side, side), interpolation=cv2.INTER_AREA)
    hole = subject_box(backdrops.subjects[donor], side, side).astype(np.uint8)
    filling = cv2.resize(cv2.inpaint(small, hole, 3, cv2.INPAINT_TELEA), size)
    box = subject_box(backdrops.subjects[donor], *image.shape[:2])
    empty = np.where(box[..., None], filling, cv2.resize(scene, size))
    subject = subject_mask(backdrops.subjects[row], *image.shape[:2])
    return np.where(subject[..., None], image, empty)


def background_swap_test(
    swaps: BackgroundSwaps, classifier: str, finding: Finding
) -> AblationResult:
    """Measure the loss of the lead that a category has with each subject on its usual backdrop."""
    study = swaps.ablation.study
    sample, labels = swaps.sample(study.category_number(finding.category)), study.dataset.labels
    if obstacle := obstacle_to(study, classifier, sample):
        return AblationResult("undecided", obstacle)
    rows, count = sample.rows.tolist(), len(sample.positives)
    usual = [swaps.view(row, int(labels[row])) for row in rows]
    # The category's subjects go on its negatives' backdrops, so both sides then have the same.
    others = np.resize(labels[sample.negatives], count).tolist()
    swapped = [*map(swaps.view, rows[:count], others), *usual[count:]]
    outcome = PairedScores.judged(study, classifier, sample, [*usual, *swapped])
    if not outcome.has_lead:
        return NO_LEAD
    # The collages on usual backdrops are the control, so the loss is already the excess.
    return replace(result_of(outcome, [], study.settings.seed), loss=None)
