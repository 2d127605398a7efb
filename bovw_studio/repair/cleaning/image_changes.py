"""What becomes of each image in a cleaned copy."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from bovw_studio.arrays import Ints
from bovw_studio.datasets.copies.search import find_lookalikes
from bovw_studio.datasets.dataset import Dataset, Entry, Part
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.hidden_groups import find_hidden_groups, sets_of
from bovw_studio.datasets.oddities import stem_if_mask, stem_of
from bovw_studio.datasets.reading import is_file
from bovw_studio.datasets.retouches import Crop, KeepSubject, Stretch
from bovw_studio.datasets.splits import given_test_images, group_numbers
from bovw_studio.datasets.tables.label_table import LabelTable
from bovw_studio.datasets.walking import Listing
from bovw_studio.errors import DatasetError
from bovw_studio.repair.plan import Plan
from bovw_studio.study.added_images import leaks_among
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

_PARTS: tuple[Part, ...] = get_args(Part)


@dataclass(frozen=True)
class ImageChange:
    """One image as it is in the dataset, and as it will be in the cleaned copy."""

    before: Entry
    after: Entry | None
    """With its new label, side and retouches, but its old path. None if it is left out."""
    changes: tuple[str, ...] = ()
    is_spared: bool = False
    """Whether only its being one of the dataset's own test images keeps it in."""


def plan_image_changes(
    source: Dataset, study: Study, plan: Plan, edits: Edits, work: Work
) -> list[ImageChange]:
    """Decide on every image that the dataset holds now, whether or not the study used it."""
    given = given_test_images(source)
    is_test = np.zeros(len(source.entries), bool) if given is None else given
    dropped = plan.dropped if given is None else plan.dropped | plan.leaks
    is_repaired, image_changes = any(entry.retouches for entry in plan.entries), []
    new, leaks = (
        {e.path: e for e in plan.added},
        leaks_among(study.design, plan.added, source, work),
    )
    for entry, tests in zip(source.entries, is_test.tolist(), strict=True):
        if entry.path in leaks:
            why = f"left out: it would give away the held-out image {leaks[entry.path]}"
            image_changes.append(ImageChange(entry, None, (why,)))
            continue
        if entry.path in new:
            after = replace(entry, retouches=new[entry.path].retouches)
            image_changes.append(ImageChange(entry, after, ("added by you",)))
            continue
        row = study.dataset.positions.get(entry.path, -1)
        # A test set that the dataset brings is a benchmark. Only the user takes images from it.
        if edits.excludes(entry) or (row in dropped and not tests):
            why = "excluded by you" if edits.excludes(entry) else dropped[row]
            image_changes.append(ImageChange(entry, None, (f"left out: {why}",)))
            continue
        is_new = entry.path not in study.source.positions or entry.category in study.categories
        if is_repaired and row < 0 and is_new:
            raise DatasetError(
                f"{entry.path} is not part of this study, so it would go into the copy unrepaired. "
                "Run the study again, or exclude it."
            )
        retouches = plan.entries[row].retouches if row >= 0 else ()
        after = replace(entry, category=edits.category_of(entry), retouches=retouches)
        if retouches:  # They were worked out on the study's pixels.
            after = replace(after, rendering=plan.entries[row].rendering)
        changes = {
            "added by you": entry.is_added,
            f"repaired: {plan.changes.get(row, 'earlier')}": bool(retouches),
            f"relabelled from {entry.category}": after.category != entry.category,
            "not repaired, as it is not part of the study": is_repaired and row < 0,
            f"kept as a test image, though {dropped.get(row)}": row in dropped,
        }
        made = tuple(filter(changes.get, changes))
        image_changes.append(ImageChange(entry, after, made, row in dropped))
    return image_changes


def has_own_files(source: Dataset) -> bool:
    """Whether each image is a file. A pack's images become folders in the copy."""
    return all(map(is_file, source.entries))


def moves_subject(entry: Entry) -> bool:
    """Whether a repair has put an image's subject elsewhere than its boxes say."""
    return any(isinstance(step, Crop | KeepSubject | Stretch) for step in entry.retouches)


def other_files(
    source: Dataset,
    found: Listing,
    image_changes: Sequence[ImageChange],
    tables: Sequence[LabelTable],
) -> list[str]:
    """List the files to copy as they are: all but the entries, the tables, damage and blanks.

    A mask or a file of boxes goes with its image. Beside the folders that stand for a pack, other
    files could pass for the dataset, so there are none.
    """
    changed = {
        stem_of(image.before.path)
        for image in image_changes
        if image.changes and not image.is_spared
    }
    dropped = {
        each.path
        for each in source.skipped
        if each.fault in ("damaged", "blank")
        or (each.fault == "mask" and stem_if_mask(each.path) in changed)
    }
    gone = {
        each.before.path for each in image_changes if not each.after or moves_subject(each.after)
    }
    sheets = (sheet for table in tables if (sheet := table.frame.annotations) and sheet.files)
    dropped |= {each.place for sheet in sheets for each in sheet.images if each.file in gone}
    used = {*source.positions, *source.tables, *dropped}
    paths = (*found.images, *found.others) if has_own_files(source) else ()
    return [path for path in paths if path not in used]


def split_without_leaks(
    image_changes: list[ImageChange], source: Dataset, study: Study, work: Work
) -> list[ImageChange]:
    """Mend the dataset's own split, or else the study's, so groups and near-copies stay together."""
    kept = replace(source, entries=tuple(image.after for image in image_changes if image.after))
    is_given = given_test_images(source) is not None

    def side_of(entry: Entry) -> Part:
        row = study.dataset.positions.get(entry.path)
        in_study = None if row is None else study.design.side_of(row)
        return (entry.part if is_given else in_study) or "train"

    copies = find_lookalikes(source, work).kept_together(source, kept)
    groups = group_numbers(kept, [*copies, *sets_of(find_hidden_groups(source, kept, work))])
    sides = without_leaks([*map(side_of, kept.entries)], kept.labels, groups)

    def moved(image: ImageChange) -> ImageChange:
        if (
            image.after
            and image.after.is_added
            and sides[kept.positions[image.after.path]] != "train"
        ):
            return ImageChange(image.before, None, ("left out: its group is held out",))
        if not image.after or (side := sides[kept.positions[image.after.path]]) == image.after.part:
            return image
        change = f"moved from {image.after.part} to {side}" if is_given else f"put in {side}"
        after = replace(image.after, part=side)
        return replace(image, after=after, changes=(*image.changes, change))

    return list(map(moved, image_changes))


def without_leaks(sides: Sequence[Part], labels: Ints, groups: Ints) -> list[Part]:
    """Move each group that lies on several sides to the one that is shortest of its images.

    The other images stay, and each category keeps about its shares.
    """
    at = np.array([_PARTS.index(side) for side in sides], np.int64)
    members = defaultdict(list)
    for row, group in enumerate(groups.tolist()):
        members[group].append(row)
    leaky = [np.array(rows) for rows in members.values() if len(set(at[rows])) > 1]
    sizes, lacking = np.zeros((2, labels.max(initial=0) + 1, len(_PARTS)))
    np.add.at(sizes, (labels, at), 1)
    for rows in leaky:
        np.add.at(lacking, (labels[rows], at[rows]), 1)
    for rows in sorted(leaky, key=len, reverse=True):
        options, own = np.unique(at[rows]), labels[rows]
        # As shares, or a small test side would wait until training had had its fill.
        at[rows] = options[(lacking[own] / sizes[own].clip(min=1)).sum(axis=0)[options].argmax()]
        np.add.at(lacking, (own, at[rows]), -1)
    return [_PARTS[each] for each in at]
