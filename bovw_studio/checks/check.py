"""What a check is given, and what its result can tell."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from bovw_studio.arrays import Image
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.artifacts.detector import WORKING_SIDE
from bovw_studio.checks.artifacts.marks import Marks, Regions
from bovw_studio.checks.association import Candidate
from bovw_studio.checks.kind import Kind
from bovw_studio.checks.summary_item import SummaryItem
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.features.encoded_dataset import EncodedDataset
from bovw_studio.features.subjects import SubjectFinder
from bovw_studio.table import Table
from bovw_studio.work.workers import Work

if TYPE_CHECKING:
    from bovw_studio.checks.baselines import Baseline

C = TypeVar("C", bound="Check")


class Effort(IntEnum):
    """How much a costly check must examine. It rises for as long as the result leaves a doubt."""

    SAMPLE = 0
    CONTROLLED_SAMPLE = 1
    LARGE_SAMPLE = 2


@dataclass(frozen=True, eq=False)
class CheckInput:
    """All that a check may look at. No trained model is among it."""

    source: Dataset
    """The dataset as it lies on disk, before any edit or repair."""
    data: SplitDataset
    annotations: Annotations = field(default_factory=Annotations)
    encoded: EncodedDataset | None = None
    """None until features have been learned."""
    cut_out_by: SubjectFinder | None = None
    """Of the repair after which the images hold only their subjects."""
    results: "tuple[Check, ...]" = ()
    """Of the checks that have run so far."""
    effort: Effort = Effort.SAMPLE

    def result(self, check: type[C]) -> C:
        """Return the result of a check that has run and that applies."""
        return next(each for each in self.results if isinstance(each, check))

    @cached_property
    def regions(self) -> Regions:
        return regions_of(self.results)

    def candidates(self) -> list[Candidate]:
        return [candidate for each in self.results for candidate in each.candidates(self.data)]

    def read(self, row: int) -> Image:
        """Read one image at the size at which the features see it."""
        side = self.encoded.features.max_side if self.encoded else WORKING_SIDE
        return read_image(self.data.dataset.root, self.data.dataset.entries[row], side)


@dataclass(frozen=True)
class FlaggedImage:
    """An image that a check wants the user to look at."""

    row: int
    caption: str
    is_grave: bool = False


class Check(ABC):
    """One check of a dataset: `run` measures, the fields hold the result, and the rest words it.

    A subclass is a frozen dataclass, which the project stores. It overrides only what it has to say,
    and the summary, the window, the report and the JSON then show that.
    """

    tag: ClassVar[str]
    """Names the check in project files and in the summary, for good."""
    title: ClassVar[str]
    kinds: ClassVar[tuple[Kind, ...]] = ()
    """The kinds of finding that its candidates belong to."""
    needs_labels: ClassVar[bool] = True
    needs_features: ClassVar[bool] = False
    """A check that needs none runs before any are learned, and once for all studies of a split."""
    is_derived: ClassVar[bool] = False
    """Whether it is made from the results of other checks, and so runs whenever any of those does."""
    is_advisory: ClassVar[bool] = False
    """Whether an audit is complete without it, since it has no say in the level of a score."""
    when_inapplicable: ClassVar[str] = ""
    """The line under "Not checked" where `run` gives None."""

    @classmethod
    @abstractmethod
    def run(cls, given: CheckInput, work: Work) -> "Check | None":
        """Measure the dataset. None says that the check does not apply to it."""

    def is_current(self, given: CheckInput) -> bool:
        """Say whether the result still holds under what the user has told the audit since."""
        return True

    def lacking(self) -> Mapping[str, str]:
        """Return the title, by name, of each part of the check that is newer than this result."""
        return {}

    def validate(self, data: SplitDataset) -> None:
        """Raise ValueError if a stored result cannot be of this dataset."""
        return

    def candidates(self, data: SplitDataset) -> Iterable[Candidate]:
        """Return the traits that may go with a category, and so become findings."""
        return ()

    def regions(self) -> Mapping[str, Marks]:
        """Return the parts of images that it has marked, by the name that a finding gives them."""
        return {}

    def baselines(self) -> "Mapping[str, Baseline]":
        """Return the blind baselines that it has trained, by id."""
        return {}

    def describe(self, data: SplitDataset, row: int) -> Iterable[tuple[str, str]]:
        """Return what it saw in one image, as labels and values."""
        return ()

    def first_news(self, data: SplitDataset) -> Iterable[str]:
        """Return sentences for a user who is waiting for the verdict."""
        return ()

    def summary_items(self, data: SplitDataset) -> Iterable[SummaryItem]:
        """Return the causes for care that hold whatever the model."""
        return ()

    def checked(self, data: SplitDataset) -> Iterable[str]:
        """Return its lines under "Also checked"."""
        return ()

    def not_checked(self, given: CheckInput) -> Iterable[str]:
        """Return its lines under "Not checked"."""
        return ()

    def table(self, data: SplitDataset) -> Table | None:
        """Return what it found, for people to read."""
        return None

    def images(self, data: SplitDataset) -> list[FlaggedImage]:
        """Return the images behind the table, the most telling first."""
        return []

    def as_json(self, data: SplitDataset) -> dict[str, Any]:
        """Return its keys of the audit's JSON. The default is its table's rows, under its tag."""
        if not (table := self.table(data)):
            return {}
        keys = [heading.lower() for heading in table.columns]
        return {self.tag: [dict(zip(keys, row, strict=True)) for row in table.rows]}


def regions_of(results: Iterable[Check]) -> Regions:
    """Gather the regions that these checks have marked."""
    return Regions({name: own for each in results for name, own in each.regions().items()})
