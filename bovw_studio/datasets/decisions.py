"""The user's edits as a project keeps them: tied to pictures, whatever their files are called."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from bovw_studio.arrays import require
from bovw_studio.datasets.dataset import Dataset, Entry, is_added, natural_order
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.identity import UNKNOWN, ByPicture, follow


@dataclass(frozen=True)
class Decision:
    """What the user decided about one file. An empty one marks an undecided twin of a decided file."""

    excluded: bool = False
    label: str = ""
    keeps_label: bool = False
    keeps_copy: bool = False

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __or__(self, later: "Decision") -> "Decision":
        return replace(self, **{name: value for name, value in vars(later).items() if value})


@dataclass(frozen=True)
class Decisions:
    """The user's exclusions and relabellings, keyed by content so that they survive renaming."""

    pictures: ByPicture[Decision] = field(default_factory=dict)
    excluded_categories: tuple[str, ...] = ()
    sketches: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Of each category that a decision names, so that a renamed one is found again."""
    added: tuple[Entry, ...] = ()

    def __post_init__(self) -> None:
        require(all(entry.is_added and entry.digest for entry in self.added), "added images")

    def __bool__(self) -> bool:
        return bool(self.pictures or self.excluded_categories or self.added)

    def on(self, dataset: Dataset) -> Edits:
        """Return the decisions as edits, in the paths and category names that this dataset has."""
        renamed, by_path = self._renamed_in(dataset), defaultdict[str, Decision](Decision)
        # Those without a digest were made last.
        for (digest, old), new in sorted(follow(self.pictures, dataset).items(), reverse=True):
            by_path[new] |= self.pictures[digest][old]
        found = sorted(by_path.items())
        return Edits(
            tuple(path for path, each in found if each.excluded),
            tuple(sorted({renamed.get(name, name) for name in self.excluded_categories})),
            {path: renamed.get(each.label, each.label) for path, each in found if each.label},
            tuple(path for path, each in found if each.keeps_label),
            tuple(path for path, each in found if each.keeps_copy),
            tuple(replace(e, category=renamed.get(e.category, e.category)) for e in self.added),
        )

    def updated(self, dataset: Dataset, edits: Edits) -> "Decisions":
        """Put these edits in place of `on(dataset)`, and keep the decisions on absent pictures."""
        pictures, edits = self._absent_from(dataset), edits.settled()
        for path, decision in _by_path(edits).items():
            digest = dataset.entries[dataset.positions[path]].digest
            pictures.setdefault(digest, {})[path] = decision
        # Or a decision on a file that is gone would fall on its twin.
        for digest, own in pictures.items():
            for twin in dataset.paths_by_digest.get(digest, ()):
                own.setdefault(twin, Decision())
        labels = {each.label for own in pictures.values() for each in own.values()}
        named = labels.union(edits.excluded_categories, (entry.category for entry in edits.added))
        sketches = self.sketches | dataset.sketches
        kept = {name: sketch for name, sketch in sketches.items() if name in named}
        return Decisions(pictures, edits.excluded_categories, kept, edits.added)

    def pinned(self, dataset: Dataset) -> "Decisions":
        """Tie the decisions that were made before the dataset's check to their pictures' digests."""
        lacks_sketch = not self.sketches.keys() >= {*self.excluded_categories}
        is_loose = UNKNOWN in self.pictures or lacks_sketch
        return self.updated(dataset, self.on(dataset)) if is_loose and dataset.is_checked else self

    def lost_in(self, dataset: Dataset) -> list[str]:
        """Return the decided images and excluded categories that the dataset lacks, by old name."""
        if not (self and dataset.is_checked):
            return []
        edits = self.on(dataset)
        present = {*dataset.categories, *edits.labels.values()}
        absent = self._absent_from(dataset).values()
        paths = (path for own in absent for path in own if not is_added(path))
        categories = (name for name in edits.excluded_categories if name not in present)
        return sorted({*paths, *categories}, key=natural_order)

    def forgetting(self, dataset: Dataset, names: set[str]) -> "Decisions":
        """Drop the decisions on lost images that `lost_in` gives under these names."""
        lost = self._absent_from(dataset)
        pictures = {
            digest: {p: d for p, d in own.items() if not (p in names and p in lost.get(digest, ()))}
            for digest, own in self.pictures.items()
        }
        return replace(self, pictures={d: own for d, own in pictures.items() if any(own.values())})

    def _absent_from(self, dataset: Dataset) -> ByPicture[Decision]:
        found, absent = follow(self.pictures, dataset), defaultdict[str, dict[str, Decision]](dict)
        for digest, own in self.pictures.items():
            for path, decision in own.items():
                # Until the check, no picture is known to be absent, and its twins still count.
                if (digest, path) not in found and (decision or not dataset.is_checked):
                    absent[digest][path] = decision
        return dict(absent)

    def _renamed_in(self, dataset: Dataset) -> dict[str, str]:
        """Return each lost category's new name: that of one with mostly the same pictures."""
        gone = {name: set(own) for name, own in self.sketches.items() if name not in dataset.counts}
        return {
            old: new
            for old, sketch in gone.items()
            for new, other in dataset.sketches.items()
            if 2 * len(sketch.intersection(other)) > max(len(sketch), len(other))
        }


def _by_path(edits: Edits) -> dict[str, Decision]:
    excluded, labels, copies = map(set, (edits.excluded, edits.kept_labels, edits.kept_copies))
    return {
        path: Decision(path in excluded, edits.labels.get(path, ""), path in labels, path in copies)
        for path in sorted(excluded | labels | copies | edits.labels.keys())
    }
