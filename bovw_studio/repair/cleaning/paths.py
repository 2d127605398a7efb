"""Where each image lies in a cleaned copy: where it was, unless its folder says what has changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import PurePosixPath

from bovw_studio.datasets.dataset import Dataset, Entry, Part
from bovw_studio.datasets.layouts import Folder
from bovw_studio.datasets.names import are_batches, part_named, tidy
from bovw_studio.datasets.reading import is_file
from bovw_studio.datasets.walking import is_junk
from bovw_studio.repair.cleaning.image_changes import ImageChange, has_own_files
from bovw_studio.repair.cleaning.image_files import name_of
from bovw_studio.storage.names import FileNames, fits

_ADDED = "added"
"""The folder for added images, where no folder names a category."""


def paths_in_copy(
    source: Dataset, image_changes: Sequence[ImageChange], others: Iterable[str]
) -> dict[str, str]:
    """By the old path of each kept image, and of the `others`. No two collide."""
    layout = _Layout(source)
    wanted = {
        path.as_posix(): (path.parent.parts, path.stem, path.suffix)
        for path in map(PurePosixPath, others)
    }
    wanted |= {
        image.before.path: (
            layout.folder_of(image.before, image.after),
            *name_of(source.root, image.after),
        )
        for image in image_changes
        if image.after
    }
    paths = {
        old: old
        for old, (folder, stem, suffix) in wanted.items()
        if old == "/".join([*folder, stem + suffix]) and all(map(fits, old.split("/")))
    }
    names = defaultdict[Folder, FileNames](partial(FileNames, portable=False))
    for path in map(PurePosixPath, paths):
        names[path.parent.parts].reserve(path.name)
    shortened = cache(FileNames(portable=False).give)
    for old, (folder, stem, suffix) in wanted.items():
        if old not in paths:
            short = tuple(name if fits(name) else shortened(name) for name in folder)
            paths[old] = "/".join([*short, names[short].give(stem, suffix)])
    return paths


class _Layout:
    """Which of the folders above an image name its category and its side, as the user spells them."""

    def __init__(self, source: Dataset) -> None:
        self._has_table, self._is_in_files = bool(source.tables), has_own_files(source)
        self._own = source.with_added(()).entries
        depths = defaultdict[Part | None, Counter[int]](Counter)
        for entry in self._own:
            depths[entry.part].update(_depths_of_category(entry))
        self._depth = {part: each.most_common(1)[0][0] for part, each in depths.items() if each}
        self._heads: dict[tuple[Part | None, str], Folder] = {}
        """The folders down to the last that names a side or a category."""
        for entry in self._own:
            if head := self._head_of(entry):
                self._heads.setdefault((entry.part, entry.category), head)
        self._spellings = {name: head[self._depth[p]] for (p, name), head in self._heads.items()}
        names = FileNames(portable=False)
        for spelling in self._spellings.values():
            names.reserve(spelling)
        self._new_name = cache(lambda name: names.give(f"_{name}" if is_junk(name) else name))

    def folder_of(self, before: Entry, after: Entry) -> Folder:
        if before.is_added and self._heads:
            like = next(each for each in self._own if self._head_of(each))
            return self._head_for(after.part, after.category, like)
        if before.is_added and self._is_in_files:
            return (_ADDED,)
        if before.is_added or not is_file(before):  # Folders take the place of a pack.
            return (*filter(None, [after.part]), self._new_name(after.category))
        folder, head = _folder(before), self._head_of(before)
        part = before.part if self._has_table else after.part  # A table gets a column for the side.
        if not head or (part, after.category) == (before.part, before.category):
            return folder
        return (*self._head_for(part, after.category, before), *folder[len(head) :])

    def _head_of(self, entry: Entry) -> Folder:
        """Empty where no folder names its category."""
        depth, folder = self._depth.get(entry.part), _folder(entry)
        if depth not in _depths_of_category(entry):
            return ()
        sides = [part_named(name) for name in folder[depth + 1 : depth + 2]]
        return folder[: depth + 1 + (bool(entry.part) and sides == [entry.part])]

    def _head_for(self, part: Part | None, category: str, before: Entry) -> Folder:
        if known := self._heads.get((part, category)):
            return known
        name = self._spellings.get(category) or self._new_name(category)
        if like := next((head for (p, _), head in self._heads.items() if p == part), None):
            return (*like[: self._depth[part]], name, *like[self._depth[part] + 1 :])
        assert part
        above = _folder(before)[: self._depth[before.part]]
        return (
            *(each for each in above if not (part_named(each) or are_batches([each]))),
            part,
            name,
        )


def _folder(entry: Entry) -> Folder:
    return tuple(entry.path.split("/")[:-1])


def _depths_of_category(entry: Entry) -> list[int]:
    wanted = tidy(entry.category).casefold()
    return [at for at, name in enumerate(_folder(entry)) if tidy(name).casefold() == wanted]
