"""What a project holds."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from bovw_studio.arrays import require
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.marks.user_marks import marks_for
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.identity import ByPicture
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.plan import Repair
from bovw_studio.repair.review import settled_rows
from bovw_studio.report.summary import Original, Summary, summarise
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
    decisions: Decisions = field(default_factory=Decisions)
    dataset: Dataset | None = None
    """What the decisions are about, while there is no study to say so."""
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

    @cached_property
    def edits(self) -> Edits:
        """The decisions, as they fall on the `source`."""
        return self.decisions.on(self.source) if self.source else Edits()

    def numbered(self, number: int | None) -> Record | None:
        return next((record for record in self.records if record.number == number), None)

    def placements(self, settings: Settings) -> ByPicture[int]:
        """Where the studies with this kind of split have put each image. Another seed starts anew."""
        places: ByPicture[int] = {}
        for record in self.records:
            study, own = record.study, defaultdict[str, dict[str, int]](dict)
            is_alike = _kind_of_split(study.settings) == _kind_of_split(settings)
            if is_alike and record.repair_of is None and not _was_resplit(study):
                folds = study.design.split.folds.tolist()
                for entry, fold in zip(study.dataset.entries, folds, strict=True):
                    own[entry.digest][entry.path] = fold
                places |= own
        return places

    def summary_of(self, record: Record) -> Summary:
        """The answer of a record's audit, which it must have."""
        audit, earlier, original = (
            self.reviewed(record).audit,
            self.numbered(record.repair_of),
            None,
        )
        assert audit
        if record.repair and earlier and earlier.audit:
            repaired = [
                each for each in earlier.audit.findings if each.id in record.repair.findings
            ]
            original = Original(earlier.study, earlier.audit, repaired)
        return summarise(record.study, audit, self.annotations, original)

    def reviewed(self, record: Record) -> Record:
        """The record as it is shown: without the label suspects that the user has settled."""
        if not (record.audit and self.decisions):
            return record
        settled = settled_rows(record.study, self.decisions.on(record.study.source))
        return replace(record, audit=record.audit.without_suspects(settled))

    def record_of(self, study: Study) -> Record | None:
        """The record of this study or of an exact repeat, whatever its number is by now."""
        return next((record for record in self.records if record.study.key == study.key), None)

    def adding(
        self, study: Study, repair: Repair | None = None, repair_of: int | None = None
    ) -> "Contents":
        """A copy with this study as the current one. An exact repeat goes back to the original."""
        pinned = replace(self, decisions=self.decisions.pinned(study.source))
        if original := self.record_of(study):
            return replace(pinned, current_number=original.number)
        number = max((record.number for record in self.records), default=0) + 1
        record = Record(number, study, repair=repair, repair_of=repair_of)
        return replace(pinned, records=(*self.records, record), current_number=number, dataset=None)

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
        ours, theirs = ((each.records, each.decisions, each.annotations) for each in (self, other))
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
