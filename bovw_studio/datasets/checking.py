"""Reading every image once, to learn its digest and shape or why it cannot be used."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

from bovw_studio.datasets.dataset import Dataset, Entry, Skipped, natural_order
from bovw_studio.datasets.decoding import measure_file, reading_from
from bovw_studio.datasets.idx import idx_images, locate
from bovw_studio.datasets.reading import CHANGED, digest_of
from bovw_studio.errors import ImageError
from bovw_studio.storage.keys import content_key
from bovw_studio.work.workers import Work, in_chunks

_STAGE = "Checking images"
_CHUNK = 64

_Facts: TypeAlias = tuple[str, int, int]
"""An image's digest, rows and columns."""

_Outcome: TypeAlias = _Facts | str
"""The facts, or the reason why there are none."""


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
    facts: _Facts


def check_dataset(dataset: Dataset, work: Work) -> Dataset:
    """Fill in each entry's digest and shape, and move those that cannot be read to `skipped`."""
    numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
    files = []
    for entry in dataset.entries:
        file, number = locate(entry.path)
        if number is None:
            files.append(file)
        else:
            numbers[file][entry.path] = number
    outcomes = _check_files(dataset.root, files, work)
    for file, wanted in numbers.items():
        work.progress.check()
        outcomes |= _check_idx(dataset.root / file, wanted)

    entries, skipped = [], list(dataset.skipped)
    for entry in dataset.entries:
        outcome = outcomes[entry.path]
        if isinstance(outcome, str):
            skipped.append(Skipped(entry.path, outcome))
        else:
            labelled = entry.path, entry.category, entry.part, entry.group
            entries.append(Entry(*labelled, *outcome, cells=entry.cells))
    skipped.sort(key=lambda item: natural_order(item.path))
    return replace(dataset, entries=tuple(entries), skipped=tuple(skipped))


def changes_since(then: Dataset, now: Dataset) -> Changes:
    """What became of the images. Content is compared only where both datasets are checked."""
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
    key = content_key("known files", str(root))
    known = work.cache.get(key, dict[str, _Known]) or {}
    outcomes: dict[str, _Outcome] = {}
    stamps = {}
    for path in paths:
        work.progress.check()
        stamp = _stamp(f"{root}/{path}")
        if path in known and known[path].stamp == stamp:
            outcomes[path] = known[path].facts
        else:
            stamps[path] = stamp
    learned = {}
    try:
        for chunk in work.map(_STAGE, partial(_check_chunk, root), in_chunks([*stamps], _CHUNK)):
            outcomes |= chunk
            for path, outcome in chunk.items():
                if not isinstance(outcome, str):
                    learned[path] = _Known(stamps[path], outcome)
    finally:  # A cancelled check resumes where it stopped.
        if learned:
            work.cache.put(key, dict[str, _Known], known | learned)
    return outcomes


def _stamp(path: str) -> str:
    """What differs once a file has changed. Copying can keep the mtime, but not the ctime."""
    try:
        status = os.stat(path)  # noqa: PTH116  # Making a Path costs more than the call.
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _check_chunk(root: Path, paths: Sequence[str]) -> dict[str, _Outcome]:
    outcomes: dict[str, _Outcome] = {}
    for path in paths:
        try:
            with reading_from(path), (root / path).open("rb") as file:
                rows, columns = measure_file(file, path)  # First, so that no huge file is read.
                file.seek(0)
                outcomes[path] = digest_of(file.read()), rows, columns
        except ImageError as error:
            outcomes[path] = error.reason
    return outcomes


def _check_idx(file: Path, numbers: dict[str, int]) -> dict[str, _Outcome]:
    """Hashing these small images is quicker than looking them up in a cache."""
    try:
        with reading_from(str(file)):
            images = idx_images(file)
    except ImageError as error:
        return dict.fromkeys(numbers, error.reason)
    count, rows, columns = images.shape
    return {
        path: (digest_of(images[number]), rows, columns) if number < count else CHANGED
        for path, number in numbers.items()
    }
