"""The user's corrections to one reading of a dataset. `Decisions` carries them to the next."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from bovw_studio.datasets.dataset import Dataset, Entry, is_added


@dataclass(frozen=True)
class Edits:
    """The exclusions and new labels to apply to a dataset, by path."""

    excluded: tuple[str, ...] = ()
    """Paths of images."""
    excluded_categories: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    """The new category of each relabelled path."""

    kept_labels: tuple[str, ...] = ()
    """Paths of images whose suspect label the user found right."""
    kept_copies: tuple[str, ...] = ()
    """Paths of images that stay, though they are copies."""
    added: tuple[Entry, ...] = ()
    """Checked images from outside the dataset's folder, which join its training side."""

    def __len__(self) -> int:
        """Count the changes to the dataset. Keeping an image is not a change."""
        return sum(map(len, (self.excluded, self.excluded_categories, self.labels, self.added)))

    def excluding(self, paths: Iterable[str], *, exclude: bool = True) -> "Edits":
        return replace(self, excluded=_toggled(self.excluded, paths, exclude))

    def excluding_category(self, name: str, *, exclude: bool = True) -> "Edits":
        return replace(
            self, excluded_categories=_toggled(self.excluded_categories, [name], exclude)
        )

    def relabelling(self, paths: Iterable[str], category: str) -> "Edits":
        return replace(self, labels=self.labels | dict.fromkeys(paths, category))

    def keeping(self, *, labels: Iterable[str] = (), copies: Iterable[str] = ()) -> "Edits":
        return replace(
            self,
            kept_labels=_toggled(self.kept_labels, labels, True),
            kept_copies=_toggled(self.kept_copies, copies, True),
        )

    def adding(self, entries: Collection[Entry]) -> "Edits":
        """Add images, in place of any that were added with the same path or the same picture."""
        digests = {entry.digest for entry in entries}
        others = self.restoring({e.path for e in (*entries, *self.added) if e.digest in digests})
        return replace(others, added=(*others.added, *entries))

    def restoring(self, paths: Collection[str]) -> "Edits":
        """Drop every decision about these images."""
        return Edits(
            _toggled(self.excluded, paths, False),
            self.excluded_categories,
            {path: name for path, name in self.labels.items() if path not in paths},
            _toggled(self.kept_labels, paths, False),
            _toggled(self.kept_copies, paths, False),
            tuple(entry for entry in self.added if entry.path not in paths),
        )

    def excludes(self, entry: Entry) -> bool:
        if entry.is_added and entry.path not in self._added_labels:
            return True
        return entry.path in self._excluded or self.category_of(entry) in self.excluded_categories

    @cached_property
    def _excluded(self) -> frozenset[str]:
        return frozenset(self.excluded)

    def categories_in(self, dataset: Dataset) -> set[str]:
        """Return the dataset's categories, and the new ones that these edits name."""
        return {*dataset.categories, *self.labels.values(), *(e.category for e in self.added)}

    def category_of(self, entry: Entry) -> str:
        return self.labels.get(entry.path) or self._added_labels.get(entry.path, entry.category)

    @cached_property
    def _added_labels(self) -> dict[str, str]:
        return {entry.path: entry.category for entry in self.added}

    def settled(self) -> "Edits":
        """Apply the edits of added images to those themselves, since only some studies have them."""
        added = (
            replace(e, category=self.category_of(e))
            for e in self.added
            if e.path not in self._excluded
        )
        return replace(
            self,
            excluded=tuple(path for path in self.excluded if not is_added(path)),
            labels={path: name for path, name in self.labels.items() if not is_added(path)},
            added=tuple(added),
        )

    def apply(self, dataset: Dataset) -> Dataset:
        if not self:
            return dataset
        entries = (
            replace(entry, category=self.labels[entry.path]) if entry.path in self.labels else entry
            for entry in dataset.entries
            if not self.excludes(entry)
        )
        return replace(dataset, entries=tuple(entries))


def _toggled(present: Iterable[str], names: Iterable[str], add: bool) -> tuple[str, ...]:
    return tuple(sorted(set(present) | set(names) if add else set(present) - set(names)))
