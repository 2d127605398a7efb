"""Taking a trait away by making all images alike in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import cv2
import numpy as np

from bovw_studio.arrays import Image
from bovw_studio.checks.intervention import MEASURED_IMAGES, Intervention
from bovw_studio.datasets.retouches import Desaturate, Retouch

if TYPE_CHECKING:
    from bovw_studio.checks.check import CheckInput
    from bovw_studio.checks.findings import Finding

MOST_DETAIL_LOST = 0.5


@dataclass(frozen=True)
class EqualiseTrait(Intervention):
    """Retouch every image of the dataset, so that all categories have the trait alike."""

    tag: ClassVar[str] = "equalise_trait"
    retouch: Retouch
    has_side_effects: bool = True
    """Whether it takes more than the trait from an image, so that an experiment needs a control."""

    def treatment(self, given: "CheckInput") -> Retouch:
        return self.retouch

    def warning(self, findings: "Sequence[Finding]", given: "CheckInput") -> str:
        if isinstance(self.retouch, Desaturate):
            return (
                "Every image loses its colour. Do not go on if colour tells the categories apart."
            )
        images = map(given.read, given.data.evenly_shuffled[:MEASURED_IMAGES])
        lost = 1 - np.median([_detail_kept(each, self.retouch.apply(each)) for each in images])
        if lost <= MOST_DETAIL_LOST:
            return ""
        return (
            f"With {findings[0].definition.treatment}, a typical image loses {lost:.0%} of its "
            "fine detail. If the label depends on texture, as in a scan, that ruins it."
        )


def _detail_kept(before: Image, after: Image) -> float:
    """Return the ratio of the energies of their Laplacians, at the first one's size."""
    pair = before, cv2.resize(after, before.shape[1::-1])
    old, new = (cv2.Laplacian(cv2.cvtColor(x, cv2.COLOR_RGB2GRAY), cv2.CV_32F).var() for x in pair)
    return float(new / old) if old else 1.0
