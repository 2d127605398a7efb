"""Findings: the traits that go with one category, and so could stand in for it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bovw_studio.arrays import Ints, require
from bovw_studio.checks.artifacts.detector import MIN_IMAGES
from bovw_studio.checks.association import SIGNIFICANCE, Candidate, Tally, fisher, independent_count
from bovw_studio.checks.catalogue import all_kinds
from bovw_studio.checks.intervention import Intervention
from bovw_studio.checks.kind import Kind
from bovw_studio.datasets.splits import Split

MIN_RATIO = 1.5
"""How many times as common a trait must be in its category as elsewhere."""
MIN_WEAKENING = 0.3
"""How much weaker among the test images an association must be, to be judged on training's alone."""


@dataclass(frozen=True, eq=False)
class Finding:
    """A trait that goes with a category. It is a fact of the dataset, whatever the model."""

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
    name: str = ""
    """Of the mark or the attribute."""
    in_training: bool = False
    """Whether the two shares are of training images alone, since the test images differ."""

    def __post_init__(self) -> None:
        require(self.images.ndim == self.others.ndim == 1 and len(self.images), "finding")
        shares = self.elsewhere, self.prevalence, self.p_value
        require(all(0 <= share <= 1 for share in shares), "finding")
        require(self.kind in all_kinds(), "kind of finding")

    @property
    def definition(self) -> Kind:
        return all_kinds()[self.kind]

    @property
    def cause(self) -> str:
        """What it is about in any category, as in "Corner wedges" and "Mark “ruler”"."""
        return f"{self.definition.title} “{self.name}”" if self.name else self.definition.title

    @property
    def cause_id(self) -> str:
        """The same as an id, as in "rotation" and "mark:ruler"."""
        return f"{self.kind}:{self.name}" if self.name else self.kind

    @property
    def cue(self) -> str:
        """The id of the cue whose counter-examples its repair is for: its baseline's, or its own."""
        return self.kind if self.definition.has_baseline else self.id

    @property
    def carriers(self) -> Ints:
        """The entries of any category that have the trait."""
        return np.union1d(self.images, self.others)

    @property
    def is_associated(self) -> bool:
        """False only for a mark that the user pointed at, which is tested wherever it lies."""
        return self.p_value <= SIGNIFICANCE

    @property
    def marks(self) -> str:
        """The name of its regions. It is empty for a trait, which has none."""
        return getattr(self.intervention, "marks", "")

    @property
    def youden_j(self) -> float:
        """How well the trait alone tells the category from the rest: 0 is chance and 1 is perfect.

        Guessing by the trait has a balanced accuracy of (1 + J) / 2.
        """
        return self.prevalence - self.elsewhere


def find_findings(
    candidates: Sequence[Candidate],
    labels: Ints,
    categories: Sequence[str],
    split: Split | None = None,
) -> tuple[Finding, ...]:
    """Return the most telling trait beyond chance for each cause and category, strongest first.

    `labels` gives each entry's index into `categories`. With a `split`, a trait that goes with a
    category in training is found even where the test images cancel that out.
    """
    tested = [each for each in candidates if MIN_IMAGES <= len(each.trait.images) < len(labels)]
    per_kind = Counter[str]()
    for each in tested:
        per_kind[each.kind] += len(categories) if each.category is None else 1
    best: dict[str, Finding] = {}
    for each in tested:
        # Bonferroni, with an equal share for each kind: many sizes must not drown one watermark.
        comparisons = len(per_kind) * per_kind[each.kind]
        for finding in _test(each, labels, categories, split, comparisons):
            rival = best.get(finding.id)
            if rival is None or finding.youden_j > rival.youden_j:
                best[finding.id] = finding
    kinds = list(all_kinds())
    found = sorted(best.values(), key=lambda f: (-f.youden_j, kinds.index(f.kind), f.category))
    causes = {(each.kind, each.name) for each in found}
    for each in candidates:
        if each.asked_about and (each.kind, each.name) not in causes:
            tally = Tally.of(each.trait, labels, np.ones(len(labels), bool), len(categories))
            found += [_finding(each, labels, categories, at, tally) for at in each.asked_about]
    return tuple(found)


def _finding(
    candidate: Candidate, labels: Ints, categories: Sequence[str], label: int, tally: Tally
) -> Finding:
    """The candidate in one category, as yet with no claim that it goes with it."""
    images = candidate.trait.images
    return Finding(
        id=":".join(filter(None, [candidate.kind, candidate.name, categories[label]])),
        kind=candidate.kind,
        category=categories[label],
        trait=candidate.trait.phrase,
        prevalence=float(tally.prevalence[label]),
        elsewhere=float(tally.elsewhere[label]),
        images=images[labels[images] == label],
        others=images[labels[images] != label],
        p_value=1.0,
        intervention=candidate.intervention,
        name=candidate.name,
    )


def _test(
    candidate: Candidate,
    labels: Ints,
    categories: Sequence[str],
    split: Split | None,
    comparisons: int,
) -> Iterator[Finding]:
    trait = candidate.trait
    everywhere = np.ones(len(labels), bool) if candidate.among is None else candidate.among
    count = partial(Tally.of, trait, labels, categories=len(categories))
    groups = split.groups if split else np.arange(len(labels))
    wanted = np.array([candidate.category in (None, at) for at in range(len(categories))])
    views = [(False, everywhere, wanted)]
    if split:
        trained, tested = count(split.train & everywhere), count(split.test & everywhere)
        weakens = (trained.youden_j - tested.youden_j >= MIN_WEAKENING) & (tested.sizes > 0)
        views.append((True, split.train & everywhere, wanted & weakens))
    for in_training, among, eligible in views:
        tally = count(among)
        strong = (tally.youden_j >= trait.min_youden_j) & (tally.hits >= MIN_IMAGES)
        strong &= tally.prevalence >= MIN_RATIO * tally.elsewhere
        for label in np.flatnonzero(strong & eligible).tolist():
            own = independent_count(groups[among & (labels == label)])
            rest = independent_count(groups[among & (labels != label)])
            chance = fisher((tally.prevalence[label], tally.elsewhere[label]), (own, rest))
            if chance * comparisons <= SIGNIFICANCE:
                found = _finding(candidate, labels, categories, label, tally)
                yield replace(found, p_value=chance * comparisons, in_training=in_training)
