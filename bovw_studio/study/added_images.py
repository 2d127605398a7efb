"""Images from outside the dataset, which join a study's training side and never its test side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw_studio.arrays import Ints
from bovw_studio.datasets.copies.search import find_lookalikes
from bovw_studio.datasets.dataset import Dataset, Entry, Part, is_added
from bovw_studio.datasets.hidden_groups import find_hidden_groups, sets_of
from bovw_studio.datasets.splits import FOLDS, Split, group_numbers
from bovw_studio.study.design import Design
from bovw_studio.wording import counted, listed
from bovw_studio.work.workers import Work

MIN_IMAGES = 3
"""Of a category, in any study."""


def leaks_among(
    design: Design, added: Sequence[Entry], source: Dataset, work: Work
) -> dict[str, str]:
    """Return the path of a held-out image, by that of each added one that would give it away.

    That is its copy, its near-copy, or one of its hidden group. The `source` holds all of them.
    """
    if not added:
        return {}
    own = design.dataset.with_added(()).entries
    held_out = [row for row in range(len(own)) if design.side_of(row) in ("test", "validation")]
    scenes = _scenes(replace(design.dataset, entries=(*own, *added)), source, work).tolist()
    shown = {scenes[row]: own[row].path for row in reversed(held_out)}
    pairs = zip(added, scenes[len(own) :], strict=True)
    return {entry.path: shown[scene] for entry, scene in pairs if scene in shown}


def lost_note(source: Dataset) -> str:
    """Name the added images whose files are gone or have changed, if there are any."""
    lost = [each.path for each in source.skipped if is_added(each.path)]
    remedy = "Put them back, or add them again from where they are now."
    return (
        f"Left out, as these added images are gone or have changed: {listed(lost, 3)}. {remedy}"
        if lost
        else ""
    )


def with_added(design: Design, added: Sequence[Entry], source: Dataset, work: Work) -> Design:
    """Return the design with these images in training, but for those that would leak a test image."""
    if lost := lost_note(source):
        design = replace(design, notes=tuple(dict.fromkeys((lost, *design.notes))))
    if not added:
        return design
    leaks = leaks_among(design, added, source, work)
    kept = [entry for entry in added if entry.path not in leaks]
    sizes = Counter(entry.category for entry in kept) + Counter(design.dataset.counts)
    small = sorted(name for name, size in sizes.items() if size < MIN_IMAGES)
    small = [name for name in small if name not in design.dataset.counts]
    kept = [entry for entry in kept if entry.category not in small]

    own = len(design.dataset.entries)
    folds, groups, turns = design.split.folds.tolist(), design.split.groups.tolist(), Counter[str]()
    fresh, joined = (
        max(groups) + 1,
        replace(design.dataset, entries=(*design.dataset.entries, *kept)),
    )
    scenes = _scenes(joined, source, work)
    twins = np.unique(scenes, return_index=True)[1][scenes[own:]]
    for entry, twin in zip(kept, twins.tolist(), strict=True):
        is_first = twin == len(folds)
        turns[entry.category] += is_first
        folds.append(turns[entry.category] % FOLDS if is_first or folds[twin] < 0 else folds[twin])
        groups.append(fresh + twin if is_first else groups[twin])
    part: Part | None = "train" if design.is_given else None
    entries = (*design.dataset.entries, *(replace(entry, part=part) for entry in kept))
    notes = {
        f"Training includes {counted(len(kept), 'image')} that you added.": kept,
        f"Left out {counted(len(leaks), 'added image')} that would give a test image away.": leaks,
        f"Left out, with fewer than {MIN_IMAGES} images: {listed(small)}.": small,
    }
    return replace(
        design,
        dataset=replace(design.dataset, entries=entries),
        split=Split(np.array(folds), np.unique(groups, return_inverse=True)[1]),
        strata=_strata(design, entries[own:]),
        notes=(*filter(notes.get, notes), *design.notes),
    )


def _scenes(dataset: Dataset, source: Dataset, work: Work) -> Ints:
    """Number the images, so that those which must stay on one side of a split share a number."""
    copies = find_lookalikes(source, work).kept_together(source, dataset)
    return group_numbers(dataset, [*copies, *sets_of(find_hidden_groups(source, dataset, work))])


def _strata(design: Design, added: Sequence[Entry]) -> Ints | None:
    """Where a repair weighs the exceptions, an added image counts as typical of its category."""
    if design.strata is None:
        return None
    labels, names = design.dataset.labels, design.dataset.categories
    usual = {
        name: np.bincount(design.strata[labels == at]).argmax() for at, name in enumerate(names)
    }
    return np.append(design.strata, [usual.get(e.category, 0) for e in added]).astype(np.int64)
