"""Findings: the traits that go with one category, and so could stand in for it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Ints, require, within
from bovw_studio.audit.detectors import DETECTORS
from bovw_studio.audit.detectors.detector import MIN_IMAGES, Detector, Trait
from bovw_studio.audit.interventions import HideRegion, Intervention
from bovw_studio.audit.survey import Survey

SIGNIFICANCE = 0.05
"""The chance, at most, that labels which mean nothing give any finding at all."""
MIN_RATIO = 1.5
"""How many times as common a trait must be in its category as elsewhere."""


@dataclass(frozen=True, eq=False)
class Finding:
    """A fact about the dataset, whatever any model makes of it."""

    id: str
    """As in "frame:minaret". It is the same in every audit of a dataset, and unique in each."""
    kind: str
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
    intervention: Intervention

    def __post_init__(self) -> None:
        require(self.images.ndim == self.others.ndim == 1 and len(self.images), "finding")
        require(0 <= self.elsewhere < self.prevalence <= 1 and 0 <= self.p_value <= 1, "finding")

    @property
    def detector(self) -> Detector:
        return DETECTORS[self.kind]

    @property
    def marks(self) -> str:
        """The name of its regions in the survey. Empty for a trait, which has none."""
        return self.intervention.marks if isinstance(self.intervention, HideRegion) else ""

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
    best: dict[str, Finding] = {}
    for kind, trait in traits:
        # Bonferroni, with an equal share for each kind: many sizes must not drown one watermark.
        comparisons = len(per_kind) * per_kind[kind] * len(categories)
        for finding in _test(survey, kind, trait, labels, categories, comparisons):
            rival = best.get(finding.id)
            if rival is None or finding.youden_j > rival.youden_j:
                best[finding.id] = finding
    kinds = list(DETECTORS)
    return tuple(
        sorted(best.values(), key=lambda f: (-f.youden_j, kinds.index(f.kind), f.category))
    )


def _test(
    survey: Survey,
    kind: str,
    trait: Trait,
    labels: Ints,
    categories: Sequence[str],
    comparisons: int,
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
                id=f"{kind}:{categories[label]}",
                kind=kind,
                category=categories[label],
                trait=trait.phrase,
                prevalence=float(prevalence[label]),
                elsewhere=float(elsewhere[label]),
                images=trait.images[own],
                others=trait.images[~own],
                p_value=float(chance * comparisons),
                intervention=survey.intervention(kind),
            )
