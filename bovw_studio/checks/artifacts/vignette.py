"""Round vignettes: a picture seen through a circle or an oval, as in dermoscopy.

A ball on a backdrop has the same outline, so the opening must also be central and fill the image.
"""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Doubles, Mask
from bovw_studio.checks.artifacts import fill
from bovw_studio.checks.artifacts.detector import BorderDetector

TRIALS = 48
"""Ovals tried through random points, since dark parts of the picture dent the outline."""
TOLERANCE = 2.5
MIN_FOLLOWERS = 0.4
SECTORS = 72
MIN_RIM = 0.7
"""The share of the oval's length within the image that the outline must follow."""
MAX_IMPURITY = 0.02
MIN_OPENING = 0.78
"""As a share of the image's side."""
CUT_OPENING = 1.04
"""A wider opening is cut by the image's sides, as no one would crop a round object."""
MAX_OFF_CENTRE = 0.2
MAX_OFF_CENTRE_IN_BLACK = 0.1
MAX_OFF_CENTRE_IN_COLOUR = 0.012
"""For an opening that is not cut. Optics leave black, and only an editor adds another colour."""
MAX_DISTORTION = 0.06
"""An opening is round, or has the shape of the image."""
MIN_STRENGTH = 25
"""In grey levels between fill and picture. Every lens darkens the corners a little."""
MAX_SOFTNESS = 0.24
"""How far in, as a share of the radius, the fill may fade into the picture."""
LEVELLED = 0.85
"""The fading ends where the picture has this share of its strength a little further in."""
MAX_RIM_STRENGTH = 1.25

_SCALES = np.linspace(1, 1 - MAX_SOFTNESS, 25)
_PICKS = (np.random.default_rng(0).random((TRIALS, 4)) + np.arange(4)) / 4
_TURNS = (np.arange(SECTORS) + 0.5) * 2 * np.pi / SECTORS
_DIRECTIONS = np.column_stack([np.sin(_TURNS), np.cos(_TURNS)])


@dataclass(frozen=True, eq=False)
class _Oval:
    """An upright ellipse that is fitted to the outline of a picture."""

    centre: Doubles
    radii: Doubles

    def rim(self, scale: float = 1.0) -> Doubles:
        """A point in the middle of each sector."""
        return self.centre + scale * self.radii * _DIRECTIONS

    def misses(self, points: Doubles) -> Doubles:
        """About how many pixels each point lies from the rim."""
        return np.abs(np.hypot(*((points - self.centre) / self.radii).T) - 1) * self.radii.mean()

    def outside(self, outline: fill.Outline, scale: float) -> Mask:
        (down, across), (row, column) = outline.grid(), self.centre.tolist()
        height, width = (scale * self.radii).tolist()
        return np.square((down - row) / height) > 1 - np.square((across - column) / width)


def find_vignette(edges: fill.Edges) -> fill.Fill | None:
    """Find the flat surround of an oval picture, if the image has one."""
    outline = edges.outline
    oval = _fit_oval(outline.points) if outline else None
    if outline is None or oval is None or not _is_an_opening(oval, outline):
        return None
    on_rim = outline.points[oval.misses(outline.points) <= TOLERANCE]
    if _share_of_rim(oval, on_rim, outline) < MIN_RIM or _is_straight(oval, on_rim):
        return None
    if outline.impurity(oval.outside(outline, 1 + TOLERANCE / oval.radii.min())) > MAX_IMPURITY:
        return None
    visible = outline.contains(oval.rim())
    strength = outline.distance_at(np.array([oval.rim(s)[visible] for s in _SCALES])).mean(axis=1)
    if strength.max() < MIN_STRENGTH or _has_its_own_rim(oval, outline, strength):
        return None
    levelled = np.append(strength[:-4] >= LEVELLED * strength[4:], True)
    return fill.Fill(oval.outside(outline, _SCALES[levelled.argmax()]), outline.tone)


def _has_its_own_rim(oval: _Oval, outline: fill.Outline, strength: Doubles) -> bool:
    """An object is outlined or shaded along its edge. A scene just goes on under the fill."""
    uncut = (oval.radii / outline.half).max() < CUT_OPENING
    return bool(uncut and strength[:6].max() > MAX_RIM_STRENGTH * strength[6:14].mean())


def _fit_oval(points: Doubles) -> _Oval | None:
    """The upright oval a·y² + b·x² + c·y + d·x = 1 that the most points follow, by RANSAC."""
    points = points[np.argsort(np.arctan2(*points.T))]
    terms = np.column_stack([np.square(points), points])
    picked = terms[(_PICKS * len(points)).astype(np.intp)]
    picked = picked[np.abs(np.linalg.det(picked)) > 1]
    if not len(picked):
        return None
    trials = np.linalg.solve(picked, np.ones((len(picked), 4, 1)))[..., 0]
    # Near the rim, the equation is off by twice the miss as a share of the radius.
    limit = 2 * TOLERANCE / np.hypot(*points.T).clip(min=1)
    fits = np.abs(trials @ terms.T - 1) <= limit
    near = fits[fits.sum(axis=1).argmax()]
    for _ in range(2):
        if near.sum() < max(fill.MIN_OUTLINE_POINTS, MIN_FOLLOWERS * len(points)):
            return None
        weights = np.linalg.lstsq(terms[near], np.ones(near.sum()))[0]
        near = np.abs(terms @ weights - 1) <= limit
    squares, slopes = weights[:2], weights[2:]
    if (squares <= 0).any():
        return None
    centre = -slopes / (2 * squares)
    return _Oval(centre, np.sqrt((1 + squares @ np.square(centre)) / squares))


def _is_an_opening(oval: _Oval, outline: fill.Outline) -> bool:
    openings = oval.radii / outline.half
    if openings.max() >= CUT_OPENING:
        leeway = MAX_OFF_CENTRE
    elif fill.colour_of(outline.tone) == fill.BLACK:
        leeway = MAX_OFF_CENTRE_IN_BLACK
    else:
        leeway = MAX_OFF_CENTRE_IN_COLOUR
    central = (np.abs(oval.centre) <= 0.5 + leeway * outline.half).all()
    regular = any(np.ptp(pair) <= MAX_DISTORTION * pair.max() for pair in (oval.radii, openings))
    return bool(central and regular and openings.max() >= MIN_OPENING)


def _share_of_rim(oval: _Oval, on_rim: Doubles, outline: fill.Outline) -> float:
    turns = np.arctan2(*((on_rim - oval.centre) / oval.radii).T)
    followed = np.zeros(SECTORS, bool)
    followed[np.floor(turns * SECTORS / (2 * np.pi)).astype(np.intp)] = True
    visible = outline.contains(oval.rim(1 + 1 / oval.radii.min()))
    every_corner = visible.reshape(4, -1).any(axis=1).sum() >= 3
    return float(followed[visible].mean()) if every_corner else 0.0


def _is_straight(oval: _Oval, on_rim: Doubles) -> bool:
    """Whether the outline bulges less than half as much as the oval, as small wedges do."""
    points = (on_rim - oval.centre) / oval.radii
    corners = (points > 0) @ [1, 2]
    shown = expected = 0.0
    for corner in np.unique(corners):
        arc = points[corners == corner]
        ideal = arc / np.hypot(*arc.T)[:, None]
        ideal -= ideal.mean(axis=0)
        across_chord = np.linalg.eigh(ideal.T @ ideal)[1][:, 0]
        bulge = ideal @ across_chord
        shown, expected = shown + bulge @ (arc @ across_chord), expected + bulge @ bulge
    return shown <= expected / 2


VIGNETTE = BorderDetector(
    kind="vignette",
    title="Round vignette",
    treatment="the vignette hidden",
    repair="Fills the dark corners with the picture's reflection.",
    name="a {}round vignette",
    find=find_vignette,
)
