"""A template without the example's backdrop, learned from its best matches in a sample.

The matches that are averaged into a template are called its teachers.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bytes, Floats, Image, Ints
from bovw_studio.checks.marks.example import Example, warped
from bovw_studio.checks.marks.template import Template, dot, edge_field, ink_distance
from bovw_studio.checks.marks.threshold import chance_level

ROUNDS = (2, 4, 8, 16)
"""How many matches may teach in each round. The first few are the likeliest to be right."""
MIN_SHARE_OF_LEAD = 0.5
"""A teacher stands at least this far above chance, against the best match."""
STRICT_FROM = 4
"""With so many teachers, the backdrop has averaged out."""
LEADERS = 3
FAITHFUL = 0.7
"""What the example should score against the mean of its teachers."""
MAX_PENALTY = 0.4
FULL_LEAK = 0.2
"""Agreement outside the box, against that inside, that earns the whole penalty."""
CONFIRMED = 0.48
"""Planted marks were mostly separated by over 0.5, and ordinary pieces of photos by less."""
COPY = 0.97


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The best places in a sample of images, according to the example alone."""

    patches: Bytes
    rows: Ints
    """The entry that each patch was cut from."""


@dataclass(frozen=True, eq=False)
class LearnedTemplate:
    """A template that its best matches have shaped, and how well those bear it out."""

    template: Template
    teachers: Ints
    """The entries that shaped it, in any round."""
    separation: float
    """How far its best matches stand above chance, where 1 is as far as they could."""

    @property
    def is_confirmed(self) -> bool:
        return self.separation >= CONFIRMED


def learn_template(
    example: Example, first: Template, shortlist: Shortlist, excluded: Collection[int]
) -> LearnedTemplate:
    """Average the example with its best matches, rank the shortlist again, and repeat."""
    box: Array = cv2.dilate(example.inside.astype(np.float32), np.ones((7, 7)))
    template, chosen = first, dict[int, Image]()
    teachers: set[int] = set()
    for count in (*ROUNDS, 0):
        template = replace(template, strict=not count or len(chosen) >= STRICT_FROM)
        scores, aligned = _held_out_fits(template, example, shortlist, chosen)
        best, chance = _ranked(scores, shortlist.rows, template.max_chance)
        best = [at for at in best if shortlist.rows[at] not in excluded]
        best = [at for at in best if not _is_copy(aligned[at], example.patch)]
        leads = (scores[best] - chance) / (1.1 - chance)
        if not count or not best:
            continue
        good = np.array(best)[leads >= min(leads[0], MIN_SHARE_OF_LEAD * leads[0])][:count]
        chosen = {int(shortlist.rows[at]): aligned[at] for at in good}
        teachers |= set(chosen)
        template = _consensus([example.patch, *chosen.values()], template, box)
    separation = 0.0
    if chosen and best:
        # Matches that have drifted to some other thing agree with each other, not with the example.
        theirs = Template.of(list(chosen.values()), template.ink, template.weights)
        fidelity = min(1, replace(theirs, strict=True).align(example.patch)[0] / FAITHFUL)
        containment = _containment(list(chosen.values()), template, box)
        # The root spares a true mark whose example lies partly on a backdrop of its own colour.
        separation = fidelity**0.5 * containment * float(leads[:LEADERS].mean())
    return LearnedTemplate(template, np.array(sorted(teachers), np.int64), separation)


def _containment(patches: Sequence[Image], template: Template, box: Floats) -> float:
    """Return under 1 if the patches agree outside the box too, as stripes, frames and wheels do.

    The penalty is bounded, since a user may have drawn round only part of a long mark.
    """
    if len(patches) < 2:
        return 1
    shared = _shared_energy(_fields(patches, template))
    leak = (shared * (1 - box)).sum() / max((shared * box).sum(), 1e-6)
    return 1 - MAX_PENALTY * float(np.clip(leak / FULL_LEAK, 0, 1))


def _fields(patches: Sequence[Image], template: Template) -> Floats:
    channels = (ink_distance(patch, template.ink) for patch in patches)
    return np.array([edge_field(channel, template.softness) for channel in channels])


def _held_out_fits(
    template: Template, example: Example, shortlist: Shortlist, teachers: dict[int, Image]
) -> tuple[Array, list[Image]]:
    """Each patch's score, and the patch aligned. A teacher is scored without its own lesson."""
    scores, aligned = [], []
    for row, patch in zip(shortlist.rows.tolist(), shortlist.patches, strict=True):
        judge = template
        if row in teachers:
            others = [each for other, each in teachers.items() if other != row]
            judge = Template.of([example.patch, *others], template.ink, template.weights)
            judge = replace(judge, strict=template.strict)
        score, matrix = judge.align(patch)
        scores.append(score)
        aligned.append(warped(patch, matrix, patch.shape, cv2.INTER_CUBIC))
    return np.array(scores), aligned


def _ranked(scores: Array, rows: Ints, max_chance: float) -> tuple[list[int], float]:
    """The best patch of each image, best first, and the score that other patches seldom pass."""
    order = np.argsort(-scores, kind="stable")
    firsts = np.sort(np.unique(rows[order], return_index=True)[1])
    others = np.delete(scores[order], firsts)
    return order[firsts].tolist(), chance_level(others, 0.9, max_chance)


def _is_copy(patch: Image, original: Image) -> bool:
    """The example's own image agrees with it on the backdrop too, and so teaches nothing."""
    return bool(cv2.matchTemplate(patch, original, cv2.TM_CCOEFF_NORMED)[0, 0] > COPY)


def _consensus(patches: Sequence[Image], before: Template, box: Floats) -> Template:
    ink = _best_ink(patches, before)
    fields = _fields(patches, Template.of(patches, ink, before.weights))
    shared = _shared_energy(fields).clip(0, None) * box
    # A backdrop's edge that the matches were chosen for is weak in the example or in them.
    own = dot(fields[0], fields[1:].mean(axis=0)).clip(0, None)
    shared = np.minimum(shared, 2 * own)
    level = float(np.square(shared).sum() / (shared.sum() + 1e-9)) + 1e-9
    edges = ((shared / level - 0.25) / 0.4).clip(0, 1).astype(np.float32)
    closed = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((3, 3)))
    weights: Array = cv2.GaussianBlur(closed, (0, 0), 0.7)
    return Template.of(patches, ink, weights) if weights.any() else before


def _shared_energy(fields: Floats) -> Floats:
    """The mean dot product of two different fields. Unlike a mean's square, noise adds nothing."""
    total, count = fields.sum(axis=0), len(fields)
    return (dot(total, total) - dot(fields, fields).sum(axis=0)) / (count * (count - 1))


def _best_ink(patches: Sequence[Image], before: Template) -> Floats:
    """The colour with which the patches' edges agree best. See-through ink never shows its own."""
    stack, shape = np.concatenate(patches), (len(patches), *before.weights.shape)
    weights = cv2.dilate(before.weights, np.ones((3, 3)))

    def agreement(ink: Floats) -> float:
        channel = ink_distance(stack, ink)
        fields = edge_field(channel, before.softness).reshape(*shape, 2)
        energy = dot(fields, fields).mean(axis=0)
        return float((weights * _shared_energy(fields)).sum() / (weights * (energy + 0.02)).sum())

    estimate = _unmixed_ink(patches, before)
    ink = max(np.array([before.ink, estimate, [0] * 3, [255] * 3], np.float32), key=agreement)
    moves = np.array([[0, 0, 0], [1, 1, 1], [-1, -1, -1], *np.eye(3), *-np.eye(3)], np.float32)
    for stride in (32, 12):
        ink = max((ink + stride * moves).clip(0, 255), key=agreement)
    # On dark backdrops alone, white does as well as the true light grey, but it would not elsewhere.
    return estimate if agreement(estimate) >= 0.85 * agreement(ink) else ink


def _unmixed_ink(patches: Sequence[Image], template: Template) -> Floats:
    """The c of p = a c + (1 - a) b, from a line fitted to the ink's pixels against the backdrop's."""
    stack = np.array(patches, np.float32)
    seen, behind = (np.median(stack[:, at], axis=1) for at in (template.core, template.backdrop))
    if seen.var(axis=0).sum() > behind.var(axis=0).sum():  # The guess took the backdrop for ink.
        seen, behind = behind, seen
    spread = behind - behind.mean(axis=0)
    slope = np.clip((spread * seen).sum() / (np.square(spread).sum() + 100), 0, 0.8)
    return (np.median(seen - slope * behind, axis=0) / (1 - slope)).clip(0, 255).astype(np.float32)
