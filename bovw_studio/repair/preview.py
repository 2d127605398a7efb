"""What a repair would do to the images, before anything is written or trained."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bovw_studio.arrays import Image, Ints, Mask, in_turns
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.interventions import (
    EqualiseTrait,
    HidePart,
    HideRegion,
    IsolateSubject,
    Reweigh,
)
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.retouches import (
    Desaturate,
    KeepSubject,
    PaintOver,
    Retouch,
    retouched,
)
from bovw_studio.reliance.audit import Audit
from bovw_studio.reliance.counter_examples import exceptions_to
from bovw_studio.repair.plan import Repair
from bovw_studio.repair.retouching import retouches_of, with_retouches
from bovw_studio.study.study import Study
from bovw_studio.wording import listed, uncapitalised
from bovw_studio.work.workers import Work

FEWEST_EXAMPLES, MOST_EXAMPLES = 6, 120
MOST_DETAIL_LOST = 0.5
MOST_PAINTED = 0.15
_SIDE, _COMPARED_SIDE = 320, 64
_MEASURED = 12


@dataclass(frozen=True, eq=False)
class Preview:
    rows: list[int]
    before: list[Image]
    after: list[Image]
    warnings: list[str]
    """What the repair takes besides the artifact, or why it will not help."""
    changed: int
    """How many images the repair changes."""


def preview_repair(
    study: Study, audit: Audit, repair: Repair, work: Work, *, changes_more: bool = False
) -> Preview:
    """The images that change most, from every category that changes. It may have none."""
    root, entries = study.dataset.root, study.dataset.entries
    steps = retouches_of(study, audit, repair.chosen(audit), work)
    after = {row: with_retouches(entries[row], [s for _, s in own]) for row, own in steps.items()}
    work.progress.begin("Trying the repair", len(after))
    changes = []
    for change in work.spread(lambda row: _change(root, entries[row], after[row]), list(after)):
        changes.append(change)
        work.progress.advance()
    ranked = np.array(list(after), np.int64)[np.argsort(changes, kind="stable")[::-1]]
    rows = _worst_of_each(ranked, study.dataset.labels)
    return Preview(
        rows,
        [read_image(root, entries[row], _SIDE) for row in rows],
        [read_image(root, after[row], _SIDE) for row in rows],
        warnings_of(study, audit, repair, changes_more=changes_more),
        len(after),
    )


def warnings_of(study: Study, audit: Audit, repair: Repair, *, changes_more: bool) -> list[str]:
    """Edits and a new split are what `changes_more`."""
    findings = repair.chosen(audit)
    warnings = (_warning(study, audit, finding, findings) for finding in findings)
    found = list(dict.fromkeys(filter(None, warnings)))
    return found or ([] if changes_more else _nothing_to_do(audit, repair))


def _change(root: Path, before: Entry, after: Entry) -> float:
    """The share of its edges that lie in what is taken away, or else how much its pixels change.

    By pixels alone, a plain black backdrop that turns grey would outrank a subject that is lost.
    """
    side = _COMPARED_SIDE
    old = cv2.resize(read_image(root, before, side), (side, side))
    masks = [_taken_by(step, side) for step in after.retouches[len(before.retouches) :]]
    if (taken := np.logical_or.reduce(masks)).any():
        edges = np.abs(cv2.Laplacian(old, cv2.CV_32F)).sum(axis=2)
        return float(edges[taken].sum() / max(edges.sum(), 1))
    new = cv2.resize(read_image(root, after, side), (side, side))
    return float(cv2.absdiff(old, new).mean() / 255)


def _taken_by(step: Retouch, side: int) -> Mask:
    match step:
        case PaintOver(region):
            return region.mask(side, side)
        case KeepSubject(region):
            return ~region.mask(side, side)
    return np.zeros((side, side), bool)


def _worst_of_each(ranked: Ints, labels: Ints) -> list[int]:
    """Each category's first, and then its second and so on while there are few."""
    count = min(MOST_EXAMPLES, max(FEWEST_EXAMPLES, len(np.unique(labels[ranked]))))
    return [int(row) for row in ranked[in_turns(labels[ranked])[:count]]]


def _nothing_to_do(audit: Audit, repair: Repair) -> list[str]:
    has_suspects = repair.suspects and any(each.is_strong for each in audit.suspects)
    if repair.findings or has_suspects or (repair.duplicates and audit.copies):
        return []
    kinds = listed(list(dict.fromkeys(finding.kind for finding in audit.findings)), 9)
    remedy = f" These kinds of finding are repaired only if named: {kinds}." if kinds else ""
    return [f"This repair changes nothing.{remedy}"]


def _warning(study: Study, audit: Audit, finding: Finding, repaired: list[Finding]) -> str:
    match finding.intervention:
        case Reweigh() if not study.design.split.train[exceptions_to(study, audit, finding)].any():
            return (
                f"No training image of {finding.category} breaks the pattern of “{finding.name}”, so "
                "weights cannot help it. Collect some that do."
            )
        case HidePart(region) if region.area > MOST_PAINTED:
            return f"Painting over “{finding.name}” takes {region.area:.0%} of every image."
        case HideRegion(marks, erased_by="painting"):
            # Of all categories with this cause, so that they share one warning.
            rows = [
                row for each in repaired if each.marks == marks for row in each.images[:_MEASURED]
            ]
            regions = (audit.survey.region(marks, int(row)) for row in rows)
            if (area := np.median([each.area for each in regions if each])) > MOST_PAINTED:
                what = uncapitalised(finding.cause)
                return f"Painting over the {what} takes {area:.0%} of an image, in every category."
        case IsolateSubject():
            return (
                "Every image of every category loses all but what the network takes for its "
                "subject. Check that what is kept is what the label is about."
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
