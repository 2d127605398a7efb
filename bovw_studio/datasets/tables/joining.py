"""Adding the columns of a table that names no images to one that does, through a shared id."""

import posixpath
from dataclasses import replace

from bovw_studio.datasets.tables.file_index import is_number
from bovw_studio.datasets.tables.frame import Frame
from bovw_studio.datasets.tables.headings import bare, columns_headed


def joined(frames: list[Frame]) -> list[Frame]:
    """Add the columns of the tables that name no images to those that do. Keep any left over."""
    # Numbers name files only by chance, where another table gives each a name.
    by_name = [each for each in frames if each.file is not None and not _by_number(each)]
    mains = by_name or [each for each in frames if each.file is not None]
    wider, used = {main: main for main in mains}, set()
    for other in (each for each in frames if each not in wider):
        for main in mains:
            if keys := _shared_key(wider[main], other):
                wider[main] = _with_columns(wider[main], other, *keys)
                used.add(other)
    return [wider.get(each, each) for each in frames if each not in used]


def _by_number(frame: Frame) -> bool:
    return frame.file is not None and all(map(is_number, filter(None, frame.columns[frame.file])))


def _shared_key(main: Frame, other: Frame) -> tuple[int, int] | None:
    """Return a column of each, where the other has one row for most of the main one's values."""
    if any(other.header):
        # A list of class names is left alone, since the labels are already given.
        labels = columns_headed(main.header, "label")
        own = {bare(name): at for at, name in enumerate(main.header) if name and at not in labels}
        pairs = [(own[bare(name)], at) for at, name in enumerate(other.header) if bare(name) in own]
        pairs = [
            (ours, at)
            for ours, at in pairs
            if bare(other.header[at]).endswith("id") or ours in columns_headed(main.header, "group")
        ]
    else:
        is_beside = other.folder == main.folder and len(other.lines) == len(main.lines)
        pairs = [(0, 0)] if is_beside and main.file and len(other.columns) == 2 else []
    for ours, theirs in pairs:
        wanted, keys = set(main.columns[ours]), other.columns[theirs]
        if len(set(keys)) == len(keys) and 2 * len(wanted.intersection(keys)) > len(wanted):
            return ours, theirs
    return None


def _with_columns(main: Frame, other: Frame, ours: int, theirs: int) -> Frame:
    """A list with no header, such as CUB's train_test_split.txt, is headed by its name."""
    name = posixpath.splitext(posixpath.basename(other.sheet.path))[0]
    added = {
        heading or name: dict(zip(other.columns[theirs], column, strict=True))
        for at, (heading, column) in enumerate(zip(other.header, other.columns, strict=True))
        if at != theirs and (heading or name) not in main.header
    }
    columns = [[by_key.get(key, "") for key in main.columns[ours]] for by_key in added.values()]
    return replace(
        main,
        header=[*main.header, *added],
        columns=[*main.columns, *columns],
        joined=(*main.joined, other.sheet.path),
    )
