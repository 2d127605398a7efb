"""Overlays that repeat in one place: a watermark, a timestamp, a logo, a scanner's text.

Lay a category's images on top of each other, and their fine detail cancels out, except where it is
the same in many. Subjects that merely look alike never agree pixel for pixel. What remains is a
template, which is then looked for in every image.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bovw_studio.arrays import Array, Bools, Floats, Mask, require
from bovw_studio.audit.detectors.canvas import Canvas, Sheet, Window, mean_details
from bovw_studio.audit.detectors.detector import MIN_IMAGES

SAMPLE = 40
"""Images to learn from, per category. With half of them marked, ten or more nearly always are."""
MIN_SIDE = 48

SMOOTHING = 9
GAP = 15
"""Letters and words this close are one overlay."""
CHANCE = 0.8
"""Over the number of images, a bound on the squared mean of details that are unrelated."""
MIN_AGREEMENT = 0.02
"""The squared mean of detail, beyond chance, that is worth a closer look."""
MIN_PIXELS = 120
MAX_AREA = 0.4
"""Agreement over more of the image is a fixed camera's scene."""
CANDIDATES = 5
MARGIN = 12
"""Around a candidate, for its fainter parts."""

MIN_CARRIERS = 0.2
MIN_MATCH = 0.3
"""The cosine with the template from which an image may carry the overlay."""
MIN_TYPICAL_MATCH = 0.5
"""The carriers' median, each against the others' template. Aligned faces or cars stay below."""
MIN_CROSSING = 0.2
"""The template's edges across its main direction. With fewer, it is a horizon or a frame's line."""
BUSY = 0.8
"""Detail this strong in all carriers belongs to the overlay even if it varies, as digits do."""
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
    template: Floats
    """The carriers' mean detail in the window, and 0 where they do not agree."""
    covered: Mask
    """The part of the window that it covers."""
    threshold: float

    def __post_init__(self) -> None:
        shape = (self.window.rows, self.window.columns)
        require(self.covered.shape == shape and self.template.shape == (*shape, 3), "overlay")

    def is_on(self, sheet: Sheet) -> bool:
        if min(sheet.image.shape[:2]) < MIN_SIDE:
            return False
        detail = self.canvas.detail(sheet, self.window.grown(SLACK))
        rows, columns = self.covered.shape
        best = max(
            (
                detail[top : top + rows, left : left + columns]
                for top, left in np.ndindex(2 * SLACK + 1, 2 * SLACK + 1)
            ),
            key=lambda moved: np.einsum("ijk,ijk", moved, self.template),
        )
        inked = self.template != 0
        return bool(_cosines(best[inked], self.template[inked]) >= self.threshold)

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
        for canvas, mean in mean_details(sheets)
        for candidate in _candidates(canvas, mean, len(sheets))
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


def _agreement(mean: Floats, count: int) -> Array:
    """How far the mean of `count` details stands out from chance, around each pixel."""
    squared = cv2.transform(mean * mean, np.full((1, 3), 1 / 3))
    return cv2.blur(squared, (SMOOTHING, SMOOTHING)) - CHANCE / count


def _candidates(canvas: Canvas, mean: Floats, count: int) -> Iterator[_Candidate]:
    agreement = _agreement(mean, count)
    agreeing = agreement > MIN_AGREEMENT
    if not MIN_PIXELS <= np.count_nonzero(agreeing) <= MAX_AREA * agreeing.size:
        return
    joined = cv2.dilate(agreeing.view(np.uint8), np.ones((GAP, GAP), np.uint8))
    total, parts, boxes, _ = cv2.connectedComponentsWithStats(joined)
    for part in range(1, total):
        left, top, columns, rows = boxes[part, :4].tolist()
        window = Window(top, left, rows, columns)
        seed = (parts[window.index] == part) & agreeing[window.index]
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
    seeded = details[:, candidate.seed].reshape(len(sheets), -1)
    carriers: Bools = np.ones(len(sheets), bool)
    for _ in range(3):
        # Each sheet is left out of the template that judges it.
        matches = _cosines(seeded, seeded[carriers].sum(axis=0) - seeded * carriers[:, None])
        carriers = matches >= MIN_MATCH
        if carriers.sum() < max(MIN_IMAGES, MIN_CARRIERS * len(sheets)):
            return None
    typical = float(np.median(matches[carriers]))
    template = details[carriers].mean(axis=0) * candidate.seed[..., None]
    if typical < MIN_TYPICAL_MATCH or _crossing(template) < MIN_CROSSING:
        return None
    covered = _covered(details[carriers], candidate.seed)
    threshold = max(MIN_MATCH, typical / 2)
    overlay = Overlay(candidate.canvas, candidate.window, template, covered, threshold)
    clearest = tuple(sheets[index] for index in np.argsort(-matches)[:MIN_IMAGES])
    return Learned(overlay, overlay.place(clearest[0]), clearest)


def _cosines(details: Floats, templates: Floats) -> Floats:
    lengths = np.linalg.norm(details, axis=-1) * np.linalg.norm(templates, axis=-1)
    return (details * templates).sum(axis=-1) / np.maximum(lengths, 1)


def _crossing(template: Floats) -> float:
    """From 0, where all edges run one way, to 1: the ratio of the structure tensor's axes."""
    slopes = np.array([slope.ravel() for slope in np.gradient(template, axis=(0, 1))])
    weaker, stronger = np.linalg.eigvalsh(slopes @ slopes.T)
    return float(weaker / stronger)


def _covered(details: Floats, seed: Mask) -> Mask:
    """The seed, with whatever beside it the carriers agree on or always fill with detail."""
    agreeing = _agreement(details.mean(axis=0), len(details)) > 2 * MIN_AGREEMENT
    busy = cv2.blur(np.abs(details).mean(axis=(0, 3)), (5, 5)) > BUSY
    marked = (seed | agreeing | busy).view(np.uint8)
    closed = cv2.morphologyEx(marked, cv2.MORPH_CLOSE, np.ones((SMOOTHING, SMOOTHING), np.uint8))
    contours, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    _, parts = cv2.connectedComponents(cv2.drawContours(closed, contours, -1, [1], cv2.FILLED))
    return np.isin(parts, np.unique(parts[seed]))
