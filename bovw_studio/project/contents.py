"""What a project holds."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from bovw_studio.arrays import require
from bovw_studio.audit.annotations import Annotations
from bovw_studio.audit.audit import Audit
from bovw_studio.audit.repair import Repair
from bovw_studio.audit.summary import Summary, summarise
from bovw_studio.audit.user_marks import marks_for
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.splits import Placements
from bovw_studio.study.settings import Settings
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
        size = f", {settings.words:,} words" if settings.has_words else ""
        seed = f", seed {settings.seed}" if settings.seed else ""
        final = ", final fit" * settings.final_fit
        what = (
            f"Repair of {self.repair_of}"
            if self.repair
            else settings.rules.title + size + seed + final
        )
        return f"{self.number}. {what}"


@dataclass(frozen=True, eq=False)
class Contents:
    records: tuple[Record, ...] = ()
    current_number: int = 0
    edits: Edits = field(default_factory=Edits)
    dataset: Dataset | None = None
    """What the edits are about, while there is no study to say so."""
    annotations: Annotations = field(default_factory=Annotations)

    def __post_init__(self) -> None:
        numbers = {record.number for record in self.records}
        require(len(numbers) == len(self.records), "study numbers")
        require(not numbers or self.current_number in numbers, "current study")
        for record in self.records:
            for mark in marks_for(record.study, self.annotations).values():
                require(max(mark.words, default=0) < len(record.study.features), "words")

    @property
    def current(self) -> Record | None:
        return self.numbered(self.current_number)

    @property
    def source(self) -> Dataset | None:
        """The dataset as the project last saw it on disk."""
        return self.current.study.source if self.current else self.dataset

    def numbered(self, number: int | None) -> Record | None:
        return next((record for record in self.records if record.number == number), None)

    def placements(self, settings: Settings) -> Placements:
        """Where the studies with this kind of split have put each image. Another seed starts anew."""
        places: dict[str, int] = {}
        for record in self.records:
            study = record.study
            is_alike = _kind_of_split(study.settings) == _kind_of_split(settings)
            if is_alike and record.repair_of is None and not _was_resplit(study):
                places |= zip(
                    study.dataset.positions, study.design.split.folds.tolist(), strict=True
                )
        return places

    def summary_of(self, record: Record) -> Summary:
        """The answer of a record's audit, which it must have."""
        assert record.audit
        original = self.numbered(record.repair_of)
        before = original.audit if original else None
        return summarise(record.study, record.audit, self.annotations, before)

    def record_of(self, study: Study) -> Record | None:
        """The record of this study or of an exact repeat, whatever its number is by now."""
        return next((record for record in self.records if record.study.key == study.key), None)

    def adding(
        self, study: Study, repair: Repair | None = None, repair_of: int | None = None
    ) -> "Contents":
        """A copy with this study as the current one. An exact repeat goes back to the original."""
        if original := self.record_of(study):
            return replace(self, current_number=original.number)
        number = max((record.number for record in self.records), default=0) + 1
        record = Record(number, study, repair=repair, repair_of=repair_of)
        return replace(self, records=(*self.records, record), current_number=number, dataset=None)

    def updating(self, record: Record) -> "Contents":
        records = (record if old.number == record.number else old for old in self.records)
        return replace(self, records=tuple(records))

    def removing(self, number: int) -> "Contents":
        records = tuple(record for record in self.records if record.number != number)
        current = self.current_number if self.current_number != number else None
        if not records:
            return replace(self, records=(), current_number=0, dataset=self.source)
        return replace(self, records=records, current_number=current or records[-1].number)

    def moved_to(self, root: Path) -> "Contents":
        """A copy with the dataset in another folder."""
        records = (replace(record, study=record.study.moved_to(root)) for record in self.records)
        dataset = self.dataset and replace(self.dataset, root=root)
        return replace(self, records=tuple(records), dataset=dataset)

    def differs_from(self, other: "Contents") -> bool:
        """Whether saving it in place of the other would keep any work. Selecting is no work."""
        readings = {(each.root, each.choices) for each in (self.dataset, other.dataset) if each}
        ours, theirs = ((each.records, each.edits, each.annotations) for each in (self, other))
        return len(readings) > 1 or ours != theirs


def _kind_of_split(settings: Settings) -> tuple[object, ...]:
    return (
        settings.seed,
        settings.train_share,
        settings.train_per_class,
        settings.rules.as_published,
    )


def _was_resplit(study: Study) -> bool:
    """To suit a model of the user's, which was trained on some of the usual test images."""
    source = study.source
    return any(
        e.part != source.entries[source.positions[e.path]].part for e in study.dataset.entries
    )
