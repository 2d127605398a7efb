"""The design of a study: its images, their split, and what each category is told apart from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bovw_studio.arrays import Bools, Floats, Ints, require, within
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.duplicates import find_duplicates
from bovw_studio.datasets.retouches import Retouch
from bovw_studio.datasets.splits import FOLDS, Split, given_test_images, in_turns, split_dataset
from bovw_studio.errors import DatasetError
from bovw_studio.features.subjects import SubjectFinder
from bovw_studio.study.settings import Settings
from bovw_studio.wording import counted, listed
from bovw_studio.work.workers import Work

MIN_IMAGES = 3
FEW_TEST_IMAGES = 10
MIN_STRATUM = 20
"""A smaller stratum is weighted as if it had this many images, or a few would decide everything."""
OWN_SPLIT = "The split is the dataset's own."

Treatment = Retouch | SubjectFinder


@dataclass(frozen=True, eq=False)
class Design:
    dataset: Dataset
    split: Split
    seed: int
    max_per_side: int
    """The most positives, and the most negatives, that one binary model trains on."""
    background: str | None = None
    """The category that serves as every other's negatives. Without one, the rest do."""
    notes: tuple[str, ...] = ()
    """What was left out or changed, and why."""
    strata: Ints | None = None
    """After a repair, a number for each image. A category's strata weigh the same in training."""
    treatment: tuple[Treatment, ...] = ()
    """What repairs did to every image, and so must do to each new one."""

    def __post_init__(self) -> None:
        require(len(self.split.folds) == len(self.dataset.entries), "split")
        require(self.background in (None, *self.dataset.categories), "background")
        count = len(self.dataset.entries)
        if self.strata is not None:
            require(self.strata.shape == (count,) and within(self.strata, count), "strata")
        width = len(self.dataset.other_columns)
        require(all(len(entry.cells) == width for entry in self.dataset.entries), "columns")

    @cached_property
    def train_counts(self) -> Ints:
        return self._count(self.split.train)

    @cached_property
    def test_counts(self) -> Ints:
        return self._count(self.split.test)

    @cached_property
    def modelled(self) -> list[int]:
        """The categories that get a binary model: all but the background."""
        return [at for at, name in enumerate(self.dataset.categories) if name != self.background]

    @cached_property
    def tested(self) -> list[int]:
        """The modelled categories that have test images, and so an AP."""
        return [category for category in self.modelled if self.test_counts[category]]

    @property
    def training_entries(self) -> list[Entry]:
        return [self.dataset.entries[row] for row in np.flatnonzero(self.split.train)]

    def concerns(self, category: int) -> Bools:
        """The category's images and its negatives, on either side of the split."""
        return self._involved(category)[self.dataset.labels]

    def test_rows(self, category: int) -> Ints:
        return np.flatnonzero(self.concerns(category) & self.split.test)

    def train_rows(self, category: int) -> Ints:
        order, most = self.evenly_shuffled, self.max_per_side
        order = order[(self.concerns(category) & self._in_balance)[order]]
        positive = self.dataset.labels[order] == category
        return np.sort(np.concatenate([order[positive][:most], order[~positive][:most]]))

    @cached_property
    def evenly_shuffled(self) -> Ints:
        """The training rows, in an order whose every beginning draws evenly on the categories."""
        rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(self.split.train))
        return rows[in_turns(self.dataset.labels[rows])]

    @cached_property
    def weights(self) -> Floats:
        """Each training image's weight. They average 1 within a category, and the rest have 0."""
        labels, train = self.dataset.labels, self.split.train
        sizes = np.bincount(self._cells, train)[self._cells]
        weights = train / sizes.clip(min=MIN_STRATUM)
        means = np.bincount(labels, weights) / self.train_counts.clip(min=1)
        return np.divide(weights, means[labels], out=weights, where=train).astype(np.float32)

    @cached_property
    def _cells(self) -> Ints:
        """A number for each stratum of each category."""
        labels = self.dataset.labels
        if self.strata is None:
            return labels
        return np.unique(labels * len(labels) + self.strata, return_inverse=True)[1]

    @cached_property
    def _in_balance(self) -> Bools:
        """Binary models take no weights, so for them no stratum outnumbers its category's others."""
        kept, order = np.ones(len(self._cells), bool), self.evenly_shuffled
        for cell in () if self.strata is None else np.unique(self._cells[order]):
            rows = order[self._cells[order] == cell]
            others = self.train_counts[self.dataset.labels[rows[0]]] - len(rows)
            if others >= MIN_STRATUM:
                kept[rows[others:]] = False
        return kept

    def chance(self, category: int) -> float:
        """The AP of guessing: the share of positives among the category's test images."""
        return float(self.test_counts[category] / self.test_counts[self._involved(category)].sum())

    def _involved(self, category: int) -> Bools:
        """Which categories' images take part in this one's problem."""
        names = self.dataset.categories
        if self.background in (None, names[category]):
            return np.ones(len(names), bool)
        return np.array([name in (names[category], self.background) for name in names])

    def _count(self, chosen: Bools) -> Ints:
        return np.bincount(self.dataset.labels[chosen], minlength=len(self.dataset.categories))


def design_study(dataset: Dataset, settings: Settings, work: Work) -> Design:
    """Split a checked dataset, leaving out the categories that cannot carry a study."""
    background = settings.background_in(dataset)
    notes = []
    if small := [name for name, count in dataset.counts.items() if count < MIN_IMAGES]:
        notes.append(f"Left out, with fewer than {MIN_IMAGES} images: {listed(small)}.")
        dataset = _without(dataset, small)
    _check_two_categories(dataset, notes)

    brings_split = given_test_images(dataset) is not None
    keeps_copies = not brings_split and not settings.rules.as_published
    copies = find_duplicates(dataset, work) if keeps_copies else ()
    design = _split(dataset, settings, copies)
    if copies and np.count_nonzero(design.test_counts * design.train_counts) < 2:
        notes.append("Nearly all images are copies of each other, so some train and some test.")
        design, copies = _split(dataset, settings, ()), ()
    if copies:
        notes.append(f"The split keeps {counted(len(copies), 'set')} of copies together.")
    if untrained := _named(design, design.train_counts == 0):
        notes.append(f"Left out, with no training images: {listed(untrained)}.")
        design = _dropping(design, untrained)
        _check_two_categories(design.dataset, notes)
    if np.count_nonzero(design.test_counts) < 2:
        raise DatasetError(
            "Fewer than two categories have test images, so nothing can be measured. "
            "Add test images, or more groups if images are grouped."
        )
    if background is not None and background not in _named(design, design.test_counts > 0):
        notes.append(f"{background} is too small to be the background, so the rest serve instead.")
        background = None
    design = replace(design, background=background)
    return replace(design, notes=(*notes, *_cautions(design, settings, brings_split)))


def _split(dataset: Dataset, settings: Settings, copies: Sequence[Sequence[int]]) -> Design:
    split = split_dataset(
        dataset,
        seed=settings.seed,
        train_share=settings.train_share,
        train_per_class=settings.train_per_class,
        copies=copies,
    )
    return Design(dataset, split, settings.seed, settings.rules.max_per_side)


def _without(dataset: Dataset, names: list[str]) -> Dataset:
    kept = tuple(entry for entry in dataset.entries if entry.category not in names)
    return replace(dataset, entries=kept)


def _dropping(design: Design, names: list[str]) -> Design:
    kept = np.array([entry.category not in names for entry in design.dataset.entries])
    split = Split(design.split.folds[kept], design.split.groups[kept])
    return replace(design, dataset=_without(design.dataset, names), split=split)


def _named(design: Design, chosen: Bools) -> list[str]:
    return [design.dataset.categories[at] for at in np.flatnonzero(chosen)]


def _check_two_categories(dataset: Dataset, notes: list[str]) -> None:
    if len(dataset.categories) < 2:
        found = f"only “{dataset.categories[0]}” is" if dataset.categories else "none is"
        need = f"A study needs two categories of at least {MIN_IMAGES} images, and {found} usable."
        raise DatasetError(" ".join([need, *notes, "Give each category a subfolder of images."]))


def _cautions(design: Design, settings: Settings, brings_split: bool) -> list[str]:
    train, test, split = design.train_counts, design.test_counts, design.split
    sizes = np.array(list(design.dataset.counts.values()))
    short = (sizes <= (settings.train_per_class or 0)) & (not brings_split)
    cautions = {
        "Trained but not measured, with no test images": test == 0,
        f"Rough figures, from fewer than {FEW_TEST_IMAGES} test images": (test > 0)
        & (test < FEW_TEST_IMAGES),
        f"Barely tuned, with fewer than {FOLDS} training images": train < FOLDS,
        f"Too small to give {settings.train_per_class} training images, and split by share": short,
    }
    notes = [f"{why}: {listed(_named(design, who))}." for why, who in cautions.items() if who.any()]
    if brings_split:
        notes.append(OWN_SPLIT)
        if crossing := len(np.intersect1d(split.groups[split.train], split.groups[split.test])):
            notes.append(f"It puts {counted(crossing, 'group')} on both sides, which flatters.")
    return notes
