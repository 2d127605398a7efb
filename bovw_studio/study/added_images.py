"""Images from outside the dataset, which join a study's training side and never its test side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw_studio.arrays import Ints
from bovw_studio.datasets.copies.search import find_lookalikes
from bovw_studio.datasets.dataset import Dataset, Entry, Part
from bovw_studio.datasets.splits import FOLDS, Split, group_numbers
from bovw_studio.study.design import Design
from bovw_studio.wording import counted, listed
from bovw_studio.work.workers import Work

MIN_IMAGES = 3
"""Of a category, in any study."""


def copies_of_test_images(
    design: Design, added: Sequence[Entry], source: Dataset, work: Work
) -> dict[str, str]:
    """Return the path of a test image, by that of each added one that is its copy or near-copy.

    The `source` holds both the design's images and the added ones.
    """
    twins, entries = _twins(design, added, source, work), design.dataset.entries
    pairs = zip(added, twins.tolist(), strict=True)
    return {
        e.path: entries[at].path for e, at in pairs if at < len(entries) and design.split.test[at]
    }


def with_added(design: Design, added: Sequence[Entry], source: Dataset, work: Work) -> Design:
    """Return the design with these images in training, but for those that would leak a test image."""
    if not added:
        return design
    leaks = copies_of_test_images(design, added, source, work)
    kept = [entry for entry in added if entry.path not in leaks]
    sizes = Counter(entry.category for entry in kept) + Counter(design.dataset.counts)
    small = sorted(name for name, size in sizes.items() if size < MIN_IMAGES)
    small = [name for name in small if name not in design.dataset.counts]
    kept = [entry for entry in kept if entry.category not in small]

    own = len(design.dataset.entries)
    folds, groups, turns = design.split.folds.tolist(), design.split.groups.tolist(), Counter[str]()
    fresh = max(groups) + 1
    for entry, twin in zip(kept, _twins(design, kept, source, work).tolist(), strict=True):
        is_first = twin == len(folds)
        turns[entry.category] += is_first
        folds.append(turns[entry.category] % FOLDS if is_first or folds[twin] < 0 else folds[twin])
        groups.append(fresh + twin if is_first else groups[twin])
    part: Part | None = "train" if design.is_given else None
    entries = (*design.dataset.entries, *(replace(entry, part=part) for entry in kept))
    notes = {
        f"Training includes {counted(len(kept), 'image')} that you added.": kept,
        f"Left out, as copies or near-copies of test images: {counted(len(leaks), 'added image')}.": leaks,
        f"Left out, with fewer than {MIN_IMAGES} images: {listed(small)}.": small,
    }
    return replace(
        design,
        dataset=replace(design.dataset, entries=entries),
        split=Split(np.array(folds), np.unique(groups, return_inverse=True)[1]),
        strata=_strata(design, entries[own:]),
        notes=(*filter(notes.get, notes), *design.notes),
    )


def _twins(design: Design, added: Sequence[Entry], source: Dataset, work: Work) -> Ints:
    """For each added image, the first row that shows its scene. Test images count as the first of all."""
    joined = replace(design.dataset, entries=(*design.dataset.entries, *added))
    scenes = group_numbers(joined, find_lookalikes(source, work).kept_together(source, joined))
    order = np.argsort(np.append(~design.split.test, np.ones(len(added), bool)), kind="stable")
    firsts = order[np.unique(scenes[order], return_index=True)[1]]
    return firsts[scenes[len(design.dataset.entries) :]]


def _strata(design: Design, added: Sequence[Entry]) -> Ints | None:
    """Where a repair weighs the exceptions, an added image counts as typical of its category."""
    if design.strata is None:
        return None
    labels, names = design.dataset.labels, design.dataset.categories
    usual = {
        name: np.bincount(design.strata[labels == at]).argmax() for at, name in enumerate(names)
    }
    return np.append(design.strata, [usual.get(e.category, 0) for e in added]).astype(np.int64)
