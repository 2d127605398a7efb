"""What a repair would do to the images, before anything is written or trained."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bovw_studio.arrays import Image, Ints, Mask, in_turns
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.retouches import KeepSubject, PaintOver, Retouch
from bovw_studio.reliance.audit import Audit, check_input
from bovw_studio.reliance.repair_trial import RepairTrial
from bovw_studio.repair.plan import Repair, by_cause, steps_of, with_steps
from bovw_studio.repair.trials import try_repair
from bovw_studio.study.study import Study
from bovw_studio.wording import listed
from bovw_studio.work.workers import Work

FEWEST_EXAMPLES, MOST_EXAMPLES = 6, 120
_SIDE, _COMPARED_SIDE = 320, 64


@dataclass(frozen=True, eq=False)
class Preview:
    """Some images before and after a repair, and what the user should know of it."""

    rows: list[int]
    before: list[Image]
    after: list[Image]
    warnings: list[str]
    """What the repair takes besides the artifact, or why it will not help."""
    changed: int
    """How many images the repair changes."""
    trial: RepairTrial | None
    """None if it repairs no cue, or if no training image could show what it does."""


def preview_repair(
    study: Study, audit: Audit, repair: Repair, work: Work, *, changes_more: bool = False
) -> Preview:
    """Try a repair, and return the images that change most, from every category that changes."""
    root, entries = study.dataset.root, study.dataset.entries
    steps = steps_of(check_input(study, audit=audit), repair.chosen(audit), work)
    after = {row: with_steps(entries[row], own) for row, own in steps.items()}
    pairs = [(entries[row], repaired) for row, repaired in after.items()]
    changes = [*work.map("Trying the repair", lambda pair: _change(root, *pair), pairs, local=True)]
    ranked = np.array(list(after), np.int64)[np.argsort(changes, kind="stable")[::-1]]
    rows = _worst_of_each(ranked, study.dataset.labels)
    return Preview(
        rows,
        [read_image(root, entries[row], _SIDE) for row in rows],
        [read_image(root, after[row], _SIDE) for row in rows],
        warnings_of(study, audit, repair, changes_more=changes_more),
        len(after),
        try_repair(study, audit, repair, work),
    )


def warnings_of(study: Study, audit: Audit, repair: Repair, *, changes_more: bool) -> list[str]:
    """Say what a repair would cost, or that it does nothing. Edits or a split are `changes_more`."""
    given, causes = check_input(study, audit=audit), by_cause(repair.chosen(audit))
    found = [*filter(None, (own[0].intervention.warning(own, given) for own in causes))]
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
    if (
        repair.findings
        or repair.weights
        or has_suspects
        or (repair.duplicates and audit.checks.duplicates.sets)
    ):
        return []
    kinds = listed(list(dict.fromkeys(finding.kind for finding in audit.checks.findings)), 9)
    remedy = f" These kinds of finding are repaired only if named: {kinds}." if kinds else ""
    return [f"This repair changes nothing.{remedy}"]
