"""The user's corrections to a dataset. They live in the project, and the folder stays as it is."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from bovw_studio.datasets.dataset import Dataset, Entry


@dataclass(frozen=True)
class Edits:
    excluded: tuple[str, ...] = ()
    """Paths of images."""
    excluded_categories: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    """The new category of each relabelled path."""

    def __len__(self) -> int:
        return len(self.excluded) + len(self.excluded_categories) + len(self.labels)

    def excluding(self, paths: Iterable[str], *, exclude: bool = True) -> "Edits":
        return replace(self, excluded=_toggled(self.excluded, paths, exclude))

    def excluding_category(self, name: str, *, exclude: bool = True) -> "Edits":
        return replace(
            self, excluded_categories=_toggled(self.excluded_categories, [name], exclude)
        )

    def relabelling(self, paths: Iterable[str], category: str) -> "Edits":
        return replace(self, labels=self.labels | dict.fromkeys(paths, category))

    def category_of(self, entry: Entry) -> str:
        return self.labels.get(entry.path, entry.category)

    def apply(self, dataset: Dataset) -> Dataset:
        if not self:
            return dataset
        paths, categories = set(self.excluded), set(self.excluded_categories)
        entries = (
            replace(entry, category=self.labels[entry.path]) if entry.path in self.labels else entry
            for entry in dataset.entries
            if entry.path not in paths and self.category_of(entry) not in categories
        )
        return replace(dataset, entries=tuple(entries))


def _toggled(present: Iterable[str], names: Iterable[str], add: bool) -> tuple[str, ...]:
    return tuple(sorted(set(present) | set(names) if add else set(present) - set(names)))
