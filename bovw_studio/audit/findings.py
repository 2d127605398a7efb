"""Findings: the traits that go with one category, and so could stand in for it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Ints, require, within
from bovw_studio.audit.detectors.detector import MIN_IMAGES, Trait
from bovw_studio.audit.kinds import KINDS, Kind
from bovw_studio.audit.survey import Survey

SIGNIFICANCE = 0.05
"""The chance, at most, that labels which mean nothing give any finding at all."""
MIN_RATIO = 1.5
"""How many times as common a trait must be in its category as elsewhere."""


@dataclass(frozen=True, eq=False)
class Finding:
    kind: Kind
    category: str
    trait: str
    """Completes "97% of these images ...", as in "have black corner wedges"."""
    prevalence: float
    """The share of the category's images that have the trait."""
    elsewhere: float
    """The share of all other images that have it."""
    images: Ints
    """The category's entries that have it."""
    others: Ints
    """The other entries that have it."""
    p_value: float
    """Of Fisher's one-sided exact test, corrected for all the comparisons of the audit."""

    def __post_init__(self) -> None:
        require(self.images.ndim == self.others.ndim == 1 and len(self.images), "finding")
        require(0 <= self.elsewhere < self.prevalence <= 1 and 0 <= self.p_value <= 1, "finding")

    @property
    def youden_j(self) -> float:
        """How well the trait alone tells the category from the rest: 0 is chance and 1 is perfect.

        Guessing by the trait has a balanced accuracy of (1 + J) / 2.
        """
        return self.prevalence - self.elsewhere


def find_findings(survey: Survey, labels: Ints, categories: Sequence[str]) -> tuple[Finding, ...]:
    """For each kind and category, the most telling trait that is beyond chance. Strongest first.

    `labels` gives each surveyed entry's index into `categories`.
    """
    require(labels.shape == (survey.count,) and within(labels, len(categories)), "labels")
    traits = [(k, t) for k, t in survey.traits() if MIN_IMAGES <= len(t.images) < survey.count]
    per_kind = Counter(kind for kind, _ in traits)
    best: dict[tuple[Kind, str], Finding] = {}
    for kind, trait in traits:
        # Bonferroni, with an equal share for each kind: many sizes must not drown one watermark.
        comparisons = len(per_kind) * per_kind[kind] * len(categories)
        for finding in _test(kind, trait, labels, categories, comparisons):
            rival = best.get((kind, finding.category))
            if rival is None or finding.youden_j > rival.youden_j:
                best[kind, finding.category] = finding
    return tuple(
        sorted(best.values(), key=lambda f: (-f.youden_j, KINDS.index(f.kind), f.category))
    )


def _test(
    kind: Kind, trait: Trait, labels: Ints, categories: Sequence[str], comparisons: int
) -> Iterator[Finding]:
    from scipy.stats import hypergeom  # It takes most of a second to import.

    sizes = np.bincount(labels, minlength=len(categories))
    hits = np.bincount(labels[trait.images], minlength=len(categories))
    prevalence = hits / np.maximum(sizes, 1)
    elsewhere = (len(trait.images) - hits) / np.maximum(len(labels) - sizes, 1)
    strong = (prevalence - elsewhere >= trait.min_youden_j) & (prevalence >= MIN_RATIO * elsewhere)
    for label in np.flatnonzero(strong & (hits >= MIN_IMAGES)).tolist():
        chance = hypergeom.sf(hits[label] - 1, len(labels), len(trait.images), sizes[label])
        if chance * comparisons <= SIGNIFICANCE:
            own = labels[trait.images] == label
            yield Finding(
                kind=kind,
                category=categories[label],
                trait=trait.phrase,
                prevalence=float(prevalence[label]),
                elsewhere=float(elsewhere[label]),
                images=trait.images[own],
                others=trait.images[~own],
                p_value=float(chance * comparisons),
            )
