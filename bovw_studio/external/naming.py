"""Which category each of a model's outputs stands for: as its labels say, or as its answers show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from bovw_studio.arrays import Doubles, Ints
from bovw_studio.errors import ModelError
from bovw_studio.external.labels import match_labels, usual_orders
from bovw_studio.predictors.readout import NO_CATEGORY
from bovw_studio.wording import close_match, counted, listed

GIVEN = "you"


@dataclass(frozen=True)
class Naming:
    labels: tuple[str, ...]
    orders: tuple[tuple[int, ...], ...]
    """The category of each label, in each way that is likely before any image is seen."""
    source: str
    """Where the labels come from. Empty where none names a category."""

    @property
    def known(self) -> Ints:
        return np.setdiff1d(self.orders[0], NO_CATEGORY)


def name_outputs(
    model: str, width: int, found: Mapping[str, Sequence[str]], categories: Sequence[str]
) -> Naming:
    """`found` holds lists of labels by their source, the most trusted first."""
    count, unmatched = max(2, width), []
    for source, labels in found.items():
        if width == 1 and len(labels) == 1 and len(categories) == 2:
            labels = _with_the_other(labels[0], categories)
        if len(labels) == count:
            order = match_labels(labels, categories)
            if source == GIVEN and count == len(categories) == 2:
                order = _completed(order)
            if len(set(order) - {NO_CATEGORY}) >= 2:
                _check_spelling(labels, order, categories)
                return Naming(tuple(labels), (order,), source)
            unmatched.append(labels)
            if source == GIVEN:
                break
        elif labels and source == GIVEN:
            raise ModelError(
                f"{model} needs {count:,} labels, one for each of its outputs, and you gave "
                f"{len(labels):,}."
            )
    if count == len(categories):
        numbers = [f"output {at}" for at in range(count)] if width > 1 else ["low", "high"]
        return Naming(tuple([*unmatched, numbers][0]), tuple(usual_orders(categories)), "")
    if unmatched:
        raise ModelError(
            f"Fewer than two of the labels of {model} ({listed(unmatched[0])}) name a category of "
            f"this study ({listed(categories)}). Give labels that are spelled as the categories are."
        )
    raise ModelError(
        f"{model} has {counted(width, 'output')} and no labels for them, and this study has "
        f"{len(categories):,} categories. Give its labels, in the order of its outputs."
    )


def _check_spelling(labels: Sequence[str], order: Sequence[int], categories: Sequence[str]) -> None:
    """A typing error would count all of a category's images as the model's mistakes."""
    unknown = [name for at, name in enumerate(categories) if at not in order]
    for label, at in zip(labels, order, strict=True) if len(labels) <= len(categories) else ():
        if at == NO_CATEGORY and (hint := close_match(label, unknown)):
            raise ModelError(
                f"The label “{label}” names no category. {hint}Give the labels as the categories "
                "are spelled, and a clearly different name to any that is none of them."
            )


def _completed(pair: tuple[int, ...]) -> tuple[int, ...]:
    """Of two labels for two categories, one that is known settles the other."""
    if pair.count(NO_CATEGORY) != 1:
        return pair
    return tuple(1 - max(pair) if at == NO_CATEGORY else at for at in pair)


def _with_the_other(positive: str, categories: Sequence[str]) -> list[str]:
    (at,) = match_labels([positive], categories)
    return ["the rest" if at == NO_CATEGORY else categories[1 - at], positive]


def best_renaming(shares: Doubles, labels: Ints, known: Ints) -> Ints:
    """For each category, the one that the model's answers show it to mean.

    `shares` is (images, categories): the probabilities under the present names.
    """
    votes = np.zeros((shares.shape[1],) * 2)
    np.add.at(votes, labels, shares)
    votes /= np.bincount(labels, minlength=len(votes))[:, None].clip(min=1)
    _, meant = linear_sum_assignment(votes.T[np.ix_(known, known)], maximize=True)
    renaming = np.arange(len(votes))
    renaming[known] = known[meant]
    return renaming


def renamed(order: Sequence[int], renaming: Ints) -> tuple[int, ...]:
    return tuple(at if at == NO_CATEGORY else int(renaming[at]) for at in order)
