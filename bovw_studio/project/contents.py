"""What a project holds."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from bovw_studio.arrays import require
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.check import Check
from bovw_studio.checks.marks.user_marks import marks_for
from bovw_studio.checks.results import CheckedDataset
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.identity import ByPicture
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.reliance.audit import Audit, check_input
from bovw_studio.repair.plan import Repair
from bovw_studio.repair.review import settled_rows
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
            self.audit.validate(self.study)
        require(not self.sweep or self.sweep.maps.keys() <= self.study.results.keys(), "sweep")

    @property
    def model(self) -> str:
        """The subject of the report: the audited model, or else the best by cross-validation."""
        return self.audit.classifier if self.audit else self.study.choose_classifier(None)

    @property
    def title(self) -> str:
        if self.repair is not None:
            return f"{self.number}. {'Repair' if self.repair else 'Retraining'} of {self.repair_of}"
        settings = self.study.settings
        size = f", {settings.words:,} words" if settings.has_words else ""
        seed = f", seed {settings.seed}" if settings.seed else ""
        final = ", final fit" if settings.final_fit else ""
        return f"{self.number}. {settings.rules.title}{size}{seed}{final}"


@dataclass(frozen=True, eq=False)
class Contents:
    """A dataset, the user's decisions about it, and any studies that have been added."""

    records: tuple[Record, ...] = ()
    current_number: int = 0
    decisions: Decisions = field(default_factory=Decisions)
    dataset: Dataset | None = None
    """What the decisions are about, while there is no study to say so."""
    annotations: Annotations = field(default_factory=Annotations)
    checked: CheckedDataset | None = None
    """The checks of a dataset that has no study, as one without labels cannot."""

    def __post_init__(self) -> None:
        numbers = {record.number for record in self.records}
        require(len(numbers) == len(self.records), "study numbers")
        require(not numbers or self.current_number in numbers, "current study")
        if self.checked:
            require(self.dataset and not self.records, "checks")
            self.checked.checks.validate(self.checked.data)
        for record in self.records:
            for mark in marks_for(check_input(record.study, self.annotations)).values():
                require(max(mark.words, default=0) < len(record.study.features), "words")

    @property
    def current(self) -> Record | None:
        return self.numbered(self.current_number)

    @property
    def source(self) -> Dataset | None:
        """The dataset as the project last saw it on disk."""
        return self.current.study.source if self.current else self.dataset

    @property
    def checked_dataset(self) -> CheckedDataset | None:
        """The results of the checks that are on show, with or without a study."""
        if (record := self.current) and record.audit:
            return CheckedDataset(record.study.design, record.audit.checks)
        return self.checked

    @cached_property
    def edits(self) -> Edits:
        """The decisions, as they fall on the `source`."""
        return self.decisions.on(self.source) if self.source else Edits()

    def numbered(self, number: int | None) -> Record | None:
        return next((record for record in self.records if record.number == number), None)

    def placements(self, settings: Settings, choices: Choices | None = None) -> ByPicture[int]:
        """Where the studies with this kind of split have put each image. Another seed starts anew.

        So does another answer on subtypes in the `choices`, which by default are the project's.
        """
        places: ByPicture[int] = {}
        kind = _kind_of_split(
            settings, choices or (self.source.choices if self.source else Choices())
        )
        for record in self.records:
            study, own = record.study, defaultdict[str, dict[str, int]](dict)
            is_alike = _kind_of_split(study.settings, study.source.choices) == kind
            if is_alike and record.repair_of is None and not _was_resplit(study):
                folds = study.design.split.folds.tolist()
                for entry, fold in zip(study.dataset.entries, folds, strict=True):
                    own[entry.digest][entry.path] = fold
                places |= own
        return places

    def checks_of(self, data: SplitDataset) -> list[Check]:
        """Return what any study's audit found in this split dataset and need not find again."""
        audits = (r.audit for r in self.records if r.audit and r.study.design.key == data.key)
        complete = (each.checks.results for each in audits if not each.checks.missing)
        return [each for each in next(complete, ()) if not each.needs_features]

    def reviewed(self, record: Record) -> Record:
        """The record as it is shown: without the label suspects that the user has settled."""
        if not (record.audit and self.decisions):
            return record
        settled = settled_rows(record.study, self.decisions.on(record.study.source))
        return replace(record, audit=record.audit.without_suspects(settled))

    def record_of(self, key: str) -> Record | None:
        """Return the record of the study with this key, whatever its number is by now."""
        return next((record for record in self.records if record.study.key == key), None)

    def adding(
        self, study: Study, repair: Repair | None = None, repair_of: int | None = None
    ) -> "Contents":
        """Return a copy with this study as the current one. An exact repeat joins the original."""
        pinned = replace(self, decisions=self.decisions.pinned(study.source))
        if original := self.record_of(study.key):
            return replace(pinned, current_number=original.number).attaching(study.key, study)
        number = max((record.number for record in self.records), default=0) + 1
        records = (*self.records, Record(number, study, repair=repair, repair_of=repair_of))
        return replace(pinned, records=records, current_number=number, dataset=None, checked=None)

    def attaching(
        self,
        key: str,
        study: Study | None = None,
        audit: Audit | None = None,
        sweep: Sweep | None = None,
    ) -> "Contents":
        """Return a copy with later work on the study of this key: more classifiers, an audit or a sweep.

        Work on a study or a model that has been removed meanwhile is dropped.
        """
        if not (old := self.record_of(key)):
            return self
        study = old.study.joined(study or old.study)
        audit = audit and audit.without(audit.verdicts.keys() - study.results.keys())
        now = study, audit or old.audit, sweep or old.sweep
        if now == (old.study, old.audit, old.sweep):
            return self
        return self.updating(Record(old.number, *now, old.repair, old.repair_of))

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
        checked = self.checked and self.checked.moved_to(root)
        return replace(self, records=tuple(records), dataset=dataset, checked=checked)

    def differs_from(self, other: "Contents") -> bool:
        """Whether saving it in place of the other would keep any work. Selecting is no work."""
        readings = {(each.root, each.choices) for each in (self.dataset, other.dataset) if each}
        ours, theirs = (
            (each.records, each.checked, each.decisions, each.annotations) for each in (self, other)
        )
        return len(readings) > 1 or ours != theirs


def _kind_of_split(settings: Settings, choices: Choices) -> tuple[object, ...]:
    share = settings.train_share, settings.train_per_class
    return settings.seed, share, settings.rules.as_published, choices.subtypes


def _was_resplit(study: Study) -> bool:
    """To suit a model of the user's, which was trained on some of the usual test images."""
    source = study.source
    return any(
        e.part != source.entries[source.positions[e.path]].part for e in study.dataset.entries
    )
