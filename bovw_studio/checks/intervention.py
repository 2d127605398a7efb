"""How a finding is taken away: in an experiment, to see what a model loses, and in a repair."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.retouches import Retouch
from bovw_studio.features.subjects import SubjectFinder
from bovw_studio.work.workers import Work

if TYPE_CHECKING:
    from bovw_studio.checks.artifacts.marks import Regions
    from bovw_studio.checks.check import CheckInput
    from bovw_studio.checks.findings import Finding

MOST_PAINTED = 0.15
"""The share of an image that a repair may paint over without a warning."""
MEASURED_IMAGES = 12
"""The number of images on which a warning is based."""


@dataclass(frozen=True, eq=False)
class RepairStep:
    """One retouch of one image."""

    row: int
    retouch: Retouch
    purpose: str
    """For the list of changes."""


class Intervention(ABC):
    """A way to take a finding away. A subclass is a frozen dataclass, which the project stores.

    The `findings` that a method is given are those of one cause, in all the categories to repair.
    """

    tag: ClassVar[str]
    is_local: ClassVar[bool] = False
    """Whether it changes only the artifact's own pixels, and so may be applied unasked."""
    has_exceptions: ClassVar[bool] = False
    """Whether it gives more weight to a category's images that lack the trait."""

    @abstractmethod
    def warning(self, findings: "Sequence[Finding]", given: "CheckInput") -> str:
        """Say what the repair takes besides the artifact, or why it will not help, if anything."""

    def treatment(self, given: "CheckInput") -> Retouch | SubjectFinder | None:
        """Return what it does to every image, and so must do to each new one."""
        return None

    def steps(
        self, findings: "Sequence[Finding]", given: "CheckInput", work: Work
    ) -> Iterable[RepairStep]:
        """Return the retouches of the dataset's images. The default gives each the treatment."""
        retouch, rows = self.treatment(given), range(len(given.data.dataset.entries))
        if not isinstance(retouch, Retouch):
            return ()
        return (RepairStep(row, retouch, findings[0].cause_id) for row in rows)

    def region_in(self, regions: "Regions", row: int) -> Region | None:
        """Return the part of an image that it hides, if it hides one."""
        return None
