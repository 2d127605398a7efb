"""What may mark groups that a dataset does not declare: names, subfolders, ids and times."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from PIL.ExifTags import IFD, Base

from bovw_studio.arrays import Doubles, Ints
from bovw_studio.datasets.attributes import may_hold_ids
from bovw_studio.datasets.copies.thumbnails import distinct
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.names import part_named
from bovw_studio.datasets.reading import header_of, is_file
from bovw_studio.work.workers import Work, in_chunks

NO_GROUP = -1

_RUN = re.compile(r"\d+|[^\W\d_]+")
_NAME_PARTS = {1: "first part", 2: "first two parts", 3: "first three parts"}
_PAUSE = 60
"""In seconds. A longer pause between two pictures ends a burst."""
_PROBES, _CHUNK = 32, 256


def group_candidates(dataset: Dataset, work: Work) -> Iterator[tuple[str, Ints]]:
    """Yield each way to group the images: what it goes by, and each image's id or NO_GROUP."""
    entries = dataset.entries
    for at, heading in enumerate(dataset.other_columns):
        cells = [entry.cells[at] for entry in entries]
        if (times := _table_times(cells)) is not None:
            yield f"the time in the column “{heading}”", _bursts(times)
        elif may_hold_ids(heading):
            yield f"the column “{heading}”", _numbered(cells)
    if all(map(is_file, entries)):
        folders, _, names = zip(*(entry.path.rpartition("/") for entry in entries), strict=True)
        for ids in _subfolders(folders, dataset.categories):
            yield "the subfolder", ids
        runs = [_RUN.findall(name.rsplit(".", 1)[0]) for name in names]
        for count, part in _NAME_PARTS.items():
            yield f"the {part} of the file name", _numbered([" ".join(r[:count]) for r in runs])
    probes = entries[:: max(1, len(entries) // _PROBES)]
    if not np.isnan(_exif_times(dataset.root, probes)).all():
        read, chunks = partial(_exif_times, dataset.root), in_chunks(entries, _CHUNK)
        found = chain.from_iterable(work.map("Reading the times of photos", read, chunks))
        yield "the time of the photo", _bursts(np.array([*found]))


def _numbered(texts: Sequence[str]) -> Ints:
    return np.where([*map(bool, texts)], distinct(texts)[1], NO_GROUP)


def _subfolders(folders: Sequence[str], categories: Sequence[str]) -> Iterator[Ints]:
    """Yield the ids at each depth. Folders that name a category or a side are passed over."""
    own = {
        folder: [name for name in folder.split("/") if not (name in categories or part_named(name))]
        for folder in set(folders)
    }
    for depth in range(1, max(map(len, own.values())) + 1):
        yield _numbered(["/".join(own[folder][:depth]) for folder in folders])


def _bursts(times: Doubles) -> Ints:
    order = np.argsort(times)
    bursts = np.empty(len(times), np.int64)
    bursts[order] = np.cumsum(np.diff(times[order], prepend=times[order[0]]) > _PAUSE)
    return np.where(np.isnan(times), NO_GROUP, bursts)


def _table_times(cells: Sequence[str]) -> Doubles | None:
    """Read a column of ISO 8601 times. Bare digits are ids, though some would pass for dates."""
    with suppress(ValueError):
        if not any(map(str.isdecimal, cells)):
            return np.array([_seconds(datetime.fromisoformat(c)) if c else np.nan for c in cells])
    return None


def _exif_times(root: Path, entries: Sequence[Entry]) -> list[float]:
    def taken(entry: Entry) -> float:
        # Pillow decodes a whole PNG to look for EXIF, unless its header has shown some.
        with header_of(root, entry) as (_, header), suppress(Exception):  # Tags may hold anything.
            if header and "exif" in header.info:
                text = header.getexif().get_ifd(IFD.Exif)[Base.DateTimeOriginal]
                return _seconds(datetime.strptime(text, "%Y:%m:%d %H:%M:%S"))
        return np.nan

    return [*map(taken, entries)]


def _seconds(time: datetime) -> float:
    """Unlike `timestamp`, this does not depend on the machine's time zone."""
    return (time.replace(tzinfo=None) - datetime.min).total_seconds()
