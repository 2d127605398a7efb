"""What a repair of some findings does to each image, step by step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bovw_studio.checks.artifacts.hide_region import repair_of, widened
from bovw_studio.checks.backdrops import subject_finder
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.interventions import EqualiseTrait, HidePart, HideRegion
from bovw_studio.checks.kinds import BACKDROP, KINDS, MARK
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.retouches import (
    KeepSubject,
    Mirror,
    PaintOver,
    Recompress,
    Retouch,
    Stretch,
)
from bovw_studio.features.subjects import keeping
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.decoys import decoys
from bovw_studio.study.design import Treatment
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

Step = tuple[str, Retouch]
"""A retouch, after the kind of finding that it repairs."""

_Erasures = dict[tuple[HideRegion, int], Retouch]


def retouches_of(
    study: Study, audit: Audit, findings: Sequence[Finding], work: Work
) -> dict[int, list[Step]]:
    """The steps for each row that has any.

    Regions are of the image as it was audited, so whatever moves its pixels comes after painting.
    """
    isolates = any(finding.kind == BACKDROP.kind for finding in findings)
    steps = {row: _parts(findings) for row in range(len(study.dataset.entries))}
    # A border goes with the backdrop.
    marked = [m for m in _marked(findings) if not isolates or m[0].erased_by == "painting"]
    work.progress.begin("Planning the repair", len(marked))
    erasures = {}
    for key, retouch in zip(
        marked, work.spread(partial(_erasure, study, audit), marked), strict=True
    ):
        erasures[key] = retouch
        work.progress.advance()
    for row, step in _paintings(study, audit, findings, erasures):
        steps[row].append(step)
    for (hiding, row), retouch in erasures.items():
        if isinstance(retouch, Mirror):
            steps[row].append((hiding.marks, retouch))

    equalising = _equalising(findings)
    for row, own in steps.items():
        work.progress.check()
        if isolates and audit.backdrops:
            own.append((BACKDROP.kind, keeping(audit.backdrops.subjects[row])))
        own += equalising
    return {row: own for row, own in steps.items() if own}


def treatment_of(study: Study, audit: Audit, findings: Sequence[Finding]) -> list[Treatment]:
    """The steps that every image gets, in a form that suits a new image too."""
    steps: list[Treatment] = [retouch for _, retouch in _parts(findings)]
    finder = subject_finder(study, {})
    if finder and audit.backdrops and any(finding.kind == BACKDROP.kind for finding in findings):
        steps.append(replace(finder, subject_words=audit.backdrops.subject_words))
    return steps + [retouch for _, retouch in _equalising(findings)]


def with_retouches(entry: Entry, retouches: Sequence[Retouch]) -> Entry:
    rows, columns = entry.rows, entry.columns
    for step in retouches:
        if isinstance(step, Stretch):
            rows, columns = step.rows, step.columns
        elif isinstance(step, KeepSubject):
            rows = columns = max(rows, columns)
    return replace(entry, retouches=(*entry.retouches, *retouches), rows=rows, columns=columns)


def _parts(findings: Sequence[Finding]) -> list[Step]:
    parts = {f.name: f.intervention for f in findings if isinstance(f.intervention, HidePart)}
    return [(f"{MARK.kind}:{name}", PaintOver(part.region)) for name, part in parts.items()]


def _marked(findings: Sequence[Finding]) -> list[tuple[HideRegion, int]]:
    """Each image to erase a region from. A mark or a wedge goes from every category.

    A frame goes only from the finding's own images: elsewhere it is too often part of the subject.
    """
    marked = dict.fromkeys(
        (finding.intervention, row)
        for kind in reversed(KINDS)
        for finding in findings
        if finding.kind == kind and isinstance(finding.intervention, HideRegion)
        for row in (finding.images if finding.kind == "frame" else finding.carriers).tolist()
    )
    return list(marked)


def _paintings(
    study: Study, audit: Audit, findings: Sequence[Finding], erasures: _Erasures
) -> Iterator[tuple[int, Step]]:
    """One for each image, which takes in its frame too: no artifact may bleed into another's fill."""
    regions, kinds = defaultdict[int, list[Region]](list), defaultdict[int, list[str]](list)
    for row, kind, patch in _patches(study, findings, erasures):
        regions[row].append(patch.region)
        kinds[row].append(kind)
    for (hiding, row), each in erasures.items():
        if (
            isinstance(each, Mirror)
            and row in regions
            and (frame := audit.survey.region(hiding.marks, row))
        ):
            regions[row].append(Region.of(widened(frame)))
    for row, (first, *others) in regions.items():
        masks = [each.mask(first.rows, first.columns) for each in (first, *others)]
        yield row, (", ".join(kinds[row]), PaintOver(Region.of(np.logical_or.reduce(masks))))


def _patches(
    study: Study, findings: Sequence[Finding], erasures: _Erasures
) -> Iterator[tuple[int, str, PaintOver]]:
    patches = {key: each for key, each in erasures.items() if isinstance(each, PaintOver)}
    for (hiding, row), patch in patches.items():
        yield row, hiding.marks, patch
    labels, random = study.dataset.labels, np.random.default_rng(study.settings.seed)
    # One watermark may be a finding in several categories.
    traits = dict.fromkeys(
        (each.intervention, tuple(each.carriers.tolist()))
        for each in findings
        if isinstance(each.intervention, HideRegion)
    )
    for hiding, carriers in traits:
        painted = [row for row in carriers if (hiding, row) in patches]
        if painted and hiding.erased_by == "painting":
            donors, has_patch = np.array(painted), np.isin(np.arange(len(labels)), painted)
            for row in decoys(has_patch, labels, study.design.split.test.astype(np.int64), random):
                yield (
                    row,
                    f"painted to match {hiding.marks}",
                    patches[hiding, random.choice(donors)],
                )


def _equalising(findings: Sequence[Finding]) -> list[Step]:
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
    return repair_of(study.read(row), hiding, region)
