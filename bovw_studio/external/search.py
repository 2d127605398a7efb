"""Choosing a model's preprocessing and order of labels, by accuracy on some training images.

Every preprocessing starts on a few images, and only those that keep up go on to more.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from bovw_studio.arrays import Bools, Doubles, Ints, in_turns
from bovw_studio.errors import ModelError
from bovw_studio.evaluation.intervals import share_interval
from bovw_studio.external.labels import OutputNaming
from bovw_studio.predictors.external_models import BATCH
from bovw_studio.predictors.readout import NO_CATEGORY, Readout, are_numbers, kind_of
from bovw_studio.study.set_up import Alternative
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import in_chunks

MIN_GAIN = 0.1
"""A model is near chance unless it gets this share of the way from there to perfect."""
LAST_RESORT = 0.15
"""The penalty of a preprocessing that is taken only where it clearly wins."""
_ROUNDS = {1: 99, 3: 8, 6: 4}
"""Each round's images, as a multiple of the first's, and the most preprocessings that take part."""
_CLEARLY_BEHIND = 2.5
_SATURATION_PENALTY = 0.03
"""Too large a scale may keep a model right, and makes it certain of everything, which blanks its
heat-maps."""
_RENAMING_PENALTY = 0.05
_COMPARED, _AGREES = 128, 0.03


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """One choice of how to turn images into a model's input, and a function that runs it."""

    choices: Mapping[str, str]
    run: Callable[[Sequence[int]], Doubles]
    """Returns the model's outputs for these rows of the study."""
    penalty: float = 0.0
    """The margin by which it must win, where it is unusual."""
    gives_logits: bool = False


@dataclass(frozen=True, eq=False)
class Candidate:
    """A preprocessing with one order of the labels, and which sample images it got right."""

    preprocessing: Preprocessing
    readout: Readout
    right: Bools
    score: float
    """The accuracy, and the mean probability of the right category, which settles a tie."""
    is_renamed: bool = False

    @property
    def choices(self) -> dict[str, str]:
        return {
            **self.preprocessing.choices,
            "order": "rearranged" if self.is_renamed else "as listed",
        }

    @property
    def accuracy(self) -> float:
        return float(self.right.mean()) if len(self.right) else 0.0


@dataclass(frozen=True, eq=False)
class SetUpTrial:
    """The result of a search: the chosen candidate, and the others from the most accurate down."""

    chosen: Candidate
    others: list[Candidate]

    @property
    def alternatives(self) -> tuple[Alternative, ...]:
        return tuple(
            Alternative(each.choices, each.accuracy, len(each.right))
            for each in (self.chosen, *self.others)
            if len(each.right)
        )


def training_sample(study: Study, naming: OutputNaming, usable: Bools | None = None) -> Ints:
    """Return shuffled training rows of the model's known categories, which take turns."""
    rows, labels = study.design.evenly_shuffled, study.dataset.labels
    rows = rows[np.isin(labels[rows], naming.known)]
    rows = rows if usable is None else rows[usable[rows]]
    return rows[in_turns(labels[rows])]


def search(
    study: Study,
    preprocessings: Sequence[Preprocessing],
    naming: OutputNaming,
    sample: Ints,
    progress: Progress,
    *,
    keep_order: bool,
) -> SetUpTrial:
    """Find the best preprocessing and order of labels. An order that was stated is kept."""
    first = int(np.clip(2 * len(naming.known), 32, 128))
    outputs: dict[Preprocessing, list[Doubles]] = {each: [] for each in preprocessings}
    found: dict[Preprocessing, list[Candidate]] = {}
    # Stop where the median category runs out, unless that would leave too few to choose by.
    counts = np.bincount(study.dataset.labels[sample])
    sample = sample[: max(96, int(np.median(counts[counts > 0])) * np.count_nonzero(counts))]
    running, done = list(preprocessings), 0
    for number, (multiple, most) in enumerate(_ROUNDS.items(), 1):
        rows, running = sample[: multiple * first], running[:most]
        chunks = in_chunks(rows[done:].tolist(), BATCH)
        stage = f"Trying set-ups, round {number} of {len(_ROUNDS)}"
        progress.begin(stage, len(chunks) * len(running))
        for chunk, each in product(chunks, running):
            outputs[each].append(each.run(chunk))
            progress.advance()
        for each in running:
            found[each] = _candidates(study, each, np.concatenate(outputs[each]), naming, rows)
        running = _keeping_up([found[each][0] for each in running if found[each]])
        if not running:
            raise ModelError(
                "The model gives NaN or infinity, however its input is scaled. Its training may "
                "have diverged, or its export may be at fault."
            )
        done = len(rows)
    # The best order has picked the preprocessing, so a wrong order cannot flatter a wrong one.
    is_stated = keep_order or bool(naming.source)
    orders = sorted(found.pop(running[0]), key=lambda each: is_stated and each.is_renamed)
    others = orders[1:] + [each[0] for each in found.values() if each]
    return SetUpTrial(orders[0], sorted(others, key=lambda each: -each.accuracy))


def undecided_rivals(study: Study, trial: SetUpTrial, progress: Progress) -> dict[Candidate, float]:
    """Return the preprocessings that tie with the chosen one and yet answer differently, and how often.

    Their answers are compared on test images, whose labels are not looked at.
    """
    chosen, random = trial.chosen, np.random.default_rng(0)
    tied = [
        each
        for each in trial.others
        if each.preprocessing is not chosen.preprocessing and len(each.right) == len(chosen.right)
        if each.right.sum() >= chosen.right.sum() and each.preprocessing.penalty < LAST_RESORT
    ]
    rows = random.permutation(np.flatnonzero(study.design.split.test))
    chunks = in_chunks(
        rows[chosen.readout.known[study.dataset.labels[rows]]][:_COMPARED].tolist(), BATCH
    )
    if not (tied and chunks):
        return {}
    progress.begin("Comparing set-ups that tie", len(tied) + 1)

    def answers(candidate: Candidate) -> Ints:
        outputs = np.concatenate([*map(candidate.preprocessing.run, chunks)])
        progress.advance()
        return candidate.readout.scores(np.nan_to_num(outputs)).argmax(axis=1)

    ours = answers(chosen)
    differences = {each: answers(each) != ours for each in tied}
    return {
        e: float(d.mean()) for e, d in differences.items() if d.sum() > max(1, _AGREES * len(d))
    }


def is_near_chance(right: Bools, labels: Ints) -> bool:
    """Tell whether accuracy per class is not clearly above that of guessing."""
    counts = np.bincount(labels)
    present = counts[counts > 0]
    chance, accuracy = 1 / len(present), np.mean(np.bincount(labels, right)[counts > 0] / present)
    low, _ = share_interval(float(accuracy), round(len(present) ** 2 / (1 / present).sum()))
    return bool(low <= chance or accuracy < chance + MIN_GAIN * (1 - chance))


def _candidates(
    study: Study, preprocessing: Preprocessing, outputs: Doubles, naming: OutputNaming, rows: Ints
) -> list[Candidate]:
    """Score the usual orders of labels and a rearranged one, best first. NaN outputs give none."""
    if not are_numbers(outputs).all():
        return []
    labels, count = study.dataset.labels[rows], len(study.categories)
    kind = kind_of(outputs, said_to_be_logits=preprocessing.gives_logits)

    def candidate(
        order: tuple[int, ...], meant: Ints, shares: Doubles, penalty: float
    ) -> Candidate:
        """`meant` is the column of `shares` that stands for each image's label."""
        right = shares.argmax(axis=1) == meant
        score = right.mean() + shares[np.arange(len(rows)), meant].mean()
        score = score - preprocessing.penalty - penalty
        score -= _SATURATION_PENALTY * np.mean(shares.max(axis=1) > 1 - 1e-6)
        return Candidate(
            preprocessing, Readout(kind, order, count), right, float(score), bool(penalty)
        )

    def shares_under(order: tuple[int, ...]) -> Doubles:
        return expit(Readout(kind, order, count).scores(outputs))

    usual = (candidate(order, labels, shares_under(order), 0) for order in naming.orders)
    best = max(usual, key=lambda each: each.score)
    listed_order = best.readout.categories
    shares = shares_under(listed_order)
    renaming = _best_renaming(shares, labels, naming.known)
    order = tuple(at if at == NO_CATEGORY else int(renaming[at]) for at in listed_order)
    if order == listed_order:
        return [best]
    meant = _held_out_columns(shares, labels, naming.known)
    rearranged = candidate(order, meant, shares, _RENAMING_PENALTY)
    if is_near_chance(rearranged.right, labels):
        return [best]
    return [rearranged, best] if rearranged.score > best.score else [best, rearranged]


def _best_renaming(shares: Doubles, labels: Ints, known: Ints) -> Ints:
    """Map each category to the one that its (images, categories) probabilities show it to mean."""
    votes = np.zeros((shares.shape[1],) * 2)
    np.add.at(votes, labels, shares)
    votes /= np.bincount(labels, minlength=len(votes))[:, None].clip(min=1)
    _, meant = linear_sum_assignment(votes.T[np.ix_(known, known)], maximize=True)
    renaming = np.arange(len(votes))
    renaming[known] = known[meant]
    return renaming


def _held_out_columns(shares: Doubles, labels: Ints, known: Ints) -> Ints:
    """Judge each half of the images by the other's best order, or any model would beat chance."""
    by_category = np.argsort(labels, kind="stable")
    halves, meant = (by_category[0::2], by_category[1::2]), np.empty_like(labels)
    for own, other in (halves, halves[::-1]):
        meant[own] = np.argsort(_best_renaming(shares[other], labels[other], known))[labels[own]]
    return meant


def _keeping_up(candidates: list[Candidate]) -> list[Preprocessing]:
    """Drop those that lose clearly to the best, by the sign test, and put the best first."""
    ranked, kept = sorted(candidates, key=lambda each: -each.score), []
    for each in ranked:
        losses = ranked[0].right.astype(int) - each.right
        if losses.sum() <= _CLEARLY_BEHIND * np.sqrt(np.abs(losses).sum()):
            kept.append(each.preprocessing)
    return kept
