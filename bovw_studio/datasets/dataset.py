"""A dataset: the labelled images of one folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from heapq import nsmallest
from itertools import starmap
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import numpy as np

from bovw_studio.arrays import Bools, Ints
from bovw_studio.datasets.boxes import Box, source_of
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.pixels.ranges import Range, Rendering
from bovw_studio.datasets.retouches import Recompress, Retouch
from bovw_studio.errors import DamagedImageError, ImageError
from bovw_studio.storage.keys import content_key

Part = Literal["train", "validation", "test"]

FOLDERS, SUBFOLDERS = "the folders' names", "subfolders"
"""As origins."""

_SKETCH_SIZE = 16
_NUMBER = re.compile(r"\d+")
_BACKGROUND_NAME = re.compile(
    r"[\W_\d]*(backgrounds?([\W_].*)?|bg|clutter|negatives?)[\W_]*", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Entry:
    """One labelled image, which need not be a file of its own."""

    path: str
    """Relative to the dataset, with "/". One of many in a file is "FILE#NUMBER", or "FILE#boxNUMBER".

    That of an image which the user added from elsewhere is absolute.
    """
    category: str
    part: Part | None = None
    """Its side of the split, where the dataset brings one."""
    group: str | None = None
    """Images of one group (a patient, a video) always stay together."""
    digest: str = ""
    """Of the image's bytes. Empty, like the shape, until the dataset has been checked."""
    rows: int = 0
    columns: int = 0
    retouches: tuple[Retouch, ...] = ()
    cells: tuple[str, ...] = ()
    """Its value in each of the dataset's other columns, or "" where it has none."""
    extent: Range | None = None
    """Of its values, if it is deep."""
    rendering: Rendering | None = None
    """The dataset's, where that makes a difference to this image."""
    boxes: tuple[Box, ...] = ()
    masks: tuple[str, ...] = ()
    """The paths of the files that show where its subject is."""

    @property
    def crop(self) -> Box | None:
        """The box that it is, where each box of the dataset is taken as an image."""
        return self.boxes[0] if self.boxes and source_of(self.path) != self.path else None

    @property
    def has_subject(self) -> bool:
        """Whether the dataset says where in it the subject lies."""
        return bool(self.boxes or self.masks) and not self.crop

    @property
    def key(self) -> str:
        """Equal for two entries only if their pixels are."""
        steps = (*self.retouches, *(self.rendering.ranges if self.rendering else ()))
        return self.digest + (content_key(steps) if steps else "")

    @property
    def is_added(self) -> bool:
        return is_added(self.path)

    @property
    def recompressed_to(self) -> int | None:
        """The JPEG quality that a repair has given it, whatever its file holds."""
        qualities = [step.quality for step in self.retouches if isinstance(step, Recompress)]
        return min(qualities, default=None)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file or folder that is not used, and why."""

    path: str
    reason: str
    fault: Literal["damaged", "unreadable", "blank", "mask"] | None = None
    """What reading the file showed. None for a file that was left out without being read."""

    @classmethod
    def after(cls, error: ImageError) -> "Skipped":
        fault: Any = "damaged" if isinstance(error, DamagedImageError) else "unreadable"
        return cls(error.path, error.reason, fault)


@dataclass(frozen=True, eq=False)
class Dataset:
    """The images that a folder, a table or a container holds, and how they were found."""

    root: Path
    entries: tuple[Entry, ...]
    skipped: tuple[Skipped, ...] = ()
    layout: str = ""
    """How the folder was understood, as a sentence for the user."""
    choices: Choices = field(default_factory=Choices)
    other_columns: tuple[str, ...] = ()
    """The headings of the label table, beyond file, label, split and group."""
    tables: tuple[str, ...] = ()
    """The paths of the label tables and packs that were used."""
    origins: dict[str, str] = field(default_factory=dict)
    """Where the "files", "labels", "split" and "groups" came from, if it has them."""
    warnings: tuple[str, ...] = ()
    """Sentences on what may have been misread, each with its remedy."""
    rendering: Rendering = field(default_factory=Rendering)
    listed_twice: int = 0
    """How many held-out images its list of training images names too."""
    labels_on_offer: tuple[str, ...] = ()
    """Where an image may have several labels, or none: all of them, the commonest first."""
    with_several_labels: int = 0
    """How many images were left out for that."""

    @property
    def is_checked(self) -> bool:
        return not self.entries or bool(self.entries[0].digest)

    @cached_property
    def counts(self) -> dict[str, int]:
        """The number of images in each category, in natural order."""
        counts = Counter(entry.category for entry in self.entries)
        return {name: counts[name] for name in sorted(counts, key=natural_order)}

    @cached_property
    def categories(self) -> tuple[str, ...]:
        return tuple(self.counts)

    @property
    def has_labels(self) -> bool:
        """Whether there are categories to tell apart. Unlabelled images count as one category."""
        return len(self.categories) > 1

    @cached_property
    def labels(self) -> Ints:
        """For each entry, the index of its category."""
        index = {name: number for number, name in enumerate(self.categories)}
        return np.array([index[entry.category] for entry in self.entries], np.int64)

    @cached_property
    def positions(self) -> dict[str, int]:
        """For each path, the index of its entry."""
        return {entry.path: position for position, entry in enumerate(self.entries)}

    @cached_property
    def paths_by_digest(self) -> dict[str, list[str]]:
        """The paths of each set of identical files. Empty until the dataset has been checked."""
        paths = defaultdict(list)
        for entry in self.entries if self.is_checked else ():
            paths[entry.digest].append(entry.path)
        return dict(paths)

    @cached_property
    def sketches(self) -> dict[str, tuple[str, ...]]:
        """Each category's smallest digests: a MinHash, which overlaps as the categories do."""
        digests = defaultdict(set)
        for entry in self.entries if self.is_checked else ():
            digests[entry.category].add(entry.digest)
        return {name: tuple(nsmallest(_SKETCH_SIZE, own)) for name, own in digests.items()}

    @cached_property
    def images_key(self) -> str:
        """A cache key for the images' content and order, whatever their labels."""
        return content_key(",".join(entry.key for entry in self.entries))

    @property
    def likely_background(self) -> str | None:
        """The category whose name says that it holds none of the others' objects."""
        return next(filter(_BACKGROUND_NAME.fullmatch, self.categories), None)

    @cached_property
    def added(self) -> tuple[Entry, ...]:
        """The images that the user added from outside its folder."""
        return tuple(entry for entry in self.entries if entry.is_added)

    def among(self, digests: Iterable[str]) -> Bools:
        """Mark the entries that hold one of these pictures."""
        wanted = set(digests)
        return np.array([entry.digest in wanted for entry in self.entries], bool)

    def with_added(self, added: Iterable[Entry]) -> "Dataset":
        """Return the dataset with these images from outside, in place of any that it had."""
        if not (added := tuple(added)) and not self.added:
            return self
        own = [entry for entry in self.entries if not entry.is_added]
        part: Part | None = "train" if any(entry.part for entry in own) else None
        cells = ("",) * len(self.other_columns)
        fitted = (
            replace(e, part=part, cells=cells, rendering=self.rendering if e.extent else None)
            for e in added
        )
        return replace(self, entries=(*own, *fitted))

    def with_columns(self, columns: Mapping[str, Mapping[str, str]]) -> "Dataset":
        """Return the dataset with more columns, each of which has a value by path."""
        if not (new := {n: own for n, own in columns.items() if n not in self.other_columns}):
            return self
        entries = (
            replace(e, cells=(*e.cells, *(own.get(e.path, "") for own in new.values())))
            for e in self.entries
        )
        return replace(self, entries=tuple(entries), other_columns=(*self.other_columns, *new))

    def skipping(self, reasons: Mapping[str, str]) -> "Dataset":
        """Return the dataset without these paths, each of which is left out for its reason."""
        return self.without(starmap(Skipped, reasons.items()))

    def without(self, files: Iterable[Skipped]) -> "Dataset":
        """Return the dataset with these files skipped, whether or not they are entries."""
        if not (new := {each.path: each for each in files}):
            return self
        every = {each.path: each for each in self.skipped} | new
        return replace(
            self,
            entries=tuple(entry for entry in self.entries if entry.path not in new),
            skipped=tuple(every[path] for path in sorted(every, key=natural_order)),
        )

    def warning(self, *sentences: str) -> "Dataset":
        return replace(self, warnings=tuple(dict.fromkeys((*self.warnings, *sentences))))

    def with_range_of(self, examples: Iterable[Entry]) -> "Dataset":
        """With its deep images in the one range that suits these."""
        if not any(entry.extent for entry in self.entries):
            return self
        rendering = Rendering.learned_from(entry.extent for entry in examples)
        entries = (replace(e, rendering=rendering) if e.extent else e for e in self.entries)
        return replace(self, entries=tuple(entries), rendering=rendering)

    def __reduce__(self) -> tuple[Any, ...]:
        # Rows pickle several times faster than entries, and the cached properties stay behind.
        root, entries, *rest = (getattr(self, each.name) for each in fields(self))
        return _of_rows, (root, list(map(_AS_ROW, entries)), *rest)


_AS_ROW = attrgetter(*(each.name for each in fields(Entry)))


def _of_rows(root: Path, rows: list[tuple[Any, ...]], *rest: Any) -> Dataset:
    return Dataset(root, tuple(starmap(Entry, rows)), *rest)


def is_added(path: str) -> bool:
    """Say whether an entry's path is absolute, on any system."""
    return path.startswith("/") or path[1:3] == ":/"


def natural_order(name: str) -> str:
    """A sort key that ignores case and puts "img2" before "img10". Strings sort faster than lists."""
    return f"{_NUMBER.sub(_by_length, name.casefold())}\0{name}"


def _by_length(number: re.Match[str]) -> str:
    digits = str(int(number[0]))
    return f"\1{chr(len(digits))}{digits}"
