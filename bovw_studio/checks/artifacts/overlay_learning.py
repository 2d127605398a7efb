"""Finding the overlays that a category's images share.

Lay the images on top of each other, and their fine detail cancels out, except where it is the same
in many. Subjects that merely look alike never agree pixel for pixel. What remains is a template.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from bovw_studio.arrays import Array, Floats, Image, Ints, Mask
from bovw_studio.checks.artifacts.canvas import SMOOTHING, Box, Canvas, WorkingImage, agreements
from bovw_studio.checks.artifacts.detector import Border
from bovw_studio.checks.artifacts.overlay_template import MIN_SIDE, SLACK, OverlayTemplate, cosines

SAMPLE = 40
"""Images to learn from, per category. With half of them marked, ten or more nearly always are."""

GAP = 15
"""Letters and words this close are one overlay."""
MIN_AGREEMENT = 0.015
CHANCE = 0.4
"""Over the number of images, the agreement that unrelated ones seldom reach."""
FRINGE = 0.2
"""The share of a candidate's highest agreement below which it is trimmed."""
MIN_PIXELS = 200
MAX_AREA = 0.4
"""Agreement over more of the image is a fixed camera's scene."""
CANDIDATES = 5
MARGIN = 24
"""Around a candidate, for its fainter parts."""

MIN_CARRIERS = 7
"""Fewer can agree by chance, somewhere on one of the canvases."""
MIN_SHARE = 0.22
EXAMPLES = 5
MIN_MATCH = 0.35
"""The cosine with the template from which an image may carry the overlay."""
MIN_TYPICAL_MATCH = 0.6
"""The carriers' median, each against the others' template. Aligned faces or cars stay below."""
SMALL_PIXELS = 700
MIN_SMALL_MATCH = 0.8
"""A small patch holds only an edge or two, which similar subjects can share."""
MIN_CROSSING = 0.38
"""The template's edges across its main direction. With fewer, it is a horizon or a frame's line."""
MIN_VARIETY = 1.0
"""With less, the carriers are versions of one picture, and what they share is its subject."""
CLEAR = 0.04
"""The carriers' squared mean detail, beyond chance, that counts as part of the overlay."""
ALIKE = 0.38
"""So does a patch where their cosine, whatever its sign, averages this."""
BUSY = 0.85
"""Detail this strong in all carriers belongs to the overlay even if it varies, as digits do."""
CLEAREST = 0.25
"""The share of a template that is matched."""
MAX_PROBES = 2000


@dataclass(frozen=True, eq=False)
class LearnedOverlay:
    """An overlay, with where it lies and a few of the images that carry it."""

    overlay: OverlayTemplate
    place: str
    examples: tuple[WorkingImage, ...]

    def is_explained_by(self, overlay: OverlayTemplate) -> bool:
        """Whether another overlay finds the same thing in the same images."""
        same = (
            overlay.is_on(image) and (overlay.mask(image) & self.overlay.mask(image)).any()
            for image in self.examples
        )
        return sum(map(bool, same)) > len(self.examples) / 2


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A place at which several images share fine detail, and which may hold a watermark."""

    canvas: Canvas
    box: Box
    seed: Mask
    """Where the images agree, within the box."""
    strength: float
    crowded: bool
    """Whether they agree on too much of the canvas for an overlay."""


@dataclass(frozen=True, eq=False)
class _Carriers:
    """The images that seem to bear a candidate watermark."""

    images: tuple[WorkingImage, ...]
    """The closest match first."""
    details: Floats
    """Of each in the candidate's box, in one channel, and negated where that makes it match."""
    typical: float


def learn_overlays(
    images: Sequence[WorkingImage], find_border: Callable[[Image], Border | None]
) -> list[LearnedOverlay]:
    """The overlays that a good part of these images carry, the clearest first."""
    images = [image for image in images if min(image.pixels.shape[:2]) >= MIN_SIDE]
    if len(images) < MIN_CARRIERS:
        return []
    # In most categories nothing repeats, and they are spared the search for borders.
    if not any(_carriers(each, images) for each in _candidates(images)[:CANDIDATES]):
        return []
    borders = [find_border(image.pixels) for image in images]
    images = [replace(s, border=b.mask) if b else s for s, b in zip(images, borders, strict=True)]
    found: list[LearnedOverlay] = []
    failures = 0
    for candidate in _candidates(images):
        if failures == CANDIDATES:
            break
        if any(_overlaps(candidate, learned) for learned in found):
            continue
        carriers = None if candidate.crowded else _carriers(candidate, images)
        if carriers and (learned := _learn(candidate, carriers)):
            found.append(learned)
        else:
            failures += 1
    return found


def _candidates(images: Sequence[WorkingImage]) -> list[_Candidate]:
    """The places where the images agree, on any canvas, the strongest first."""
    least = max(MIN_AGREEMENT, CHANCE / len(images))
    found = [each for layout in agreements(images) for each in _candidates_on(*layout, least)]
    return sorted(found, key=lambda candidate: -candidate.strength)


def _candidates_on(canvas: Canvas, agreement: Array, least: float) -> Iterator[_Candidate]:
    agreeing = agreement > least
    area = np.count_nonzero(agreeing)
    if area < MIN_PIXELS:
        return
    joined = cv2.dilate(agreeing.view(np.uint8), np.ones((GAP, GAP), np.uint8))
    total, parts, boxes, _ = cv2.connectedComponentsWithStats(joined)
    for part in range(1, total):
        left, top, columns, rows = boxes[part, :4].tolist()
        box = Box(top, left, rows, columns)
        seed = (parts[box.index] == part) & agreeing[box.index]
        # The fringe of a clear overlay is mostly chance, and would dilute it.
        seed &= agreement[box.index] > FRINGE * agreement[box.index][seed].max()
        if seed.sum() >= MIN_PIXELS:
            strength = float(agreement[box.index][seed].sum())
            crowded = bool(area > MAX_AREA * agreeing.size)
            yield _Candidate(canvas, box.grown(MARGIN), np.pad(seed, MARGIN), strength, crowded)


def _overlaps(candidate: _Candidate, learned: LearnedOverlay) -> bool:
    image = learned.examples[0]
    where = candidate.canvas.to_image(image, candidate.box)
    seed = cv2.warpAffine(candidate.seed.view(np.uint8), where, image.pixels.shape[1::-1]) > 0
    return bool((seed & learned.overlay.mask(image)).any())


def _carriers(candidate: _Candidate, images: Sequence[WorkingImage]) -> _Carriers | None:
    """The images that share the candidate's detail, if enough of them share it closely."""
    details = np.array([candidate.canvas.detail(image, candidate.box) for image in images])
    seeded = details[:, candidate.seed]
    seeded = seeded[:, _spread(seeded.shape[1])]
    # Coloured ink stands out from its backgrounds best in one channel.
    by_channel = np.array([_matches(np.ascontiguousarray(seeded[..., c])) for c in range(3)])
    channel = int(np.square(by_channel).sum(axis=1).argmax())
    closeness = np.abs(by_channel[channel])
    best = np.argsort(-closeness)[: np.count_nonzero(closeness >= MIN_MATCH)]
    if len(best) < max(MIN_CARRIERS, MIN_SHARE * len(images)):
        return None
    typical = float(np.median(closeness[best]))
    small = np.count_nonzero(candidate.seed) < SMALL_PIXELS
    if typical < (MIN_SMALL_MATCH if small else MIN_TYPICAL_MATCH):
        return None
    aligned = details[best, ..., channel] * np.sign(by_channel[channel, best]).reshape(-1, 1, 1)
    return _Carriers(tuple(images[index] for index in best), aligned, typical)


def _learn(candidate: _Candidate, carriers: _Carriers) -> LearnedOverlay | None:
    """The overlay, unless what the carriers share is a straight line or their whole subject."""
    mean = carriers.details.mean(axis=0)
    examples = carriers.images[:EXAMPLES]
    if (
        _crossing(mean, candidate.seed) < MIN_CROSSING
        or _variety(candidate.canvas, examples) < MIN_VARIETY
    ):
        return None
    padded = np.pad(mean * candidate.seed, SLACK).ravel()
    probes = np.flatnonzero(padded)
    probes = probes[_clearest(padded[probes]) != 0]
    probes = probes[_spread(len(probes))]
    overlay = OverlayTemplate(
        canvas=candidate.canvas,
        box=candidate.box,
        probes=probes,
        template=padded[probes],
        covered=_covered(carriers.details, candidate.seed),
        threshold=max(MIN_MATCH, carriers.typical / 2),
    )
    if not overlay.covered.any():
        return None
    return LearnedOverlay(overlay, overlay.place(examples[0]), examples)


def _matches(details: Floats) -> Floats:
    """Each row's cosine with what the others share. Its sign tells light ink from dark."""
    units = details / np.linalg.norm(details, axis=1, keepdims=True).clip(min=1)
    likeness = units @ units.T
    np.fill_diagonal(likeness, 0)
    weights = np.linalg.eigh(likeness)[1][:, -1]
    for _ in range(2):
        # Each row is left out of the template that judges it.
        templates = _clearest(weights @ details - weights[:, None] * details)
        matches = cosines(details * (templates != 0), templates)
        weights = np.sign(matches) * (np.abs(matches) >= MIN_MATCH)
    return matches


def _variety(canvas: Canvas, images: Sequence[WorkingImage]) -> float:
    """The detail in which whole images differ, over the detail that they share."""
    whole = Box(0, 0, canvas.rows, canvas.columns)
    details = np.array([canvas.detail(image, whole) for image in images])
    return float(details.var(axis=0).sum() / max(1, np.square(details.mean(axis=0)).sum()))


def _spread(count: int) -> Ints:
    """At most MAX_PROBES of so many indices, in no step with rows or channels."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MAX_PROBES])


def _clearest(templates: Floats) -> Floats:
    """Each template's strongest part. Between the strokes, the picture shows through."""
    strength = np.abs(templates)
    return templates * (strength >= np.quantile(strength, 1 - CLEAREST, axis=-1, keepdims=True))


def _crossing(template: Array, seed: Mask) -> float:
    """From 0, where all edges run one way, to 1: the ratio of the structure tensor's axes."""
    slopes = np.array([slope[seed] for slope in np.gradient(template, axis=(0, 1))])
    weaker, stronger = np.linalg.eigvalsh(slopes @ slopes.T)
    return float(weaker / max(stronger, 1))


def _patch_cosines(one: Floats, other: Floats) -> Array:
    ones, both, others = (
        cv2.blur(product, (SMOOTHING, SMOOTHING)) for product in (one**2, one * other, other**2)
    )
    return both / np.sqrt((ones + CLEAR) * (others + CLEAR))


def _covered(details: Floats, seed: Mask) -> Mask:
    """Whatever at the seed the carriers agree on, or always fill with detail."""
    agreeing = cv2.blur(np.square(details.mean(axis=0)), (5, 5)) > CLEAR + 1 / len(details)
    busy = cv2.blur(np.abs(details).mean(axis=0), (5, 5)) > BUSY
    # Grey ink changes its sign along a word, and then agrees only patch by patch.
    alike = np.mean([np.abs(_patch_cosines(*pair)) for pair in pairwise(details)], axis=0) > ALIKE
    marked = (agreeing | alike | busy).view(np.uint8)
    closed = cv2.morphologyEx(marked, cv2.MORPH_CLOSE, np.ones((SMOOTHING, SMOOTHING), np.uint8))
    contours, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    _, parts = cv2.connectedComponents(cv2.drawContours(closed, contours, -1, [1], cv2.FILLED))
    return np.isin(parts, parts[seed & (closed > 0)])
