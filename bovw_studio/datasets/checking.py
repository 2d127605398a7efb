"""Reading every image once, to learn its digest and shape or why it cannot be used."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from bovw_studio.datasets.boxes import BadBoxError, crop_path, source_of
from bovw_studio.datasets.containers.packs import locate, packed_images
from bovw_studio.datasets.containers.remembering import stamp_of
from bovw_studio.datasets.dataset import Dataset, Entry, Skipped, is_added
from bovw_studio.datasets.decoding import ImageFacts, examine_array, examine_file, reading_from
from bovw_studio.datasets.describing import describe_bad_annotations
from bovw_studio.datasets.oddities import with_oddities_noted
from bovw_studio.datasets.patients import grouped_by_patient
from bovw_studio.datasets.pixels.ranges import Rendering
from bovw_studio.datasets.reading import digest_of, digest_of_crop, file_of, is_array, opened
from bovw_studio.errors import ChangedImageError, ImageError
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks

_STAGE = "Checking images"
_CHUNK = 64

_Outcome: TypeAlias = tuple[str, ImageFacts] | Skipped
"""An image's digest and facts, or the reason why there are none."""


@dataclass(frozen=True)
class Changes:
    """The paths that differ between two checks of a dataset. True if there are any."""

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    relabelled: tuple[str, ...] = ()
    """Given another category, side of the split or group."""

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed or self.relabelled)


@dataclass(frozen=True, slots=True)
class _Known:
    """What was learned from a good file, and the stamp that it then had."""

    stamp: str
    digest: str
    facts: ImageFacts


def check_dataset(dataset: Dataset, work: Work) -> Dataset:
    """Fill in what only the files can tell, and move those that cannot be read to `skipped`."""
    arrays, files = defaultdict[str, list[str]](list), list[str]()
    for path in dict.fromkeys(map(source_of, dataset.positions)):
        (arrays[locate(path)[0]] if is_array(path) else files).append(path)
    outcomes = _check_files(dataset.root, files, work)
    for pack, paths in arrays.items():
        work.progress.check()
        outcomes |= _check_arrays(file_of(dataset.root, pack), paths)

    for entry in dataset.added:  # Its label was given to one picture, and not to a path.
        outcome = outcomes[entry.path]
        if not isinstance(outcome, Skipped) and entry.digest not in ("", outcome[0]):
            outcomes[entry.path] = Skipped.after(ChangedImageError(entry.path))

    entries, facts, faults, bad_boxes = [], {}, [], list[Skipped]()
    for entry in dataset.entries:
        if isinstance(outcome := outcomes[source_of(entry.path)], Skipped):
            faults.append(replace(outcome, path=entry.path))
        elif found := _checked(entry, *outcome, bad_boxes):
            entries.append(found)
            facts[entry.path] = outcome[1]
    checked = replace(dataset, entries=tuple(entries), rendering=Rendering()).without(faults)
    checked = checked.without(bad_boxes).warning(*describe_bad_annotations(bad_boxes))
    checked = grouped_by_patient(with_oddities_noted(checked, facts), facts)
    # For showing and comparing images. A study learns its own range, from its training images.
    return checked.with_range_of(entry for entry in checked.entries if entry.part != "test")


def _checked(entry: Entry, digest: str, facts: ImageFacts, bad: list[Skipped]) -> Entry | None:
    """Fill in an entry, and add its unusable boxes to `bad`. None if it is itself such a box."""
    shape, boxes = (facts.rows, facts.columns), []
    for box in entry.boxes:
        try:
            boxes.append(box.fitted(*shape))
        except BadBoxError as error:
            bad.append(Skipped(crop_path(source_of(entry.path), box.number), f"the box {error}"))
    if entry.crop:
        if not boxes:
            return None
        down, across = boxes[0].window(*shape)
        digest = digest_of_crop(digest, boxes[0])
        shape = down.stop - down.start, across.stop - across.start
    labelled = entry.path, entry.category, entry.part, entry.group
    return Entry(
        *labelled, digest, *shape, (), entry.cells, facts.extent, None, (*boxes,), entry.masks
    )


def added_path(file: Path) -> str:
    """Return the path by which a project knows a file from outside its dataset."""
    return Path(os.path.abspath(file)).as_posix()  # noqa: PTH100  # Links are kept, for their names.


def check_added(labels: Mapping[Path, str], root: Path, work: Work) -> Dataset:
    """Check some labelled files from outside a dataset, and return them as one of their own."""
    by_path = {added_path(file): label for file, label in labels.items()}
    entries = tuple(Entry(path, label) for path, label in by_path.items())
    return check_dataset(Dataset(root, entries), work)


def with_checked(source: Dataset, added: Sequence[Entry], work: Work) -> Dataset:
    """Return a checked dataset with those added images that are still there, and the others skipped."""
    found = (
        check_dataset(Dataset(source.root, tuple(added)), work)
        if added
        else Dataset(source.root, ())
    )
    own = tuple(each for each in source.skipped if not is_added(each.path))
    source = source if own == source.skipped else replace(source, skipped=own)
    return source.with_added(found.entries).without(found.skipped)


def changes_since(then: Dataset, now: Dataset) -> Changes:
    """What became of the images. Content is compared only where both datasets are checked."""
    then, now = then.with_added(()), now.with_added(())  # They are no part of the folder.
    kept = [
        (then.entries[then.positions[new.path]], new)
        for new in now.entries
        if new.path in then.positions
    ]
    return Changes(
        added=tuple(path for path in now.positions if path not in then.positions),
        changed=tuple(
            new.path for old, new in kept if old.digest and new.digest and old.digest != new.digest
        ),
        removed=tuple(path for path in then.positions if path not in now.positions),
        relabelled=tuple(
            new.path
            for old, new in kept
            if (old.category, old.part, old.group) != (new.category, new.part, new.group)
        ),
    )


def _check_files(root: Path, paths: Sequence[str], work: Work) -> dict[str, _Outcome]:
    """Read the files that are new or changed. A failure is not remembered, since it may pass."""
    work.progress.begin(_STAGE)
    key = content_key("facts of files", str(root))
    known = work.cache.get(key, dict[str, _Known]) or {}
    outcomes: dict[str, _Outcome] = {}
    stamps = {}
    for path in paths:
        work.progress.check()
        stamp = _stamp(root, path)
        if path in known and known[path].stamp == stamp:
            outcomes[path] = known[path].digest, known[path].facts
        else:
            stamps[path] = stamp
    learned = {}
    try:
        for chunk in work.map(_STAGE, partial(_check_chunk, root), in_chunks([*stamps], _CHUNK)):
            outcomes |= chunk
            for path, outcome in chunk.items():
                if not isinstance(outcome, Skipped):
                    learned[path] = _Known(stamps[path], *outcome)
    finally:  # A cancelled check resumes where it stopped.
        if learned:
            work.cache.put(key, dict[str, _Known], known | learned)
    return outcomes


def _stamp(root: Path, path: str) -> str:
    with suppress(OSError):
        return stamp_of(os.path.join(root, path))  # noqa: PTH118  # A Path is slower.
    with suppress(OSError):
        return stamp_of(file_of(root, path))
    return ""


def _check_chunk(root: Path, paths: Sequence[str]) -> dict[str, _Outcome]:
    outcomes: dict[str, _Outcome] = {}
    for path in paths:
        try:
            with opened(root, path) as file:
                facts = examine_file(file, path)  # First, so that no huge file is read.
                file.seek(0)
                outcomes[path] = digest_of(file.read()), facts
        except ImageError as error:
            outcomes[path] = replace(Skipped.after(error), path=path)
    return outcomes


def _check_arrays(pack: Path, paths: Sequence[str]) -> dict[str, _Outcome]:
    """Hashing these small images is quicker than looking them up in a cache."""
    try:
        with reading_from(str(pack)):
            images = packed_images(pack)
    except ImageError as error:
        return {path: replace(Skipped.after(error), path=path) for path in paths}
    outcomes: dict[str, _Outcome] = {path: Skipped.after(ChangedImageError(path)) for path in paths}
    for path in paths:
        if (number := int(path.rpartition("#")[2])) < len(images):
            values = np.asarray(images[number])
            outcomes[path] = digest_of(values), examine_array(values)
    return outcomes
