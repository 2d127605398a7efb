"""Blind baselines: models that cannot see the subject, and how well they name the category anyway.

A list of known artifacts can never show that a dataset has no shortcut. One of these can show that
something other than the subject gives the label away, whatever that is.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from bovw_studio.arrays import Array, Bytes, Doubles, Floats, Ints, require
from bovw_studio.checks.artifacts.blind_inputs import CELLS, RIM, TAGS
from bovw_studio.checks.artifacts.survey import Survey
from bovw_studio.checks.association import independent_count
from bovw_studio.checks.check import Check, CheckInput
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.evaluation.accuracy import Accuracy
from bovw_studio.evaluation.intervals import Interval, bootstrap_draws
from bovw_studio.work.workers import Work

SEES = {
    "file": "the file's size, format and camera",
    "rim": "the outer tenth of each side",
    "backdrop": "the backdrop round the subject",
}
"""By id. Each completes "A model that sees only ..."."""
FEW_IMAGES = 0.25
"""A baseline whose interval is wider than this could have missed a strong shortcut."""
MIN_Z = 3.3
"""Standard errors above chance. Folds share training images, so they stray more than guesses do."""
DOUBTFUL_Z = 2.0
MIN_GAIN = 0.05
"""The share of the way from chance to perfect below which a baseline is not worth a word.

Where only both sides together are above chance, each must gain this much outright.
"""
MIN_TRANSFER = 0.5
"""From this transfer on, the rim is more of what lies in the middle."""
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
    """How well a blind model names the images of one side of the split."""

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


@dataclass(frozen=True, eq=False)
class Baseline:
    """The scores of one blind model, in training and in the test."""

    held_out: BlindScore
    """By cross-validation among the training images."""
    test: BlindScore
    guessed: Ints | None = None
    """Each entry's category by this model, or -1. None in an audit of release 1.1.0."""
    carried_by: tuple[str, ...] = ()
    """The inputs that tell the most by themselves, where it is above chance."""
    transfer: float | None = None
    """The share of the rim's gain that holds in the middle of the image, if it has a gain."""

    @property
    def is_above_chance(self) -> bool:
        """On either side, or on both together."""
        sides = self.held_out, self.test
        together = self._pooled_z > MIN_Z and min(each.gain for each in sides) > MIN_GAIN
        return together or any(each.is_above_chance for each in sides)

    @property
    def is_doubtful(self) -> bool:
        """High, but on too few images or groups to rule out luck."""
        is_high = self._is_high(self.held_out) or self._is_high(self.test)
        return is_high and self._pooled_z > DOUBTFUL_Z and not self.is_above_chance

    @property
    def is_quiet(self) -> bool:
        return not (self.is_above_chance or self.is_doubtful)

    @property
    def test_shares_it(self) -> bool:
        return self.test.gain >= self.held_out.gain / 2

    def reach(self, accuracy: float) -> float:
        """How much of the way it gets from chance to a model of this accuracy, up to all of it."""
        if not self.is_above_chance:
            return 0.0
        # What only training shows can be learned all the same.
        gain = max(self.held_out.gain, (self.held_out.gain + self.test.gain) / 2)
        return gain / max(accuracy - self.held_out.chance, gain) if gain > 0 else 0.0

    @property
    def _pooled_z(self) -> float:
        return (self.held_out.z + self.test.z) / math.sqrt(2)

    @staticmethod
    def _is_high(score: BlindScore) -> bool:
        return score.gain >= (1 - score.chance) / 2


@dataclass(frozen=True)
class BlindBaselines(Check):
    """The models that see only an image's file or its rim. Backdrops have a check of their own."""

    tag: ClassVar[str] = "baselines"
    title: ClassVar[str] = "Blind baselines"
    by_id: dict[str, Baseline]

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "BlindBaselines":
        return cls(blind_baselines(given.data, given.result(Survey), work))

    def validate(self, data: SplitDataset) -> None:
        require(self.by_id.keys() <= {"file", "rim"}, "baselines")

    def lacking(self) -> dict[str, str]:
        is_old = any(each.guessed is None for each in self.by_id.values())
        return {"counter_examples": "Counter-examples"} if is_old else {}

    def baselines(self) -> dict[str, Baseline]:
        return self.by_id

    def first_news(self, data: SplitDataset) -> Iterator[str]:
        for name, baseline in self.by_id.items():
            score, sees = baseline.held_out, f"A model that sees only {SEES[name]}"
            if baseline.is_above_chance:
                right = f"{score.mean_class_accuracy:.0%} of the time"
                yield f"{sees} is right {right}, where guessing gives {score.chance:.0%}."
            else:
                yield f"{sees} is not clearly better than guessing."

    def not_checked(self, given: CheckInput) -> Iterator[str]:
        if not self.by_id:
            yield "Blind baselines, since there are too few training images to hold any out."
        quiet = [each.held_out.interval for each in self.by_id.values() if each.is_quiet]
        if any(high - low > FEW_IMAGES for low, high in quiet):
            yield "With so few images, a blind baseline could have missed even a strong shortcut."


def blind_baselines(data: SplitDataset, survey: Survey, work: Work) -> dict[str, Baseline]:
    """Train the baselines that need no features. There are none if no fold can be held out."""
    seen = {"file": _file_inputs(survey, data), "rim": _rim_inputs(survey)}
    found = {}
    for name, inputs in seen.items():
        work.progress.begin(f"Training a model that sees only the {name}")
        if baseline := _blind_baseline(data, inputs, work):
            found[name] = baseline
    if (rim := found.get("rim")) and rim.is_above_chance:
        found["rim"] = replace(rim, transfer=_transfer(data, survey, work))
    return found


def _blind_baseline(data: SplitDataset, inputs: dict[str, Floats], work: Work) -> Baseline | None:
    """Train and score a forest on these inputs, each named as the user would know it."""
    rows, test = data.evenly_shuffled[:MAX_TRAINING], np.flatnonzero(data.split.test)
    test = np.sort(np.random.default_rng(data.seed).permutation(test)[:MAX_TEST])
    vectors = np.hstack(list(inputs.values()))
    guessed = guesses(data, partial(extra_trees, data), vectors, rows, test, work)
    baseline = measure_guesses(data, guessed)
    if not (baseline and baseline.is_above_chance):
        return baseline
    return replace(baseline, carried_by=_carriers(data, inputs, rows, work))


def guesses(
    data: SplitDataset,
    fit: Fit,
    vectors: Floats,
    rows: Ints,
    test: Ints,
    work: Work,
    shown: Floats | None = None,
) -> Ints:
    """Guess each entry's category, or -1: out of fold for `rows`, and by all folds for `test`.

    The models train on `vectors`, and then name the images by those, or else by the `shown` ones.
    """
    labels, folds = data.dataset.labels, data.split.folds[rows]
    asked = vectors if shown is None else shown

    def run_fold(fold: int) -> tuple[Ints, Array]:
        training, held = rows[folds != fold], rows[folds == fold]
        scores = fit(vectors[training], labels[training])(asked[np.append(held, test)])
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


def measure_guesses(data: SplitDataset, guessed: Ints) -> Baseline | None:
    """Score guesses on both sides of the split, unless a side lacks two categories."""
    sides = [np.flatnonzero(side & (guessed >= 0)) for side in (data.split.train, data.split.test)]
    if any(len(np.unique(data.dataset.labels[side])) < 2 for side in sides):
        return None
    return Baseline(_score(data, guessed, sides[0]), _score(data, guessed, sides[1]), guessed)


def _transfer(data: SplitDataset, survey: Survey, work: Work) -> float | None:
    """Train on the colours of the rims, and return the share of the gain that holds on the middles.

    It is near 1 for a forest, which is the same all over, and near 0 for a leaf on a table. There is
    none where colours have no clear gain to keep.
    """
    assert survey.blind
    assert survey.blind.middles is not None
    rims, middles = map(_colour_statistics, (survey.blind.rims, survey.blind.middles))
    fit, rows = partial(extra_trees, data), data.evenly_shuffled[:MAX_TRAINING]
    answers = (guesses(data, fit, rims, rows, rows[:0], work, shown) for shown in (rims, middles))
    own, moved = (_point_score(data, each, np.flatnonzero(each >= 0)) for each in answers)
    return moved.gain / own.gain if own.is_above_chance else None


def _score(data: SplitDataset, guessed: Ints, rows: Ints) -> BlindScore:
    labels, groups = data.dataset.labels[rows], data.split.groups[rows]
    draws = bootstrap_draws(labels, groups, data.seed)
    accuracy = Accuracy.of(guessed[rows] == labels, labels, groups, draws)
    return replace(_point_score(data, guessed, rows), interval=accuracy.per_class_interval)


def _point_score(data: SplitDataset, guessed: Ints, rows: Ints) -> BlindScore:
    """Without an interval, whose bootstrap takes longer than the training."""
    labels, groups = data.dataset.labels[rows], data.split.groups[rows]
    right, present = guessed[rows] == labels, np.unique(labels)
    recalls = {data.dataset.categories[at]: float(right[labels == at].mean()) for at in present}
    # Guesses that ignore the label name each category as often inside it as outside.
    rates = np.bincount(guessed[rows], minlength=present.max() + 1)[present] / len(rows)
    counts = np.array([independent_count(groups[labels == label]) for label in present])
    chance = 1 / len(present)
    variances: Doubles = np.maximum(rates * (1 - rates), chance * (1 - chance)) / counts
    mean, error = float(np.mean([*recalls.values()])), float(np.sqrt(variances.sum()) * chance)
    return BlindScore(mean, (0.0, 1.0), chance, error, recalls)


def _carriers(
    data: SplitDataset, inputs: dict[str, Floats], rows: Ints, work: Work
) -> tuple[str, ...]:
    """Each input is tried alone, since width and shape would share the credit in one model."""
    fit, gains = partial(extra_trees, data, trees=_TREES_PER_INPUT), {}
    for name, vectors in inputs.items():
        if np.ptp(vectors[rows], axis=0).any():
            guessed = guesses(data, fit, vectors, rows, rows[:0], work)
            alone = _point_score(data, guessed, np.flatnonzero(guessed >= 0))
            if alone.is_above_chance:
                gains[name] = alone.gain
    ranked = sorted(gains, key=lambda name: -gains[name])[:_MOST_CARRIERS]
    return tuple(name for name in ranked if gains[name] >= gains[ranked[0]] / 2)


def extra_trees(data: SplitDataset, vectors: Floats, labels: Ints, trees: int = _TREES) -> Scoring:
    """Fit tree by tree: `ExtraTreesClassifier` resets the warning filters, which threads share."""
    from sklearn.tree import ExtraTreeClassifier  # It takes a second to import.

    tree = partial(ExtraTreeClassifier, min_samples_leaf=2, class_weight="balanced")
    seeds = np.random.RandomState(data.seed).randint(2**31 - 1, size=trees)
    forest = [tree(random_state=seed).fit(vectors, labels) for seed in seeds]

    def score(others: Array) -> Array:
        table = np.zeros((len(others), len(data.dataset.categories)), np.float32)
        table[:, np.unique(labels)] = sum(each.predict_proba(others) for each in forest) / trees
        return table

    return score


def _file_inputs(survey: Survey, data: SplitDataset) -> dict[str, Floats]:
    """Return each file's properties, but not its length, which depends on what the picture shows."""
    assert survey.blind
    rows, columns = survey.reading("size", "rows"), survey.reading("size", "columns")
    sizes = {
        "image width": np.log(columns),
        "image height": np.log(rows),
        "aspect ratio": np.log(columns / rows),
    }
    inputs = {
        **({} if data.dataset.choices.crop_boxes else sizes),  # A box's size is its object's.
        "file format": survey.reading("encoding", "format"),
        "JPEG quality": survey.reading("encoding", "quality"),
        **dict(zip(TAGS, survey.blind.tags.T, strict=True)),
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


def _colour_statistics(cells: Bytes) -> Floats:
    """Describe (entries, cells, 3) colours whatever their order, by quantiles of tone and of tint."""
    red, green, blue = np.moveaxis(cells.astype(np.float32), 2, 0)
    channels = red + green + blue, red - green, blue - green
    quantiles = np.quantile(channels, [0.1, 0.3, 0.5, 0.7, 0.9], axis=2)
    return np.asarray(quantiles.reshape(-1, len(cells)).T, np.float32)
