"""Drawing up a study's design, and applying edits to one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw_studio.arrays import Bools
from bovw_studio.datasets.copies.lookalikes import Lookalikes
from bovw_studio.datasets.copies.search import find_lookalikes
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.hidden_groups import find_hidden_groups, sets_of
from bovw_studio.datasets.questions import names_on_offer
from bovw_studio.datasets.splits import FOLDS, TEST, Placements, Split, draw_split
from bovw_studio.errors import DatasetError
from bovw_studio.study.added_images import MIN_IMAGES, with_added
from bovw_studio.study.design import Design
from bovw_studio.study.settings import Settings
from bovw_studio.wording import close_match, counted, listed
from bovw_studio.work.workers import Work

FEW_TEST_IMAGES = 10


def design_study(
    dataset: Dataset,
    settings: Settings,
    work: Work,
    source: Dataset | None = None,
    earlier: Placements | None = None,
    *,
    of_given_split: str = "The split is the dataset's own.",
) -> Design:
    """Split a checked dataset, leaving out the categories that cannot carry a study.

    Copies are sought in its `source`, the dataset before any edit, so no edit repeats the search.
    `of_given_split` is the note that says where a split came from, if the entries name their sides.
    """
    background, source, notes = settings.background_in(dataset), source or dataset, []
    # The others are split as if these did not exist, so adding images changes no test image.
    added, dataset = dataset.added, dataset.with_added(())
    if small := [name for name, count in dataset.counts.items() if count < MIN_IMAGES]:
        notes.append(f"Left out, with fewer than {MIN_IMAGES} images: {listed(small)}.")
        dataset = _without(dataset, small)
    _check_two_categories(dataset, notes)

    found = Lookalikes() if settings.rules.as_published else find_lookalikes(source, work)
    copies, scenes = found.copies_in(source, dataset), found.scenes_in(source, dataset)
    together = [*(each.rows for each in copies), *scenes.groups]
    hidden = () if settings.rules.as_published else find_hidden_groups(source, dataset, work)
    split = draw_split(
        dataset,
        seed=settings.seed,
        train_share=settings.train_share,
        train_per_class=settings.train_per_class,
        copies=together,
        hidden=sets_of(hidden),
        earlier=earlier,
    )
    design = Design(dataset, split, settings.seed, settings.rules.max_per_side)
    brings_split = design.is_given
    measurable = np.count_nonzero(design.test_counts * design.train_counts)
    if together and not brings_split and measurable < 2:
        raise DatasetError(
            "Nearly all images are copies of each other, so any test image would have a copy in "
            "training, and its score would mean nothing. Add images that differ."
        )
    if together or hidden:
        counts = {
            "of copies": (len(copies), "set"),
            "of near-copies": (len(scenes.groups), "group"),
        }
        counts |= {f"marked by {each.by}": (len(each.sets), "hidden group") for each in hidden}
        sets = listed([f"{counted(n, noun)} {what}" for what, (n, noun) in counts.items() if n])
        notes.append(f"The {'folds keep' if brings_split else 'split keeps'} {sets} together.")
    if scenes.alike_categories:
        notes.append(
            f"Most images of {listed(scenes.alike_categories)} are near-copies of each other, as with "
            "one form or a fixed camera. They are split as usual."
        )
    if moved := 0 if brings_split else _count_moved(design, earlier or {}):
        notes.append(f"{counted(moved, 'image')} changed sides, to lie beside a copy or its group.")
    _check_spelling(design)
    design = with_added(_settled(design, background, notes), added, source, work)
    notes += design.notes
    return replace(
        design,
        dataset=design.dataset.with_range_of(design.training_entries),
        notes=(*notes, *_cautions(design, settings, of_given_split), *source.warnings),
    )


def edited(design: Design, source: Dataset, edits: Edits) -> Design:
    """The design with its images as the edits now have them. None changes sides."""
    originals = {path: source.entries[row] for path, row in source.positions.items()}
    entries = tuple(
        replace(entry, category=edits.category_of(original))
        for entry in design.dataset.entries
        # An added image may have been taken back, or have given way to another at its path.
        if (original := originals.get(entry.path)) and original.digest == entry.digest
        if not edits.excludes(original)
    )
    if entries == design.dataset.entries:
        return design
    changed = len(design.dataset.entries) - len({*entries} & {*design.dataset.entries})
    notes = [f"It includes later edits to {counted(changed, 'image')}."]
    settled = _settled(_with_entries(design, entries), design.background, notes)
    return replace(settled, notes=(*design.notes[:1], *notes, *design.notes[1:]))


def _check_spelling(design: Design) -> None:
    """train/bird beside test/birds would leave that category out of the score."""
    untested = _named(design, design.test_counts == 0)
    for name in _named(design, design.train_counts == 0):
        if hint := close_match(name, untested):
            raise DatasetError(
                f"“{name}” has test images and no training images. {hint}Spell it alike on both "
                "sides of the split, or remove it."
            )


def _count_moved(design: Design, earlier: Placements) -> int:
    sides = zip(design.dataset.positions, design.split.test.tolist(), strict=True)
    return sum(path in earlier and (earlier[path] == TEST) != tests for path, tests in sides)


def _settled(design: Design, background: str | None, notes: list[str]) -> Design:
    """Without the categories that have nothing to train on. It adds to `notes`."""
    _check_two_categories(design.dataset, notes)
    if untrained := _named(design, design.train_counts == 0):
        notes.append(f"Left out, with no training images: {listed(untrained)}.")
        design = _with_entries(design, _without(design.dataset, untrained).entries)
        _check_two_categories(design.dataset, notes)
    if np.count_nonzero(design.test_counts) < 2:
        raise DatasetError(
            "Fewer than two categories have test images, so nothing can be measured. Add test images, "
            "or more groups if images are grouped. After edits, another seed draws a new split."
        )
    if background is not None and background not in _named(design, design.test_counts > 0):
        notes.append(f"{background} is too small to be the background, so the rest serve instead.")
        background = None
    return replace(design, background=background)


def _without(dataset: Dataset, names: list[str]) -> Dataset:
    kept = tuple(entry for entry in dataset.entries if entry.category not in names)
    return replace(dataset, entries=kept)


def _with_entries(design: Design, entries: Sequence[Entry]) -> Design:
    """Some of its images, each where it was. It has no background until it is settled."""
    kept = [design.dataset.positions[entry.path] for entry in entries]
    dataset, strata = replace(design.dataset, entries=tuple(entries)), design.strata
    if strata is not None:
        strata = np.unique(strata[kept], return_inverse=True)[1]
    groups = np.unique(design.split.groups[kept], return_inverse=True)[1]
    split = Split(design.split.folds[kept], groups)
    return replace(design, dataset=dataset, split=split, strata=strata, background=None)


def _named(design: Design, chosen: Bools) -> list[str]:
    return [design.dataset.categories[at] for at in np.flatnonzero(chosen)]


def _check_two_categories(dataset: Dataset, notes: list[str]) -> None:
    if len(dataset.categories) < 2:
        found = f"only “{dataset.categories[0]}” is" if dataset.categories else "none is"
        need = f"A study needs two categories of at least {MIN_IMAGES} images, and {found} usable."
        remedy = next(names_on_offer(dataset), "Give each category a subfolder of images.")
        raise DatasetError(" ".join([need, *notes, remedy]))


def _cautions(design: Design, settings: Settings, of_given_split: str) -> list[str]:
    brings_split = design.is_given
    train, test, split = design.train_counts, design.test_counts, design.split
    sizes = np.array(list(design.dataset.counts.values()))
    short = (sizes <= (settings.train_per_class or 0)) & (not brings_split)
    few = (test > 0) & (test < FEW_TEST_IMAGES)
    cautions = {
        "Trained but not measured, with no test images": test == 0,
        f"Rough figures, from fewer than {FEW_TEST_IMAGES} test images": few,
        f"Barely tuned, with fewer than {FOLDS} training images": train < FOLDS,
        f"Too small to give {settings.train_per_class} training images, and split by share": short,
    }
    notes = [f"{why}: {listed(_named(design, who))}." for why, who in cautions.items() if who.any()]
    if brings_split:
        notes.append(of_given_split)
        if crossing := len(np.intersect1d(split.groups[split.train], split.groups[split.test])):
            groups = counted(crossing, "group")
            notes.append(
                f"It puts {groups} on both sides, such as a patient or copies, which flatters."
            )
    return notes
