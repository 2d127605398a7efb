"""Whether a trait is commoner in some images than in others, beyond what chance would give."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bools, Doubles, Ints
from bovw_studio.checks.artifacts.detector import Trait
from bovw_studio.checks.intervention import Intervention

SIGNIFICANCE = 0.05
"""The chance, at most, that labels which mean nothing give any finding at all."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A trait that may go with a category, and how it would be taken away."""

    kind: str
    trait: Trait
    intervention: Intervention
    name: str = ""
    """Of the mark or the attribute, for the kinds that a dataset can have several of."""
    category: int | None = None
    """The only category that it is about, if any."""
    asked_about: tuple[int, ...] = ()
    """The categories in which it is a finding even if it goes with none, since the user asked."""
    among: Bools | None = None
    """The images in which it was sought, if those are only a sample."""


@dataclass(frozen=True, eq=False)
class Tally:
    """For each category, how many of some images it has, and how many of those have a trait."""

    sizes: Ints
    hits: Ints

    @classmethod
    def of(cls, trait: Trait, labels: Ints, among: Bools, categories: int) -> "Tally":
        having = trait.images[among[trait.images]]
        return cls(*(np.bincount(labels[rows], minlength=categories) for rows in (among, having)))

    @property
    def prevalence(self) -> Doubles:
        return self.hits / np.maximum(self.sizes, 1)

    @property
    def elsewhere(self) -> Doubles:
        return (self.hits.sum() - self.hits) / np.maximum(self.sizes.sum() - self.sizes, 1)

    @property
    def youden_j(self) -> Doubles:
        return self.prevalence - self.elsewhere


def independent_count(groups: Ints) -> float:
    """Count the independent cases among images whose groups agree within (Kish, 1965)."""
    sizes = np.unique(groups, return_counts=True)[1]
    return float(sizes.sum() ** 2 / max(1, np.square(sizes).sum()))


def fisher(shares: tuple[float, float], counts: tuple[float, float]) -> float:
    """Return Fisher's one-sided p-value for the first share of so many exceeding the second."""
    from scipy.stats import hypergeom  # It takes most of a second to import.

    sizes = np.rint(counts)
    hits = np.rint(sizes * shares)
    return float(hypergeom.sf(hits[0] - 1, sizes.sum(), hits.sum(), sizes[0]))
