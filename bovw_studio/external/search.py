"""Choosing how to feed a model and read its outputs, by accuracy on a sample of training images.

All ways start on a few images, and only those that keep up go on to more.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bovw_studio.arrays import Bools, Doubles, Ints, in_turns
from bovw_studio.errors import ModelError
from bovw_studio.evaluation.intervals import share_interval
from bovw_studio.external.naming import Naming, best_renaming, renamed
from bovw_studio.predictors.external_models import BATCH
from bovw_studio.predictors.readout import Readout, are_numbers, kind_of
from bovw_studio.study.set_up import Alternative
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import in_chunks

MIN_GAIN = 0.1
"""A model is near chance unless it gets this share of the way from there to perfect."""
_ROUNDS = {1: 99, 3: 8, 6: 4}
"""Each round's images, as a multiple of the first's, and the most ways that take part."""
_CLEARLY_BEHIND = 2.5
_SATURATION_HANDICAP = 0.03
"""Too large a scale may keep a model right, and makes it certain of everything, which blanks its
heat-maps."""
_RENAMING_HANDICAP = 0.05


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """One way of running the model."""

    choices: Mapping[str, str]
    run: Callable[[Sequence[int]], Doubles]
    """From rows of the study to the model's outputs."""
    penalty: float = 0.0
    """What an unusual way must win by."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A way, with one order of the labels."""

    way: Preprocessing
    readout: Readout
    right: Bools
    score: float
    """The accuracy, and the mean probability of the right category, which settles a tie."""
    is_renamed: bool = False

    @property
    def accuracy(self) -> float:
        return float(self.right.mean()) if len(self.right) else 0.0


@dataclass(frozen=True, eq=False)
class SetUpTrial:
    chosen: Trial
    others: list[Trial]

    @property
    def alternatives(self) -> tuple[Alternative, ...]:
        return tuple(
            Alternative(
                {**trial.way.choices, "order": "rearranged" if trial.is_renamed else "as listed"},
                trial.accuracy,
                len(trial.right),
            )
            for trial in (self.chosen, *self.others)
            if len(trial.right)
        )


def training_sample(study: Study, naming: Naming, usable: Bools | None = None) -> Ints:
    """Rows of the categories that the model knows, as many of each as there are."""
    rows, labels = study.design.evenly_shuffled, study.dataset.labels
    rows = rows[np.isin(labels[rows], naming.known)]
    rows = rows if usable is None else rows[usable[rows]]
    return rows[in_turns(labels[rows])]


def search(
    study: Study,
    ways: Sequence[Preprocessing],
    naming: Naming,
    sample: Ints,
    progress: Progress,
    *,
    keep_order: bool,
) -> SetUpTrial:
    first = int(np.clip(2 * len(naming.known), 32, 128))
    outputs: dict[Preprocessing, list[Doubles]] = {way: [] for way in ways}
    trials: dict[Preprocessing, list[Trial]] = {}
    running, done, sample = list(ways), 0, _balanced(study, sample)
    for number, (multiple, most) in enumerate(_ROUNDS.items(), 1):
        rows, running = sample[: multiple * first], running[:most]
        chunks = in_chunks(rows[done:].tolist(), BATCH)
        progress.begin(
            f"Trying set-ups, round {number} of {len(_ROUNDS)}", len(chunks) * len(running)
        )
        for chunk in chunks:
            for way in running:
                outputs[way].append(way.run(chunk))
                progress.advance()
        for way in running:
            trials[way] = _trials(study, way, np.concatenate(outputs[way]), naming, rows)
        running = _keeping_up([trials[way][0] for way in running if trials[way]])
        if not running:
            raise ModelError(
                "The model gives NaN or infinity, however its input is scaled. Its training may "
                "have diverged, or its export may be at fault."
            )
        done = len(rows)
    # The best order has chosen the way, so that a wrong order cannot make a wrong way look good.
    is_stated = keep_order or bool(naming.source)
    chosen, *same_way = sorted(
        trials.pop(running[0]), key=lambda each: is_stated and each.is_renamed
    )
    rivals = [each[0] for each in trials.values() if each]
    return SetUpTrial(chosen, sorted([*same_way, *rivals], key=lambda trial: -trial.accuracy))


def is_near_chance(right: Bools, labels: Ints) -> bool:
    """Per class, so that always naming the commonest category earns nothing."""
    counts = np.bincount(labels)
    present = counts[counts > 0]
    chance, accuracy = 1 / len(present), np.mean(np.bincount(labels, right)[counts > 0] / present)
    low, _ = share_interval(float(accuracy), round(len(present) ** 2 / (1 / present).sum()))
    return bool(low <= chance or accuracy < chance + MIN_GAIN * (1 - chance))


def _balanced(study: Study, sample: Ints) -> Ints:
    """As far as a small category lasts, unless that would leave too few to choose by."""
    counts = np.bincount(study.dataset.labels[sample])
    return sample[: max(96, int(np.median(counts[counts > 0])) * np.count_nonzero(counts))]


def _trials(
    study: Study, way: Preprocessing, outputs: Doubles, naming: Naming, rows: Ints
) -> list[Trial]:
    """The best first. There are none where the model gives NaN."""
    if not are_numbers(outputs).all():
        return []
    labels, kind, count = study.dataset.labels[rows], kind_of(outputs), len(study.categories)

    def trial(order: tuple[int, ...], meant: Ints, shares: Doubles, penalty: float) -> Trial:
        """`meant` is the column of `shares` that stands for each image's label."""
        right = shares.argmax(axis=1) == meant
        score = right.mean() + shares[np.arange(len(rows)), meant].mean() - way.penalty - penalty
        score -= _SATURATION_HANDICAP * np.mean(shares.max(axis=1) > 1 - 1e-6)
        return Trial(way, Readout(kind, order, count), right, float(score), bool(penalty))

    def shares_under(order: tuple[int, ...]) -> Doubles:
        return expit(Readout(kind, order, count).scores(outputs))

    usual = (trial(order, labels, shares_under(order), 0) for order in naming.orders)
    best = max(usual, key=lambda each: each.score)
    listed_order = best.readout.categories
    shares = shares_under(listed_order)
    order = renamed(listed_order, best_renaming(shares, labels, naming.known))
    if order == listed_order:
        return [best]
    meant = _held_out_columns(shares, labels, naming.known)
    rearranged = trial(order, meant, shares, _RENAMING_HANDICAP)
    beats_chance = not is_near_chance(rearranged.right, labels)
    wins = beats_chance and rearranged.score > best.score
    return [rearranged, best] if wins else [best, *[rearranged] * beats_chance]


def _held_out_columns(shares: Doubles, labels: Ints, known: Ints) -> Ints:
    """Each half of the images is judged by the other's order, or any model would beat chance."""
    by_category = np.argsort(labels, kind="stable")
    halves, meant = (by_category[0::2], by_category[1::2]), np.empty_like(labels)
    for own, other in (halves, halves[::-1]):
        meant[own] = np.argsort(best_renaming(shares[other], labels[other], known))[labels[own]]
    return meant


def _keeping_up(trials: list[Trial]) -> list[Preprocessing]:
    """The best first, without those that lose to it clearly, by the sign test."""
    trials = sorted(trials, key=lambda trial: -trial.score)

    def keeps_up(trial: Trial) -> bool:
        losses = trials[0].right.astype(int) - trial.right
        return losses.sum() <= _CLEARLY_BEHIND * np.sqrt(np.abs(losses).sum())

    return [trial.way for trial in trials if keeps_up(trial)]
