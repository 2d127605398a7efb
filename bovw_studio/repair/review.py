"""The suspect labels and the copies that the user has yet to decide on. A decision is an edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bovw_studio.arrays import Doubles
from bovw_studio.datasets.copies.aligning import followed_by, inverse
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.edits import Edits
from bovw_studio.reliance.audit import Audit
from bovw_studio.reliance.suspects import Suspect
from bovw_studio.study.study import Study

Decision = Literal["keep", "relabel", "exclude", "exclude_other"]

_PRECEDENCE = {"test": 0, "validation": 1, "train": 2, None: 3}


@dataclass(frozen=True, eq=False)
class CopyPair:
    """A copy that awaits a decision, beside the image of its set that stays."""

    row: int
    beside: int
    """The one of its set that stays: a test image if there is one, since that stops the leak."""
    label: str
    suggested: str
    """The label of the one that stays."""
    maps: tuple[Doubles, Doubles] | None
    """From their set's original to the one that stays, and to this one."""

    @property
    def affine(self) -> Doubles | None:
        """From the one that stays to this one. Lazy, since every key press lists all pairs."""
        return followed_by(inverse(self.maps[0]), self.maps[1]) if self.maps else None


Item = Suspect | CopyPair


def open_suspects(study: Study, audit: Audit, edits: Edits) -> list[Suspect]:
    """Return the suspect labels that no edit has settled, the likeliest to be wrong first."""
    settled = settled_rows(study, edits)
    return [each for each in audit.suspects if each.row not in settled]


def settled_rows(study: Study, edits: Edits) -> set[int]:
    """The images whose label the user has kept or changed, or which are excluded."""
    paths = {*edits.kept_labels, *edits.labels, *edits.excluded}
    rows = {study.dataset.positions[path] for path in paths if path in study.dataset.positions}
    if edits.excluded_categories:
        every = range(len(study.dataset.entries))
        rows |= {row for row in every if edits.excludes(original(study, row))}
    return rows


def open_copies(study: Study, audit: Audit, edits: Edits) -> list[CopyPair]:
    """Return the copies that no edit has settled, the most harmful first."""
    kept, pairs = set(edits.kept_copies), []
    for copies in audit.checks.duplicates.sets:
        entries = {at: original(study, row) for at, row in enumerate(copies.rows)}
        left = [at for at, entry in entries.items() if not edits.excludes(entry)]
        sides = [_PRECEDENCE[study.design.side_of(row)] for row in copies.rows]
        stays, maps = min(left, key=sides.__getitem__, default=0), copies.affines
        pairs += [
            CopyPair(
                copies.rows[at],
                copies.rows[stays],
                edits.category_of(entries[at]),
                edits.category_of(entries[stays]),
                None if maps is None else (maps[stays], maps[at]),
            )
            for at in left
            if at != stays and entries[at].path not in kept
        ]
    return pairs


def decide(study: Study, edits: Edits, items: Sequence[Item], decision: Decision) -> Edits:
    """Return the edits with a decision made. To relabel takes the suggestion, and keeps a copy."""
    entries = study.dataset.entries
    paths = [entries[item.row].path for item in items]
    others = [entries[item.beside].path for item in items if isinstance(item, CopyPair)]
    if decision in ("exclude", "exclude_other"):
        return edits.excluding(paths if decision == "exclude" else others)
    for path, item in zip(paths, items, strict=True) if decision == "relabel" else ():
        if item.suggested != edits.category_of(original(study, item.row)):
            edits = edits.relabelling([path], item.suggested)
    if others:
        return edits.keeping(copies=paths)
    return edits.keeping(labels=[path for path in paths if path not in edits.labels])


def original(study: Study, row: int) -> Entry:
    """A study's image as it lies on disk, before any edit or repair."""
    return study.source.entries[study.source.positions[study.dataset.entries[row].path]]
