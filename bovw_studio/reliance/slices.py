"""Weak slices: kinds of image within a category that a model names wrongly far more often.

They need only the model's answers and the study's features, so a table of predictions has them too.
Eyuboglu et al. (2022) set the task, with Domino. `evaluation.error_regions` has the test.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import false_discovery_control

from bovw_studio.arrays import Ints, require
from bovw_studio.evaluation.error_regions import ErrorRegion, find_error_region, kinds_in
from bovw_studio.reliance.counter_examples import Answers
from bovw_studio.reliance.suspects import Suspect
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

FALSE_DISCOVERIES = 0.03
"""The expected share of false slices among those of one model, by Benjamini and Hochberg's rule."""
MIN_DROP = 0.15
"""A slice is less accurate than the rest of its category by at least this much."""

_MOST_IMAGES = 20_000
"""Of one category, beyond which a seeded sample stands for it."""


@dataclass(frozen=True, eq=False)
class Slice:
    """Some held-out images of one category, on which a model is weak."""

    category: str
    rows: Ints
    """Its mistakes and then its other images, each with the most typical first."""
    mistakes: int
    rest: Ints
    """The category's held-out images that are in no slice."""
    rest_accuracy: float
    taken_for: str
    """The commonest of its wrong answers."""
    p_value: float
    has_wrong_labels: bool
    """Whether most of its mistakes look like wrong labels, and so may be no fault of the model's."""
    words: tuple[str, ...] = ()
    """What sets it apart from the rest, if the text network has found anything."""

    def __post_init__(self) -> None:
        require(self.rows.ndim == self.rest.ndim == 1, "slice")
        require(0 < self.mistakes <= len(self.rows), "slice")

    @property
    def accuracy(self) -> float:
        return 1 - self.mistakes / len(self.rows)


def find_slices(
    study: Study, answers: Answers, suspects: Sequence[Suspect], work: Work
) -> tuple[Slice, ...]:
    """Return a model's weak slices, the least accurate first. The `suspects` are the study's own."""
    seed = study.settings.seed

    def search(category: int) -> tuple[Ints, ErrorRegion | None]:
        rows = np.flatnonzero((answers.labels == category) & (answers.named >= 0))
        rows = np.sort(np.random.default_rng(seed).permutation(rows)[:_MOST_IMAGES])
        wrong, cases = ~answers.right[rows], answers.groups[rows]
        return rows, find_error_region(study.encoded.vectors(rows), wrong, cases, seed)

    searched = work.map("Seeking weak slices", search, range(len(study.categories)), local=True)
    tested = [(rows, region) for rows, region in searched if region]
    rates = false_discovery_control([region.p_value for _, region in tested])
    doubted = np.full(len(answers.labels), -1)
    for suspect in (each for each in suspects if each.is_typical):
        doubted[suspect.row] = study.category_number(suspect.suggested)
    found = [
        _slice(study, answers, rows[kind], np.delete(rows, region.members), region, doubted)
        for (rows, region), rate in zip(tested, rates, strict=True)
        if rate <= FALSE_DISCOVERIES and not answers.right[rows[region.members]].all()
        for kind in kinds_in(region.members, study.encoded.vectors(rows), ~answers.right[rows])
    ]
    weak = (each for each in found if each.accuracy <= each.rest_accuracy - MIN_DROP)
    return tuple(sorted(weak, key=lambda each: each.accuracy))


def _slice(
    study: Study, answers: Answers, rows: Ints, rest: Ints, region: ErrorRegion, doubted: Ints
) -> Slice:
    wrong = rows[~answers.right[rows]]
    # A label is in doubt if the study's best model is sure of this answer too, and the subject agrees.
    is_doubted = doubted[wrong] == answers.named[wrong]
    if answers.by_subject is not None:
        is_doubted &= answers.by_subject[wrong] != answers.labels[wrong]
    return Slice(
        category=study.categories[answers.labels[rows[0]]],
        rows=np.append(wrong, rows[answers.right[rows]]),
        mistakes=len(wrong),
        rest=rest,
        rest_accuracy=float(answers.right[rest].mean()),
        taken_for=study.categories[np.bincount(answers.named[wrong]).argmax()],
        p_value=region.p_value,
        has_wrong_labels=bool(is_doubted.mean() > 0.5),
    )
