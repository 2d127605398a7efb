"""Repairs: which images to retouch and which to leave out, and the study that then results."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from bovw_studio.audit.audit import Audit
from bovw_studio.audit.erasing import erasure
from bovw_studio.audit.findings import Finding
from bovw_studio.audit.kinds import KINDS, MASKED_KINDS, TITLES, Kind
from bovw_studio.audit.levelling import levelling
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.retouches import Retouch, Stretch
from bovw_studio.errors import SettingsError
from bovw_studio.study.pipeline import run_design
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed
from bovw_studio.work.workers import Work

DUPLICATES = "duplicates"
SUSPECTS = "suspects"

# An overlay comes first, since its region is that of the uncropped image.
_ORDER: tuple[Kind, ...] = ("overlay", "vignette", "rotation", "frame")


@dataclass(frozen=True)
class Repair:
    findings: tuple[tuple[Kind, str], ...] = ()
    """Each finding's kind and category."""
    duplicates: bool = False
    suspects: bool = False

    def __bool__(self) -> bool:
        return bool(self.findings or self.duplicates or self.suspects)

    @property
    def summary(self) -> str:
        parts = [f"{TITLES[kind].lower()} in {category}" for kind, category in self.findings]
        return listed(
            parts + [DUPLICATES] * self.duplicates + ["suspect labels"] * self.suspects, 4
        )

    def chosen(self, audit: Audit) -> list[Finding]:
        findings = (case.finding for case in audit.cases)
        return [found for found in findings if (found.kind, found.category) in self.findings]


def check_kinds(wanted: Iterable[str]) -> None:
    """What can be refused without waiting for an audit."""
    for word in wanted:
        if word not in (DUPLICATES, SUSPECTS) and word.partition(":")[0] not in KINDS:
            known = listed([*KINDS, DUPLICATES, SUSPECTS], len(KINDS) + 2)
            raise SettingsError(f"There is no kind of finding “{word}”. Choose from {known}.")


def choose_repair(audit: Audit, wanted: Iterable[str] | None = None) -> Repair:
    """From words such as "frame", "rotation:minaret", "duplicates" and "suspects".

    By default, every finding that has a mask, and the duplicates.
    """
    found = [(case.finding.kind, case.finding.category) for case in audit.cases]
    if wanted is None:
        return Repair(tuple(pair for pair in found if pair[0] in MASKED_KINDS), duplicates=True)
    words, chosen = list(wanted), []
    check_kinds(words)
    for word in [word for word in words if word not in (DUPLICATES, SUSPECTS)]:
        kind, _, category = word.partition(":")
        matches = [pair for pair in found if pair[0] == kind and category in ("", pair[1])]
        if not matches:
            known = listed([":".join(pair) for pair in found], 8) or "nothing"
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
    if not repair:
        raise SettingsError("Choose at least one thing to repair.")
    findings, dataset = repair.chosen(audit), study.dataset
    steps: dict[int, list[tuple[Kind, Retouch]]] = {}
    marked = [
        (kind, row)
        for kind in _ORDER
        for finding in findings
        if finding.kind == kind
        for row in finding.images.tolist()
    ]
    work.progress.begin("Planning the repair", len(marked))
    erasures = work.spread(partial(_erasure, study, audit), marked)
    for (kind, row), retouch in zip(marked, erasures, strict=True):
        steps.setdefault(row, []).append((kind, retouch))
        work.progress.advance()
    levelled = {finding.kind for finding in findings} - set(MASKED_KINDS)
    # Compression comes last of all, as it does in the file that is written.
    for kind in sorted(levelled, key=lambda kind: (kind == "encoding", kind)):
        retouch = levelling(kind, dataset, audit.survey)
        for row in range(len(dataset.entries)):
            steps.setdefault(row, []).append((kind, retouch))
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
        f"Repaired: {repair.summary}. {counted(len(plan.changes), 'image')} retouched, and "
        f"{train.sum() - split.train.sum():,} left out of training."
    )
    dataset = replace(study.dataset, entries=plan.entries)
    design = replace(design, dataset=dataset, split=split, notes=(note, *design.notes))
    return run_design(study.source, design, study.settings, work)


def _erasure(study: Study, audit: Audit, marked: tuple[Kind, int]) -> Retouch:
    kind, row = marked
    region = audit.survey.region(kind, row)
    assert region
    return erasure(study.read(row), kind, region)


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
