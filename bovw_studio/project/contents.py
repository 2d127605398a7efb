"""What a project holds."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from bovw_studio.arrays import require
from bovw_studio.audit.audit import Audit
from bovw_studio.audit.repair import Repair
from bovw_studio.datasets.edits import Edits
from bovw_studio.storage.cache import content_key
from bovw_studio.study.study import Study
from bovw_studio.study.sweep import Sweep


@dataclass(frozen=True, eq=False)
class Record:
    """A study, and all that was later found out about it."""

    number: int
    study: Study
    audit: Audit | None = None
    sweep: Sweep | None = None
    repair: Repair | None = None
    repair_of: int | None = None
    """The number of the study that `repair` was made to."""

    def __post_init__(self) -> None:
        if self.audit:
            self.audit.check(self.study)
        require(not self.sweep or self.sweep.maps.keys() <= self.study.results.keys(), "sweep")

    @property
    def title(self) -> str:
        settings = self.study.settings
        size = "" if settings.uses_pixels else f", {settings.words:,} words"
        seed = f", seed {settings.seed}" if settings.seed else ""
        what = f"Repair of {self.repair_of}" if self.repair else settings.rules.title + size + seed
        return f"{self.number}. {what}"


@dataclass(frozen=True, eq=False)
class Contents:
    records: tuple[Record, ...] = ()
    current_number: int = 0
    edits: Edits = field(default_factory=Edits)

    def __post_init__(self) -> None:
        numbers = {record.number for record in self.records}
        require(len(numbers) == len(self.records), "study numbers")
        require(not numbers or self.current_number in numbers, "current study")

    @property
    def current(self) -> Record | None:
        return self.numbered(self.current_number)

    def numbered(self, number: int | None) -> Record | None:
        return next((record for record in self.records if record.number == number), None)

    def adding(
        self, study: Study, repair: Repair | None = None, repair_of: int | None = None
    ) -> "Contents":
        """A copy with this study as the current one. An exact repeat goes back to the original."""
        for record in self.records:
            if record.study.settings == study.settings and _key(record.study) == _key(study):
                return replace(self, current_number=record.number)
        number = max((record.number for record in self.records), default=0) + 1
        record = Record(number, study, repair=repair, repair_of=repair_of)
        return replace(self, records=(*self.records, record), current_number=number)

    def updating(self, record: Record) -> "Contents":
        records = (record if old.number == record.number else old for old in self.records)
        return replace(self, records=tuple(records))

    def removing(self, number: int) -> "Contents":
        records = tuple(record for record in self.records if record.number != number)
        current = self.current_number if self.current_number != number else None
        return Contents(records, current or (records[-1].number if records else 0), self.edits)

    def moved_to(self, root: Path) -> "Contents":
        """A copy with the dataset in another folder."""
        records = (replace(record, study=record.study.moved_to(root)) for record in self.records)
        return replace(self, records=tuple(records))


def _key(study: Study) -> str:
    datasets = [
        (dataset.images_key, "\n".join(dataset.positions), dataset.categories, dataset.labels)
        for dataset in (study.source, study.dataset)
    ]
    return content_key(datasets, study.design.split, list(study.versions.items()))
