"""A repair tried on a few real images, before it is made to all of them."""

from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Image, Ints, in_turns
from bovw_studio.audit.audit import Audit
from bovw_studio.audit.exceptions import exceptions_to
from bovw_studio.audit.findings import Finding
from bovw_studio.audit.interventions import (
    EqualiseTrait,
    HidePart,
    HideRegion,
    IsolateSubject,
    Reweigh,
)
from bovw_studio.audit.repair import Repair
from bovw_studio.audit.retouching import retouches_of, with_retouches
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.retouches import Desaturate, retouched
from bovw_studio.study.study import Study
from bovw_studio.wording import listed, uncapitalised
from bovw_studio.work.workers import Work

EXAMPLES = 5
MOST_DETAIL_LOST = 0.5
MOST_PAINTED = 0.15
_SIDE = 640
_MEASURED = 12


@dataclass(frozen=True, eq=False)
class Preview:
    rows: list[int]
    before: list[Image]
    after: list[Image]
    warnings: list[str]
    """What the repair takes besides the artifact, or why it will not help."""


def preview_repair(
    study: Study, audit: Audit, repair: Repair, work: Work, *, changes_more: bool = False
) -> Preview:
    """It has no images where the repair changes none. Edits are what `changes_more`."""
    findings, root, entries = repair.chosen(audit), study.dataset.root, study.dataset.entries
    steps = retouches_of(study, audit, findings, _examples(findings), work)
    after = [with_retouches(entries[row], [each for _, each in own]) for row, own in steps.items()]
    return Preview(
        list(steps),
        [read_image(root, entries[row], _SIDE) for row in steps],
        [read_image(root, entry, _SIDE) for entry in after],
        list(dict.fromkeys(filter(None, (_warning(study, audit, finding) for finding in findings))))
        or ([] if changes_more else _nothing_to_do(audit, repair)),
    )


def _nothing_to_do(audit: Audit, repair: Repair) -> list[str]:
    has_suspects = repair.suspects and any(each.is_strong for each in audit.suspects)
    if repair.findings or has_suspects or (repair.duplicates and audit.copies):
        return []
    kinds = listed(list(dict.fromkeys(finding.kind for finding in audit.findings)), 9)
    remedy = f" These kinds of finding are repaired only if named: {kinds}." if kinds else ""
    return [f"This repair changes nothing.{remedy}"]


def _examples(findings: list[Finding]) -> Ints:
    """Some of each finding's images in turn."""
    own = [
        finding.images[:: max(1, len(finding.images) // EXAMPLES)][:EXAMPLES]
        for finding in findings
        if not isinstance(finding.intervention, Reweigh)
    ]
    rows = np.concatenate([np.zeros(0, np.int64), *own])
    rows = rows[in_turns(np.repeat(np.arange(len(own)), [*map(len, own)]))] if own else rows
    return np.array([*dict.fromkeys(rows.tolist())][:EXAMPLES], np.int64)


def _warning(study: Study, audit: Audit, finding: Finding) -> str:
    match finding.intervention:
        case Reweigh() if not study.design.split.train[exceptions_to(study, audit, finding)].any():
            return (
                f"No training image of {finding.category} breaks the pattern of “{finding.name}”, so "
                "weights cannot help it. Collect some that do."
            )
        case HidePart(region) if region.area > MOST_PAINTED:
            return f"Painting over “{finding.name}” takes {region.area:.0%} of every image."
        case HideRegion(marks, "painting"):
            regions = (
                audit.survey.region(marks, row) for row in finding.images[:_MEASURED].tolist()
            )
            if (area := np.median([each.area for each in regions if each])) > MOST_PAINTED:
                return f"Painting over the {uncapitalised(finding.cause)} takes {area:.0%} of an image."
        case IsolateSubject():
            return (
                "All but the subject is lost. Check that what is kept is what the label is about."
            )
        case EqualiseTrait(Desaturate()):
            return (
                "Every image loses its colour. Do not go on if colour tells the categories apart."
            )
        case EqualiseTrait(retouch):
            images = list(map(study.read, study.design.evenly_shuffled[:_MEASURED]))
            treated = [retouched(image, (retouch,), study.features.max_side) for image in images]
            lost = 1 - np.median([*map(_detail_kept, images, treated)])
            if lost > MOST_DETAIL_LOST:
                return (
                    f"With {finding.detector.treatment}, a typical image loses {lost:.0%} of its "
                    "fine detail. If the label depends on texture, as in a scan, that ruins it."
                )
    return ""


def _detail_kept(before: Image, after: Image) -> float:
    """The ratio of the energies of their Laplacians, at the first one's size."""
    pair = before, cv2.resize(after, before.shape[1::-1])
    old, new = (cv2.Laplacian(cv2.cvtColor(x, cv2.COLOR_RGB2GRAY), cv2.CV_32F).var() for x in pair)
    return float(new / old) if old else 1.0
