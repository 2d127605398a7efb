"""Which images train, in which cross-validation fold, and which test."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bools, Ints, require
from bovw_studio.datasets.copies.graphs import components
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.identity import ByPicture, follow

FOLDS = 3
TEST = -1
UNUSED = -2

Placements = Mapping[str, int]
"""By an image's path: its fold, TEST or UNUSED."""


def placements_in(dataset: Dataset, earlier: ByPicture[int]) -> Placements:
    """Each picture keeps its place under a new name, and a retouched file keeps its path's."""
    found = follow(earlier, dataset)
    unmatched = {
        path: place
        for digest, own in earlier.items()
        for path, place in own.items()
        if (digest, path) not in found
    }
    return unmatched | {new: earlier[digest][old] for (digest, old), new in found.items()}


@dataclass(frozen=True, eq=False)
class Split:
    """It says which images train and which test, and which must stay together."""

    folds: Ints
    """For each entry, its fold if it trains, or else TEST or UNUSED."""
    groups: Ints
    """For each entry, a number that it shares with those it must stay beside."""

    def __post_init__(self) -> None:
        require(self.folds.shape == self.groups.shape == (len(self.folds),), "split")
        require(((self.folds >= UNUSED) & (self.folds < FOLDS)).all(), "folds")

    @property
    def train(self) -> Bools:
        return self.folds >= 0

    @property
    def test(self) -> Bools:
        return self.folds == TEST

    def with_test_in_training(self) -> "Split":
        return Split(np.where(self.test, 0, self.folds).astype(self.folds.dtype), self.groups)

    def without(self, rows: Ints) -> "Split":
        """The split with these images out of training. Test images stay, whatever `rows` holds."""
        folds = self.folds.copy()
        folds[rows[self.train[rows]]] = UNUSED
        return Split(folds, self.groups)


def draw_split(
    dataset: Dataset,
    *,
    seed: int,
    train_share: float = 0.5,
    train_per_class: int | None = None,
    copies: Sequence[Sequence[int]] = (),
    hidden: Sequence[Sequence[int]] = (),
    earlier: Placements | None = None,
) -> Split:
    """Honour the dataset's own split, or draw one that keeps groups and `copies` on one side.

    So it does the `hidden` groups, but for those of a category that they would leave with an empty
    fold or no test images. Images stay where an `earlier` split put them, unless their group now
    lies on both its sides.
    """
    labels, folds_needed = dataset.labels, min(FOLDS, train_per_class or FOLDS)
    is_drawn = given_test_images(dataset) is None
    while True:
        grouped = {int(labels[row]) for rows in hidden for row in rows}
        groups, least = (
            group_numbers(dataset, [*copies, *hidden]),
            dict.fromkeys(grouped, folds_needed),
        )
        split = _draw(dataset, groups, least, seed, train_share, train_per_class, earlier or {})
        places = {label: {*split.folds[labels == label].tolist()} for label in grouped}
        wrecked = {
            label
            for label, own in places.items()
            if len(own - {TEST, UNUSED}) < folds_needed or (is_drawn and TEST not in own)
        }
        if not wrecked:
            return split
        hidden = [[row for row in rows if labels[row] not in wrecked] for rows in hidden]


def _draw(
    dataset: Dataset,
    groups: Ints,
    least_folds: Mapping[int, int],
    seed: int,
    train_share: float,
    train_per_class: int | None,
    earlier: Placements,
) -> Split:
    """`least_folds` says, by label, how many folds are filled even beyond the share."""
    given = given_test_images(dataset)
    folds = np.full(len(groups), UNUSED)
    if given is not None:
        folds[given] = TEST
    # A group that spans categories keeps the side and the fold that it got first.
    placed = _placed_earlier(dataset, groups, given, earlier)
    for label, name in enumerate(dataset.categories):
        # Seeded by name, so that leaving one category out does not reshuffle the others.
        random = np.random.default_rng([seed, *name.encode()])
        rows = np.flatnonzero((dataset.labels == label) & (folds == UNUSED))
        members: dict[int, list[int]] = {}
        for row in random.permutation(rows).tolist():
            members.setdefault(int(groups[row]), []).append(row)
        if given is not None:
            wanted = train_per_class or len(rows)
        elif train_per_class and train_per_class < len(rows):
            wanted = train_per_class
        else:
            wanted = int(np.ceil(train_share * len(rows)))
        sizes = {group: len(found) for group, found in members.items()}
        _place(sizes, wanted, least_folds.get(label, 1), given is None, placed)
        for group, found in members.items():
            spare = given is not None and placed[group] == TEST
            folds[found] = UNUSED if spare else placed[group]
    return Split(folds, groups)


def given_test_images(dataset: Dataset) -> Bools | None:
    """The test side of a split that the dataset brings.

    Validation images test where nothing else does, and otherwise train: tuning has its own folds.
    """
    for part in ("test", "validation"):
        held_out = np.fromiter((entry.part == part for entry in dataset.entries), bool)
        if held_out.any() and not held_out.all():
            return held_out
    return None


def _placed_earlier(
    dataset: Dataset, groups: Ints, given: Bools | None, earlier: Placements
) -> dict[int, int]:
    """By group. Beside given test images, TEST stands for those that training can spare."""
    spare, places = TEST if given is None else UNUSED, defaultdict[int, Counter[int]](Counter)
    for row, path in enumerate(dataset.positions if earlier else ()):
        place = earlier.get(path)
        if (
            place is not None
            and (place >= 0 or place == spare)
            and not (given is not None and given[row])
        ):
            places[int(groups[row])][max(place, TEST)] += 1
    return {
        group: found.most_common(1)[0][0]
        for group, found in places.items()
        if TEST not in found or len(found) == 1
    }


def _place(
    sizes: dict[int, int], wanted: int, least_folds: int, keep_one: bool, placed: dict[int, int]
) -> None:
    """Put one category's groups into the emptiest fold until about `wanted` images train."""
    in_fold = [0] * FOLDS
    for group in sizes.keys() & placed.keys():
        if placed[group] != TEST:
            in_fold[placed[group]] += sizes[group]
    open_groups = [group for group in sizes if group not in placed]
    tests = any(placed.get(group) == TEST for group in sizes)
    for group in open_groups:
        last_chance = keep_one and not tests and group == open_groups[-1]
        training = sum(in_fold)
        is_full = training + sizes[group] / 2 >= wanted and FOLDS - in_fold.count(0) >= least_folds
        if training and (last_chance or is_full):
            placed[group], tests = TEST, True
        else:
            placed[group] = in_fold.index(min(in_fold))
            in_fold[placed[group]] += sizes[group]


def group_numbers(dataset: Dataset, copies: Iterable[Sequence[int]]) -> Ints:
    """For each entry, a number that it shares with its group, its `copies`, and theirs."""
    first_of: dict[str, int] = {}
    links = [(copy, found[0]) for found in copies for copy in found]
    for row, entry in enumerate(dataset.entries):
        if entry.group is not None:
            links.append((row, first_of.setdefault(entry.group, row)))
    return components(np.array(links), len(dataset.entries)).astype(np.int64)
