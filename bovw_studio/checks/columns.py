"""The columns of a label table, such as a hospital or a date, as traits that may go with a label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from bovw_studio.arrays import Bools
from bovw_studio.checks.artifacts.detector import MIN_J_OF_A_MARK, Trait
from bovw_studio.checks.association import Candidate
from bovw_studio.checks.check import Check, CheckInput
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.intervention import Intervention
from bovw_studio.checks.kind import Kind
from bovw_studio.datasets.attributes import ABSENT, MIN_IMAGES, PRESENT, RARE, UNKNOWN
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.wording import listed
from bovw_studio.work.workers import Work

ATTRIBUTE = Kind(
    kind="attribute",
    title="Attribute",
    treatment="the attribute the same on both sides",
    repair="Gives more weight to the exceptions in training. No image changes.",
    advice="Judge the model by its worst group. If the column is only another name for the label, "
    "or causes it, mark the column as expected.",
)


@dataclass(frozen=True)
class Reweigh(Intervention):
    """Leave the pixels, and weigh a category's images with the trait as much as those without."""

    tag: ClassVar[str] = "reweigh"
    has_exceptions: ClassVar[bool] = True

    def warning(self, findings: Sequence[Finding], given: CheckInput) -> str:
        trained = dict(zip(given.data.dataset.categories, given.data.train_counts, strict=True))
        typical = {f.category: given.data.split.train[f.images].sum() for f in findings}
        if names := [name for name, count in typical.items() if count == trained[name]]:
            return (
                f"No training image of {listed(names)} breaks the pattern of “{findings[0].name}”, "
                "so weights cannot help it. Collect some that do."
            )
        return ""


@dataclass(frozen=True)
class Columns(Check):
    """It offers each value of a column as a trait, and so each set of images that the user named."""

    tag: ClassVar[str] = "columns"
    title: ClassVar[str] = "Columns that follow the label exactly"
    kinds: ClassVar[tuple[Kind, ...]] = (ATTRIBUTE,)

    selections: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def run(cls, given: CheckInput, work: Work) -> "Columns":
        return cls(given.annotations.selections)

    def is_current(self, given: CheckInput) -> bool:
        return self.selections == given.annotations.selections

    def candidates(self, data: SplitDataset) -> Iterator[Candidate]:
        for attribute in data.attributes.used:
            name = attribute.name
            for code, value in enumerate(attribute.values):
                special = {UNKNOWN: f"have no {name}", RARE: f"have a rare {name}"}
                special |= {PRESENT: f"have the label “{name}”", ABSENT: f"lack the label “{name}”"}
                phrase = special.get(value, f"have {name} “{value}”")
                trait = Trait.where(attribute.codes == code, phrase, MIN_J_OF_A_MARK)
                yield Candidate(ATTRIBUTE.kind, trait, Reweigh(), name)
        for name, digests in self.selections.items():
            if spans_categories(data.dataset, chosen := data.dataset.among(digests)):
                trait = Trait.where(chosen, f"are in “{name}”", MIN_J_OF_A_MARK)
                yield Candidate(ATTRIBUTE.kind, trait, Reweigh(), name)

    def not_checked(self, given: CheckInput) -> Iterator[str]:
        if not given.data.attributes.used:
            yield "Hospitals, devices, dates and the like. Add them as columns of a label table."
        for name, why in given.data.attributes.left_out.items():
            yield f"The column “{name}”, as {why}."


def spans_categories(dataset: Dataset, chosen: Bools) -> bool:
    """Say whether a selection can be tested. Part of one category goes with it, whatever it shows."""
    counts = np.bincount(dataset.labels[chosen], minlength=1)
    return bool(counts.sum() - counts.max() >= MIN_IMAGES)
