"""Repairs: which images to retouch and which to leave out, and the study that then results."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from bovw_studio.audit.audit import Audit
from bovw_studio.audit.detectors import DETECTORS
from bovw_studio.audit.erasing import erasure
from bovw_studio.audit.findings import Finding
from bovw_studio.audit.interventions import EqualiseTrait, HideRegion
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.retouches import Recompress, Retouch, Stretch
from bovw_studio.errors import SettingsError
from bovw_studio.study.pipeline import run_design
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed
from bovw_studio.work.workers import Work

DUPLICATES = "duplicates"
SUSPECTS = "suspects"


@dataclass(frozen=True)
class Repair:
    findings: tuple[str, ...] = ()
    """Their ids."""
    duplicates: bool = False
    suspects: bool = False

    def __bool__(self) -> bool:
        return bool(self.findings or self.duplicates or self.suspects)

    def chosen(self, audit: Audit) -> list[Finding]:
        by_id = {finding.id: finding for finding in audit.findings}
        return [by_id[each] for each in self.findings]

    def summary(self, audit: Audit) -> str:
        parts = [f"{each.detector.title.lower()} in {each.category}" for each in self.chosen(audit)]
        parts += [DUPLICATES] * self.duplicates + ["suspect labels"] * self.suspects
        return listed(parts, 4)


def check_kinds(wanted: Iterable[str]) -> None:
    """Refuse what can be refused without waiting for an audit."""
    for word in wanted:
        if word not in (DUPLICATES, SUSPECTS) and word.partition(":")[0] not in DETECTORS:
            known = listed([*DETECTORS, DUPLICATES, SUSPECTS], len(DETECTORS) + 2)
            raise SettingsError(f"There is no kind of finding “{word}”. Choose from {known}.")


def choose_repair(audit: Audit, wanted: Iterable[str] | None = None) -> Repair:
    """A repair from kinds, ids and other words, such as "frame", "rotation:minaret" and "duplicates".

    By default, every finding that has a mask, and the duplicates.
    """
    found = [case.finding for case in audit.cases]
    if wanted is None:
        return Repair(tuple(finding.id for finding in found if finding.marks), duplicates=True)
    words, chosen = list(wanted), []
    check_kinds(words)
    for word in [word for word in words if word not in (DUPLICATES, SUSPECTS)]:
        matches = [each.id for each in found if word in (each.id, each.kind, f"{each.kind}:")]
        if not matches:
            known = listed([finding.id for finding in found], 8) or "nothing"
            raise SettingsError(f"The audit has no finding “{word}”. It found {known}.")
        chosen += matches
    return Repair(tuple(dict.fromkeys(chosen)), DUPLICATES in words, SUSPECTS in words)


@dataclass(frozen=True)
class Plan:
    entries: tuple[Entry, ...]
    """All of the study's, with their retouches."""
    changes: dict[int, str]
    """For each retouched row, what was done."""
    dropped: dict[int, str]
    """For each row to leave out, why."""


def plan_repair(study: Study, audit: Audit, repair: Repair, work: Work) -> Plan:
    """Work out each image's retouches, and which images to leave out. Nothing is written."""
    if not repair:
        raise SettingsError("Choose at least one thing to repair.")
    findings, dataset = repair.chosen(audit), study.dataset
    steps: dict[int, list[tuple[str, Retouch]]] = {}
    marked = _marked(findings)
    work.progress.begin("Planning the repair", len(marked))
    erasures = work.spread(partial(_erasure, study, audit), marked)
    for (hiding, row), retouch in zip(marked, erasures, strict=True):
        steps.setdefault(row, []).append((hiding.marks, retouch))
        work.progress.advance()
    for step in _equalising(findings):
        for row in range(len(dataset.entries)):
            steps.setdefault(row, []).append(step)

    entries = list(dataset.entries)
    for row, own in steps.items():
        retouches = (*entries[row].retouches, *(retouch for _, retouch in own))
        shape = next((asdict(step) for _, step in own if isinstance(step, Stretch)), {})
        entries[row] = replace(entries[row], retouches=retouches, **shape)
    changes = {row: ", ".join(kind for kind, _ in own) for row, own in steps.items()}
    return Plan(tuple(entries), changes, _dropped(study, audit, repair))


def retrain(study: Study, audit: Audit, repair: Repair, work: Work) -> Study:
    """The study again, on repaired images. Its test images are the same ones: none is dropped."""
    plan, design = plan_repair(study, audit, repair, work), study.design
    dropped = np.array(list(plan.dropped), np.int64)
    labels, train = study.dataset.labels, design.split.train
    lost = np.bincount(labels[dropped[train[dropped]]], minlength=len(study.categories))
    # A category that would lose all its training images keeps them.
    split = design.split.without(dropped[(lost < design.train_counts)[labels[dropped]]])
    note = (
        f"Repaired: {repair.summary(audit)}. {counted(len(plan.changes), 'image')} retouched, and "
        f"{train.sum() - split.train.sum():,} left out of training."
    )
    dataset = replace(study.dataset, entries=plan.entries)
    design = replace(design, dataset=dataset, split=split, notes=(note, *design.notes))
    return run_design(study.source, design, study.settings, work)


def _marked(findings: list[Finding]) -> list[tuple[HideRegion, int]]:
    """Each image to erase a region from. Painting comes first: its regions know of no crop."""
    marked = [
        (finding.intervention, row)
        for kind in reversed(DETECTORS)
        for finding in findings
        if finding.kind == kind and isinstance(finding.intervention, HideRegion)
        for row in finding.images.tolist()
    ]
    return sorted(marked, key=lambda pair: pair[0].erased_by == "cropping")


def _equalising(findings: list[Finding]) -> list[tuple[str, Retouch]]:
    """Each kind's retouch. Compression comes last, as it does in the file that is written."""
    steps = {
        finding.kind: finding.intervention.retouch
        for finding in findings
        if isinstance(finding.intervention, EqualiseTrait)
    }
    return sorted(steps.items(), key=lambda step: (isinstance(step[1], Recompress), step[0]))


def _erasure(study: Study, audit: Audit, marked: tuple[HideRegion, int]) -> Retouch:
    hiding, row = marked
    region = audit.survey.region(hiding.marks, row)
    assert region
    return erasure(study.read(row), hiding, region)


def _dropped(study: Study, audit: Audit, repair: Repair) -> dict[int, str]:
    entries, test, dropped = study.dataset.entries, study.design.split.test, {}
    for suspect in audit.suspects if repair.suspects else ():
        if suspect.is_strong:
            dropped[suspect.row] = f"its label is suspect: it looks like {suspect.suggested}"
    for copies in audit.copies if repair.duplicates else ():
        # Keeping a test image, where there is one, is what stops the leak.
        kept = max(copies.rows, key=lambda row: test[row])
        for row in copies.rows:
            if row != kept:
                dropped[row] = f"a copy of {entries[kept].path}"
    return dropped
