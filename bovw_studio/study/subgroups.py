"""A model's accuracy on the test images that share a value of an attribute."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bools, Ints
from bovw_studio.datasets.attributes import MIN_IMAGES, Attribute
from bovw_studio.evaluation.intervals import Interval, share_interval
from bovw_studio.study.study import Study


@dataclass(frozen=True)
class Subgroup:
    """A model's accuracy on the test images that have one value of an attribute."""

    value: str
    category: str | None
    """None for all the categories together."""
    images: int
    accuracy: float
    interval: Interval

    @classmethod
    def of(cls, value: str, category: str | None, right: Bools, groups: Ints) -> "Subgroup":
        """Measure the share that is right. Images of one patient count as one case."""
        share, cases = float(right.mean()), len(np.unique(groups))
        return cls(value, category, len(right), share, share_interval(share, cases))


@dataclass(frozen=True)
class Breakdown:
    """A model's accuracy for each value of one attribute, overall and by category."""

    attribute: str
    values: tuple[Subgroup, ...]
    groups: tuple[Subgroup, ...]
    """Each category with each value."""

    @property
    def worst(self) -> Subgroup | None:
        """Among the groups that are large enough to measure."""
        measured = [group for group in self.groups if group.images >= MIN_IMAGES]
        return min(measured, key=lambda group: group.accuracy, default=None)


def break_down(study: Study, classifier: str, attribute: Attribute) -> Breakdown:
    """Measure a model on the test images of each value of an attribute."""
    test = study.design.split.test
    labels, codes = study.dataset.labels[test], attribute.codes[test]
    right, groups = study.test_labels(classifier) == labels, study.design.split.groups[test]

    def subgroup(code: int, category: int | None) -> Subgroup:
        own = codes == code if category is None else (codes == code) & (labels == category)
        name = None if category is None else study.categories[category]
        return Subgroup.of(attribute.values[code], name, right[own], groups[own])

    pairs = np.unique(np.column_stack([labels, codes]), axis=0).tolist()
    return Breakdown(
        attribute.name,
        tuple(subgroup(code, None) for code in np.unique(codes).tolist()),
        tuple(subgroup(code, category) for category, code in pairs),
    )
