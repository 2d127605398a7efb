"""Blind baselines: models that cannot see the subject, and how well they name the category anyway.

A list of known artifacts can never show that a dataset has no shortcut. One of these can show that
it has one, whatever that is.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bovw_studio.arrays import Array, Doubles, Floats, Ints, require
from bovw_studio.checks.artifacts.blind_inputs import CELLS, RIM, TAGS
from bovw_studio.checks.artifacts.survey import Survey
from bovw_studio.checks.association import independent_count
from bovw_studio.evaluation.accuracy import Accuracy
from bovw_studio.evaluation.intervals import Interval, bootstrap_draws
from bovw_studio.study.design import Design
from bovw_studio.wording import listed
from bovw_studio.work.workers import Work

SEES = {
    "file": "the file's size, format and camera",
    "rim": "the outer tenth of each side",
    "backdrop": "the backdrop round the subject",
}
"""By id. Each completes "A model that sees only ..."."""
MIN_Z = 3.3
"""Standard errors above chance. Folds share training images, so they stray more than guesses do."""
DOUBTFUL_Z = 2.0
MIN_GAIN = 0.05
"""The share of the way from chance to perfect below which a baseline is not worth a word.

Where only both sides together are above chance, each must gain this much outright.
"""
MAX_TRAINING = 6_000
MAX_TEST = 10_000
_TREES = 48
_TREES_PER_INPUT = 8
_MOST_CARRIERS = 3

Scoring = Callable[[Array], Array]
Fit = Callable[[Floats, Ints], Scoring]
"""From vectors and their labels, to a function that scores other vectors for every category."""


@dataclass(frozen=True)
class BlindScore:
    mean_class_accuracy: float
    interval: Interval
    chance: float
    standard_error: float
    """Of the accuracy of guesses that ignore the label."""
    per_category: dict[str, float]

    def __post_init__(self) -> None:
        require(0 < self.chance < 1 and self.standard_error > 1e-9, "chance")

    @property
    def gain(self) -> float:
        return self.mean_class_accuracy - self.chance

    @property
    def z(self) -> float:
        return self.gain / self.standard_error

    @property
    def is_above_chance(self) -> bool:
        return self.z > MIN_Z and self.gain > MIN_GAIN * (1 - self.chance)


@dataclass(frozen=True)
class Baseline:
    held_out: BlindScore
    """By cross-validation among the training images."""
    test: BlindScore
    carried_by: tuple[str, ...] = ()
    """The inputs that tell the most by themselves, where it is above chance."""
    control: BlindScore | None = None
    """In training, of a model that sees only where the subject was hidden."""

    @property
    def is_confounded(self) -> bool:
        """Whether the shape of what hides the subject explains it, so that it shows nothing."""
        if not self.control or not (self.control.is_above_chance or self._is_high(self.control)):
            return False
        margin = max(2 * self.held_out.standard_error, self.held_out.gain / 4)
        return self.held_out.gain - self.control.gain < margin

    @property
    def is_above_chance(self) -> bool:
        """On either side, or on both together."""
        sides = self.held_out, self.test
        together = self._pooled_z > MIN_Z and min(each.gain for each in sides) > MIN_GAIN
        return (together or any(each.is_above_chance for each in sides)) and not self.is_confounded

    @property
    def is_doubtful(self) -> bool:
        """High, but on too few images or groups to rule out luck."""
        is_high = self._is_high(self.held_out) or self._is_high(self.test)
        return (
            is_high
            and self._pooled_z > DOUBTFUL_Z
            and not (self.is_above_chance or self.is_confounded)
        )

    @property
    def test_shares_it(self) -> bool:
        return self.test.gain >= self.held_out.gain / 2

    def reach(self, accuracy: float) -> float:
        """How much of the way it gets from chance to a model of this accuracy, up to all of it."""
        if not self.is_above_chance:
            return 0.0
        sides = self.held_out, self.test
        shown = [each for each in sides if each.is_above_chance] or [
            min(sides, key=lambda s: s.gain)
        ]
        return max(each.gain / max(accuracy - each.chance, each.gain) for each in shown)

    @property
    def _pooled_z(self) -> float:
        return (self.held_out.z + self.test.z) / math.sqrt(2)

    @staticmethod
    def _is_high(score: BlindScore) -> bool:
        return score.gain >= (1 - score.chance) / 2


def blind_baselines(design: Design, survey: Survey, work: Work) -> dict[str, Baseline]:
    """Those that every preset has. There are none where no fold can be held out."""
    assert survey.blind
    sizes, encodings = (
        np.column_stack([survey.reading(kind, field) for field in fields])
        for kind, fields in (("size", ("rows", "columns")), ("encoding", ("format", "quality")))
    )
    seen = {"file": file_inputs(sizes, encodings, survey.blind.tags), "rim": _rim_inputs(survey)}
    found = {}
    for name, inputs in seen.items():
        work.progress.begin(f"Training a model that sees only the {name}")
        if baseline := blind_baseline(design, inputs, work):
            found[name] = baseline
    return found


def blind_baseline(design: Design, inputs: dict[str, Floats], work: Work) -> Baseline | None:
    """Of a forest on these inputs, each named as the user would know it."""
    rows, test = design.evenly_shuffled[:MAX_TRAINING], np.flatnonzero(design.split.test)
    test = np.sort(np.random.default_rng(design.seed).permutation(test)[:MAX_TEST])
    vectors = np.hstack(list(inputs.values()))
    guessed = guesses(design, partial(extra_trees, design), vectors, rows, test, work)
    baseline = measure_guesses(design, guessed)
    if not (baseline and baseline.is_above_chance):
        return baseline
    return replace(baseline, carried_by=_carriers(design, inputs, rows, work))


def early_baseline_sentence(name: str, baseline: Baseline) -> str:
    """Before there is a real model to set beside it."""
    score, sees = baseline.held_out, f"A model that sees only {SEES[name]}"
    if not baseline.is_above_chance:
        return f"{sees} is not clearly better than guessing."
    carried = f" It goes by {listed(baseline.carried_by)}." if baseline.carried_by else ""
    return (
        f"{sees} is right {score.mean_class_accuracy:.0%} of the time, where guessing gives "
        f"{score.chance:.0%}.{carried}"
    )


def guesses(design: Design, fit: Fit, vectors: Floats, rows: Ints, test: Ints, work: Work) -> Ints:
    """Each entry's guessed category, or -1: out of fold for `rows`, and by all folds for `test`."""
    labels, folds = design.dataset.labels, design.split.folds[rows]

    def run_fold(fold: int) -> tuple[Ints, Array]:
        training, held = rows[folds != fold], rows[folds == fold]
        scores = fit(vectors[training], labels[training])(vectors[np.append(held, test)])
        return held, scores

    usable = [
        at for at in np.unique(folds).tolist() if len(np.unique(labels[rows[folds != at]])) > 1
    ]
    guessed, votes = np.full(len(labels), -1), []
    for held, scores in work.spread(run_fold, usable):
        guessed[held] = scores[: len(held)].argmax(axis=1)
        votes.append(scores[len(held) :])
    if votes:
        guessed[test] = np.sum(votes, axis=0).argmax(axis=1)
    return guessed


def measure_guesses(design: Design, guessed: Ints) -> Baseline | None:
    sides = [
        np.flatnonzero(side & (guessed >= 0)) for side in (design.split.train, design.split.test)
    ]
    if any(len(np.unique(design.dataset.labels[side])) < 2 for side in sides):
        return None
    return Baseline(_score(design, guessed, sides[0]), _score(design, guessed, sides[1]))


def _score(design: Design, guessed: Ints, rows: Ints) -> BlindScore:
    labels, groups = design.dataset.labels[rows], design.split.groups[rows]
    right, present = guessed[rows] == labels, np.unique(labels)
    accuracy = Accuracy.of(right, labels, groups, bootstrap_draws(labels, groups, design.seed))
    # Guesses that ignore the label name each category as often inside it as outside.
    rates = np.bincount(guessed[rows], minlength=present.max() + 1)[present] / len(rows)
    counts = np.array([independent_count(groups[labels == label]) for label in present])
    chance = 1 / len(present)
    variances: Doubles = np.maximum(rates * (1 - rates), chance * (1 - chance)) / counts
    return BlindScore(
        accuracy.per_class,
        accuracy.per_class_interval,
        chance,
        float(np.sqrt(variances.sum()) * chance),
        {design.dataset.categories[at]: float(right[labels == at].mean()) for at in present},
    )


def _carriers(design: Design, inputs: dict[str, Floats], rows: Ints, work: Work) -> tuple[str, ...]:
    """Each input is tried alone, since width and shape would share the credit in one model."""
    fit, gains = partial(extra_trees, design, trees=_TREES_PER_INPUT), {}
    for name, vectors in inputs.items():
        if np.ptp(vectors[rows], axis=0).any():
            guessed = guesses(design, fit, vectors, rows, rows[:0], work)
            alone = _score(design, guessed, np.flatnonzero(guessed >= 0))
            if alone.is_above_chance:
                gains[name] = alone.gain
    ranked = sorted(gains, key=lambda name: -gains[name])[:_MOST_CARRIERS]
    return tuple(name for name in ranked if gains[name] >= gains[ranked[0]] / 2)


def extra_trees(design: Design, vectors: Floats, labels: Ints, trees: int = _TREES) -> Scoring:
    """Tree by tree: `ExtraTreesClassifier` resets the warning filters, which our threads share."""
    from sklearn.tree import ExtraTreeClassifier  # It takes a second to import.

    tree = partial(ExtraTreeClassifier, min_samples_leaf=2, class_weight="balanced")
    seeds = np.random.RandomState(design.seed).randint(2**31 - 1, size=trees)
    forest = [tree(random_state=seed).fit(vectors, labels) for seed in seeds]

    def score(others: Array) -> Array:
        table = np.zeros((len(others), len(design.dataset.categories)), np.float32)
        table[:, np.unique(labels)] = sum(each.predict_proba(others) for each in forest) / trees
        return table

    return score


def file_inputs(sizes: Array, encodings: Array, tags: Ints) -> dict[str, Floats]:
    """From each file's (rows, columns), its (format, quality), and the codes of its TAGS.

    Not its length in bytes, which depends on what the picture shows.
    """
    rows, columns = sizes.T
    inputs = {
        "image width": np.log(columns),
        "image height": np.log(rows),
        "aspect ratio": np.log(columns / rows),
        "file format": encodings[:, 0],
        "JPEG quality": encodings[:, 1],
        **dict(zip(TAGS, tags.T, strict=True)),
    }
    return {
        name: np.nan_to_num(v, nan=-1).astype(np.float32)[:, None] for name, v in inputs.items()
    }


def _rim_inputs(survey: Survey) -> dict[str, Floats]:
    assert survey.blind
    down, _ = np.nonzero(RIM)
    sides = {
        "the top edge": down == 0,
        "the bottom edge": down == CELLS - 1,
        "the sides": (down > 0) & (down < CELLS - 1),
    }
    rims = survey.blind.rims.astype(np.float32)
    return {name: rims[:, cells].reshape(len(rims), -1) for name, cells in sides.items()}
