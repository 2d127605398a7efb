"""A study's images and any new ones as one table, by which to colour, filter and sort them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Bools, Floats, Image, Ints
from bovw_studio.datasets.checking import added_path
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.reading import read_image
from bovw_studio.explore.image_map import ReducedSpace
from bovw_studio.explore.label_next import label_next
from bovw_studio.reliance.counter_examples import held_out_answers
from bovw_studio.reliance.suspects import out_of_fold_probabilities
from bovw_studio.study.classify import Prediction
from bovw_studio.study.study import Study
from bovw_studio.table import Cell, Table
from bovw_studio.wording import uncapitalised

LABEL, PREDICTION, OUTCOME, SPLIT, NOVELTY = "Label", "Prediction", "Outcome", "Split", "Novelty"
RIGHT, MISTAKE, NEW, UNLIKE = "right", "mistake", "new", "unlike training"
UNKNOWN = "(none)"
"""The last value of any facet that some images lack."""

_UNUSUAL = 0.85
_SHORTLIST = 1_500


@dataclass(frozen=True, eq=False)
class Facet:
    """Something of which each image has one of a few values."""

    values: tuple[str, ...]
    codes: Ints

    @classmethod
    def of(cls, values: Sequence[str], codes: Ints) -> "Facet":
        """Make a facet in which the code -1 stands for no value."""
        return cls((*values, UNKNOWN), np.where(codes < 0, len(values), codes))


@dataclass(frozen=True)
class Tally:
    """How a model does on some images."""

    images: int
    judged: int
    """Those that have both a label and a held-out answer."""
    right: int

    @classmethod
    def of(cls, labels: Ints, named: Ints, chosen: Bools) -> "Tally":
        judged = chosen & (labels >= 0) & (named >= 0)
        return cls(int(chosen.sum()), int(judged.sum()), int((judged & (labels == named)).sum()))

    @property
    def accuracy(self) -> float | None:
        return self.right / self.judged if self.judged else None


@dataclass(frozen=True, eq=False)
class Collection:
    """The study's rows, and after them the new images. Building one takes a pass over them all."""

    study: Study
    model: str
    batch: Sequence[Prediction]
    labels: Ints
    """-1 for a new image."""
    named: Ints
    """The model's held-out answer, or -1 where it has none."""
    confidence: Floats
    novelty: Floats
    facets: dict[str, Facet]
    orders: dict[str, Ints]
    """Every row in each order that is on offer, by its title."""
    has_subjects: bool

    @classmethod
    def of(
        cls,
        study: Study,
        model: str,
        novelty: Floats,
        batch: Sequence[Prediction] = (),
        selections: Mapping[str, Sequence[str]] | None = None,
    ) -> "Collection":
        """`novelty` is that of the study's images. NaN stands for not yet known. The `batch` is readable."""
        names, split, none = study.categories, study.design.split, np.full(len(batch), -1)
        likeliest = [next(iter(each.probabilities.items())) for each in batch]
        own, probabilities = held_out_answers(study, model), out_of_fold_probabilities(study, model)
        sureness = np.where(own < 0, np.nan, probabilities[np.arange(len(own)), own])
        labels = np.append(study.dataset.labels, none)
        named = np.append(own, [names.index(name) for name, _ in likeliest]).astype(np.int64)
        confidence = np.append(sureness, [share for _, share in likeliest]).astype(np.float32)
        novelty = np.append(novelty, [each.novelty for each in batch]).astype(np.float32)

        outcomes = np.where((labels < 0) | (named < 0), -1, named != labels)
        sides = np.append(np.select([split.train, split.test], [0, 1], -1), none + 3)
        strangeness = np.select([novelty > 1, novelty > _UNUSUAL, novelty >= 0], [2, 1, 0], -1)
        facets = {
            LABEL: Facet.of(names, labels),
            PREDICTION: Facet.of(names, named),
            OUTCOME: Facet.of((RIGHT, MISTAKE), outcomes),
            SPLIT: Facet.of(("train", "test", NEW), sides),
            NOVELTY: Facet.of(("familiar", "unusual", UNLIKE), strangeness),
        }
        for each in study.attributes.used:
            facets[f"Column “{each.name}”"] = Facet.of(each.values, np.append(each.codes, none))
        for name, digests in (selections or {}).items():
            codes = np.append(~study.dataset.among(digests), none)
            facets[f"Selection “{name}”"] = Facet.of(("in it", "not in it"), codes)

        keys = {
            "Surest mistakes first": np.where(outcomes == 1, -confidence, 1),
            "Least sure first": confidence,
            "Most novel first": -novelty,
        }
        if batch:
            keys["Best to label next"] = np.append(
                np.full(len(own), np.inf), np.array(label_next(batch))
            )
        keys |= {f"By {uncapitalised(n)}": f.codes for n, f in facets.items() if n != NOVELTY}
        orders = {title: np.argsort(key, kind="stable") for title, key in keys.items()}
        subjects = any(entry.has_subject for entry in study.dataset.entries)
        return cls(
            study, model, batch, labels, named, confidence, novelty, facets, orders, subjects
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def first_new(self) -> int:
        return len(self.study.dataset.entries)

    @cached_property
    def is_mistake(self) -> Bools:
        return (self.labels >= 0) & (self.named >= 0) & (self.labels != self.named)

    def mask(self, rows: Ints) -> Bools:
        chosen = np.zeros(len(self), bool)
        chosen[rows] = True
        return chosen

    def select(self, rows: Ints, filters: Mapping[str, int]) -> Ints:
        """Keep the rows that have the given code of each of these facets."""
        for name, code in filters.items():
            rows = rows[self.facets[name].codes[rows] == code]
        return rows

    def sorted(self, rows: Ints, order: str | None) -> Ints:
        return self.orders[order][self.mask(rows)[self.orders[order]]] if order else rows

    def tallies(self, rows: Ints) -> tuple[Tally, Tally]:
        """Measure the model on these rows, and on the rest."""
        chosen = self.mask(rows)
        return Tally.of(self.labels, self.named, chosen), Tally.of(self.labels, self.named, ~chosen)

    def entry(self, row: int) -> Entry:
        """Return a row's entry. That of a new image has the category that the model gives it."""
        if row < self.first_new:
            return self.study.dataset.entries[row]
        new = self.batch[row - self.first_new]
        return Entry(added_path(Path(new.path)), next(iter(new.probabilities)), digest=new.digest)

    def read(self, row: int) -> Image:
        """Return an image at the working size."""
        return read_image(self.study.dataset.root, self.entry(row), self.study.features.max_side)

    def vectors(self, rows: Ints) -> Floats:
        """Return the vectors of these rows, in ascending order of row."""
        rows = np.sort(rows)
        new = [
            self.batch[at].vector for at in (rows[rows >= self.first_new] - self.first_new).tolist()
        ]
        return np.vstack([self.study.encoded.vectors(rows[rows < self.first_new]), *np.array(new)])

    def like(self, rows: Ints, space: ReducedSpace) -> Ints:
        """Return the images nearest to the mean of some, the nearest first."""
        vector = self.vectors(rows[:_SHORTLIST]).mean(axis=0)
        near = np.union1d(space.shortlist(vector, _SHORTLIST), np.arange(self.first_new, len(self)))
        return near[np.argsort(np.square(self.vectors(near) - vector).sum(axis=1), kind="stable")]

    def table(self, rows: Ints, edits: Edits) -> Table:
        """List some images, with the labels as the user's edits leave them."""
        added = {entry.path: entry.category for entry in edits.added}
        facets = {name: each for name, each in self.facets.items() if name not in (LABEL, NOVELTY)}

        def cells(row: int) -> list[Cell]:
            entry, sure, novelty = (
                self.entry(row),
                float(self.confidence[row]),
                float(self.novelty[row]),
            )
            values = (each.values[each.codes[row]] for each in facets.values())
            return [
                entry.path,
                edits.category_of(entry) if row < self.first_new else added.get(entry.path),
                None if np.isnan(sure) else round(sure, 4),
                None if np.isnan(novelty) else round(novelty, 3),
                *(None if value == UNKNOWN else value for value in values),
            ]

        headings = ["path", "label", "probability", "novelty", *map(uncapitalised, facets)]
        return Table("Selection", headings, [*map(cells, rows.tolist())])


def selection_tallies(
    study: Study, model: str, selections: Mapping[str, Sequence[str]]
) -> dict[str, tuple[Tally, Tally]]:
    """Measure a model on each of the user's named selections, and on the rest."""
    named, labels = held_out_answers(study, model), study.dataset.labels
    masks = {name: study.dataset.among(digests) for name, digests in selections.items()}
    return {n: (Tally.of(labels, named, m), Tally.of(labels, named, ~m)) for n, m in masks.items()}
