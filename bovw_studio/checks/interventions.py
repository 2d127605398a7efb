"""How a finding is taken away: in a proof, to see what the model loses, and in a repair."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.retouches import Retouch

Erasure = Literal["cropping", "painting"]


@dataclass(frozen=True)
class HideRegion:
    """Hide a part of each image that has the artifact."""

    tag: ClassVar[str] = "hide_region"

    marks: str
    """The name under which the survey keeps each image's region."""
    erased_by: Erasure
    """In an experiment. A repair fills by reflection what an experiment crops."""


@dataclass(frozen=True)
class EqualiseTrait:
    """Retouch every image of the dataset, so that all categories have the trait alike."""

    tag: ClassVar[str] = "equalise_trait"

    retouch: Retouch
    has_side_effects: bool = True
    """Whether it takes more than the trait from an image, so that a proof needs a control."""


@dataclass(frozen=True)
class HidePart:
    """Hide the same part of every image."""

    tag: ClassVar[str] = "hide_part"

    region: Region


@dataclass(frozen=True)
class IsolateSubject:
    """Keep only the subject of every image, and weigh rare backdrops as much as usual ones."""

    tag: ClassVar[str] = "isolate_subject"


@dataclass(frozen=True)
class Reweigh:
    """Leave the pixels, and weigh a category's images with the trait as much as those without."""

    tag: ClassVar[str] = "reweigh"


Intervention = HideRegion | EqualiseTrait | HidePart | IsolateSubject | Reweigh
