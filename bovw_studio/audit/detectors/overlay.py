"""Overlays that repeat in one place: a watermark, a timestamp, a logo, a scanner's text.

Lay a category's images on top of each other, and their fine detail cancels out, except where it is
the same in many. Subjects that merely look alike never agree pixel for pixel. What remains is a
template, which is then looked for in every image.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Array, Floats, Ints, Mask, require
from bovw_studio.audit.detectors.canvas import SMOOTHING, Canvas, Sheet, Window, agreements
from bovw_studio.audit.detectors.detector import MIN_IMAGES

SAMPLE = 40
"""Images to learn from, per category. With half of them marked, ten or more nearly always are."""
MIN_SIDE = 48

GAP = 15
"""Letters and words this close are one overlay."""
MIN_AGREEMENT = 0.015
CHANCE = 0.4
"""Over the number of images, the agreement that unrelated ones seldom reach."""
FRINGE = 0.2
MIN_PIXELS = 200
MAX_AREA = 0.4
"""Agreement over more of the image is a fixed camera's scene."""
CANDIDATES = 5
MARGIN = 12
"""Around a candidate, for its fainter parts."""

MIN_CARRIERS = 0.22
MIN_MATCH = 0.35
"""The cosine with the template from which an image may carry the overlay."""
MIN_TYPICAL_MATCH = 0.6
"""The carriers' median, each against the others' template. Aligned faces or cars stay below."""
MIN_CROSSING = 0.38
"""The template's edges across its main direction. With fewer, it is a horizon or a frame's line."""
MIN_VARIETY = 1.0
"""With less, the carriers are versions of one picture, and what they share is its subject."""
CLEAR = 0.04
"""The carriers' squared mean detail, beyond chance, that counts as part of the overlay."""
BUSY = 0.85
"""Detail this strong in all carriers belongs to the overlay even if it varies, as digits do."""
CLEAREST = 0.25
MAX_PROBES = 2000
SLACK = 1
"""Pixels by which rounding may have moved an overlay."""

_PLACES = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)


@dataclass(frozen=True, eq=False)
class Overlay:
    canvas: Canvas
    window: Window
    probes: Ints
    """Where the carriers agree, as flat indices into the detail of the window with slack."""
    template: Floats
    """Their mean detail there."""
    covered: Mask
    """The part of the window that it covers."""
    threshold: float

    def __post_init__(self) -> None:
        require(self.covered.shape == (self.window.rows, self.window.columns), "overlay window")
        require(self.probes.shape == self.template.shape, "overlay template")

    def is_on(self, sheet: Sheet) -> bool:
        if min(sheet.image.shape[:2]) < MIN_SIDE:
            return False
        detail = self.canvas.detail(sheet, self.window.grown(SLACK))
        moves = np.arange(-SLACK, SLACK + 1)
        shifts = np.add.outer(moves * detail.shape[1], moves).reshape(-1, 1)
        matches = _cosines(
            detail.reshape(-1, 3).T.take(self.probes + shifts, axis=1), self.template
        )
        return bool(np.abs(matches).max() >= self.threshold)

    def mask(self, sheet: Sheet) -> Mask:
        """What it covers, or would cover, of this sheet."""
        where = self.canvas.to_sheet(sheet, self.window)
        return cv2.warpAffine(self.covered.view(np.uint8), where, sheet.image.shape[1::-1]) > 0

    def place(self, sheet: Sheet) -> str:
        """As in "at the bottom right"."""
        middle = [self.window.columns / 2, self.window.rows / 2, 1]
        x, y = self.canvas.to_sheet(sheet, self.window) @ middle
        row, column = (3 * np.array([y, x]) / sheet.image.shape[:2]).astype(int).clip(0, 2)
        return _PLACES[row][column]


@dataclass(frozen=True, eq=False)
class Learned:
    """An overlay, with where it lies and a few of the sheets that carry it."""

    overlay: Overlay
    place: str
    examples: tuple[Sheet, ...]

    def is_explained_by(self, overlay: Overlay) -> bool:
        """Whether another overlay finds the same thing in the same images."""
        same = (
            overlay.is_on(sheet) and (overlay.mask(sheet) & self.overlay.mask(sheet)).any()
            for sheet in self.examples
        )
        return sum(map(bool, same)) > len(self.examples) / 2


@dataclass(frozen=True, eq=False)
class _Candidate:
    canvas: Canvas
    window: Window
    seed: Mask
    """Where the sheets agree, within the window."""
    strength: float


def learn_overlays(sheets: Sequence[Sheet]) -> list[Learned]:
    """The overlays that a good part of these sheets carry, the clearest first."""
    sheets = [sheet for sheet in sheets if min(sheet.image.shape[:2]) >= MIN_SIDE]
    if len(sheets) < MIN_IMAGES:
        return []
    candidates = [
        candidate
        for canvas, agreement in agreements(sheets)
        for candidate in _candidates(canvas, agreement, max(MIN_AGREEMENT, CHANCE / len(sheets)))
    ]
    found: list[Learned] = []
    failures = 0
    for candidate in sorted(candidates, key=lambda candidate: -candidate.strength):
        if failures == CANDIDATES:
            break
        if any(_overlaps(candidate, learned) for learned in found):
            continue
        if learned := _confirm(candidate, sheets):
            found.append(learned)
        else:
            failures += 1
    return found


def _candidates(canvas: Canvas, agreement: Array, least: float) -> Iterator[_Candidate]:
    agreeing = agreement > least
    if not MIN_PIXELS <= np.count_nonzero(agreeing) <= MAX_AREA * agreeing.size:
        return
    joined = cv2.dilate(agreeing.view(np.uint8), np.ones((GAP, GAP), np.uint8))
    total, parts, boxes, _ = cv2.connectedComponentsWithStats(joined)
    for part in range(1, total):
        left, top, columns, rows = boxes[part, :4].tolist()
        window = Window(top, left, rows, columns)
        seed = (parts[window.index] == part) & agreeing[window.index]
        # The fringe of a clear overlay is mostly chance, and would dilute it.
        seed &= agreement[window.index] > FRINGE * agreement[window.index][seed].max()
        if seed.sum() >= MIN_PIXELS:
            strength = float(agreement[window.index][seed].sum())
            yield _Candidate(canvas, window.grown(MARGIN), np.pad(seed, MARGIN), strength)


def _overlaps(candidate: _Candidate, learned: Learned) -> bool:
    sheet = learned.examples[0]
    where = candidate.canvas.to_sheet(sheet, candidate.window)
    seed = cv2.warpAffine(candidate.seed.view(np.uint8), where, sheet.image.shape[1::-1]) > 0
    return bool((seed & learned.overlay.mask(sheet)).any())


def _confirm(candidate: _Candidate, sheets: Sequence[Sheet]) -> Learned | None:
    details = np.array([candidate.canvas.detail(sheet, candidate.window) for sheet in sheets])
    seeded = details[:, candidate.seed]
    seeded = seeded[:, _spread(seeded.shape[1])]
    # Coloured ink stands out from its backgrounds best in one channel.
    by_channel = np.array([_matches(np.ascontiguousarray(seeded[..., c])) for c in range(3)])
    channel = int(np.square(by_channel).sum(axis=1).argmax())
    details, matches = details[..., channel], by_channel[channel]
    carriers = np.abs(matches) >= MIN_MATCH
    if carriers.sum() < max(MIN_IMAGES, MIN_CARRIERS * len(sheets)):
        return None
    typical = float(np.median(np.abs(matches[carriers])))
    aligned = details[carriers] * np.sign(matches[carriers]).reshape(-1, 1, 1)
    mean = aligned.mean(axis=0) * candidate.seed
    clearest = tuple(sheets[index] for index in np.argsort(-np.abs(matches))[:MIN_IMAGES])
    if typical < MIN_TYPICAL_MATCH or _crossing(mean) < MIN_CROSSING:
        return None
    if _variety(candidate.canvas, clearest) < MIN_VARIETY:
        return None
    padded = np.pad(mean, SLACK).ravel()
    probes = np.flatnonzero(padded)
    probes = probes[_clearest(padded[probes]) != 0]
    probes = probes[_spread(len(probes))]
    covered = _covered(aligned, candidate.seed)
    threshold = max(MIN_MATCH, typical / 2)
    overlay = Overlay(
        candidate.canvas, candidate.window, probes, padded[probes], covered, threshold
    )
    return Learned(overlay, overlay.place(clearest[0]), clearest)


def _matches(details: Floats) -> Floats:
    """Each row's cosine with what the others share. It is negative where the ink is the darker."""
    units = details / np.linalg.norm(details, axis=1, keepdims=True).clip(min=1)
    likeness = units @ units.T
    np.fill_diagonal(likeness, 0)
    weights = np.linalg.eigh(likeness)[1][:, -1]
    for _ in range(2):
        # Each row is left out of the template that judges it.
        templates = _clearest(weights @ details - weights[:, None] * details)
        matches = _cosines(details * (templates != 0), templates)
        weights = np.sign(matches) * (np.abs(matches) >= MIN_MATCH)
    return matches


def _variety(canvas: Canvas, sheets: Sequence[Sheet]) -> float:
    """The detail in which whole sheets differ, over the detail that they share."""
    whole = Window(0, 0, canvas.rows, canvas.columns)
    details = np.array([canvas.detail(sheet, whole) for sheet in sheets])
    return float(details.var(axis=0).sum() / max(1, np.square(details.mean(axis=0)).sum()))


def _spread(count: int) -> Ints:
    """At most MAX_PROBES of so many indices, in no step with rows or channels."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MAX_PROBES])


def _clearest(templates: Floats) -> Floats:
    """Each template's strongest part. Between the strokes, the picture shows through."""
    strength = np.abs(templates)
    return templates * (strength >= np.quantile(strength, 1 - CLEAREST, axis=-1, keepdims=True))


def _cosines(details: Floats, templates: Floats) -> Floats:
    lengths = np.linalg.norm(details, axis=-1) * np.linalg.norm(templates, axis=-1)
    return (details * templates).sum(axis=-1) / np.maximum(lengths, 1)


def _crossing(template: Floats) -> float:
    """From 0, where all edges run one way, to 1: the ratio of the structure tensor's axes."""
    slopes = np.array([slope.ravel() for slope in np.gradient(template, axis=(0, 1))])
    weaker, stronger = np.linalg.eigvalsh(slopes @ slopes.T)
    return float(weaker / stronger)


def _covered(details: Floats, seed: Mask) -> Mask:
    """Whatever at the seed the carriers agree on, or always fill with detail."""
    agreeing = cv2.blur(np.square(details.mean(axis=0)), (5, 5)) > CLEAR + 1 / len(details)
    busy = cv2.blur(np.abs(details).mean(axis=0), (5, 5)) > BUSY
    marked = (agreeing | busy).view(np.uint8)
    closed = cv2.morphologyEx(marked, cv2.MORPH_CLOSE, np.ones((SMOOTHING, SMOOTHING), np.uint8))
    contours, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    _, parts = cv2.connectedComponents(cv2.drawContours(closed, contours, -1, [1], cv2.FILLED))
    return np.isin(parts, parts[seed & (closed > 0)])
