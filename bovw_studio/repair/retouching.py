"""Putting together what the interventions of a repair do to each image."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bovw_studio.checks.artifacts.marks import union
from bovw_studio.checks.check import CheckInput
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.intervention import RepairStep
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.retouches import KeepSubject, Mirror, PaintOver, Recompress, Stretch
from bovw_studio.features.subjects import SubjectFinder
from bovw_studio.study.design import Treatment
from bovw_studio.work.workers import Work

# Regions are of the image as it was audited, so whatever moves its pixels comes after painting.
# Compression comes last, as it does in the file that is written. Any other retouch ranks 0.
_RANKS = {PaintOver: -3, Mirror: -2, KeepSubject: -1, SubjectFinder: -1, Recompress: 1}


def by_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group the findings that share a cause, and so an intervention."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.cause_id].append(finding)
    return [groups[cause] for cause in sorted(groups)]


def steps_of(
    given: CheckInput, findings: Sequence[Finding], work: Work
) -> dict[int, list[RepairStep]]:
    """Return the steps that repair these findings, in order, for each row that has any."""
    steps = defaultdict(list)
    for own in by_cause(findings):
        for step in own[0].intervention.steps(own, given, work):
            steps[step.row].append(step)
    ranked = {row: sorted(steps[row], key=lambda s: _rank(s.retouch)) for row in sorted(steps)}
    return {row: _painted_once(own) for row, own in ranked.items()}


def treatment_of(given: CheckInput, findings: Sequence[Finding]) -> list[Treatment]:
    """Return the steps that every image gets, in a form that suits a new image too."""
    treatments = (own[0].intervention.treatment(given) for own in by_cause(findings))
    return sorted(filter(None, treatments), key=_rank)


def with_steps(entry: Entry, steps: Sequence[RepairStep]) -> Entry:
    """Return the entry with these retouches, and with the size that they leave it."""
    rows, columns, retouches = entry.rows, entry.columns, [step.retouch for step in steps]
    for retouch in retouches:
        if isinstance(retouch, Stretch):
            rows, columns = retouch.rows, retouch.columns
        elif isinstance(retouch, KeepSubject):
            rows = columns = max(rows, columns)
    return replace(entry, retouches=(*entry.retouches, *retouches), rows=rows, columns=columns)


def _rank(step: Treatment) -> int:
    return _RANKS.get(type(step), 0)


def _painted_once(steps: list[RepairStep]) -> list[RepairStep]:
    """Join an image's paintings, with its border: no artifact may bleed into another's fill."""
    painted = [step.retouch.region for step in steps if isinstance(step.retouch, PaintOver)]
    if not painted:
        return steps
    places = np.arange(painted[0].rows * painted[0].columns).reshape(painted[0].rows, -1)
    mirrors = (step.retouch for step in steps if isinstance(step.retouch, Mirror))
    borders = [Region.of(mirror.apply_to_values(places) != places) for mirror in mirrors]
    purpose = ", ".join(step.purpose for step in steps[: len(painted)])
    painting = RepairStep(steps[0].row, PaintOver(union([*painted, *borders])), purpose)
    return [painting, *steps[len(painted) :]]
