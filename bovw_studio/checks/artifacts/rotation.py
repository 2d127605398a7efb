"""Corner wedges: the fill that is left where a picture was turned on its canvas.

Their edges are the sides of one tilted rectangle, and each runs right across a corner.
"""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Doubles, Mask
from bovw_studio.checks.artifacts.detector import BorderDetector
from bovw_studio.checks.artifacts.fill import BLACK, Edges, Fill, Outline, is_step

ANGLES = np.radians(np.arange(1.5, 89, 1.0))
VOTERS = 100
"""Outline points that vote for the angle. All of them then refine it."""
MIN_VOTES = 0.3
"""The share of them that must lie on the rectangle."""
LINE_WIDTH = 2.0
MIN_LINE_POINTS = 5
MIN_CUT = 0.1
"""The shortest edge that counts, as a share of the image's shorter side."""
MIN_TILT = np.radians(1.2)
PROBE = 2.0
"""How far to either side of an edge the step is measured."""
MAX_IMPURITY = 0.04
MIN_EDGE = {2: 0.8, 3: 0.65, 4: 0.55}
"""The share of each cut that must show an edge, by the number of cuts that do."""
MAX_INSET = 0.04
"""A rectangle that stays further than this share from a side is an object on a backdrop."""


@dataclass(frozen=True, eq=False)
class _Cut:
    """A line across a corner. The wedge is where `point @ normal > offset`."""

    normal: Doubles
    offset: float

    def wedge(self, outline: Outline, gap: float = 0.0) -> Mask:
        down, across = outline.grid()
        row, column = self.normal.tolist()
        return down * row > self.offset + gap - across * column

    def edge(self, outline: Outline) -> float:
        """The share of the line's length within the image at which the fill ends sharply."""
        reach = np.hypot(*outline.half)
        along = np.outer(np.arange(-reach, reach, 2), [-self.normal[1], self.normal[0]])
        line = along + self.offset * self.normal
        line = line[outline.contains(line + PROBE / 2 * self.normal)]
        if 2 * len(line) < MIN_CUT * min(outline.distance.shape):
            return 0.0
        outer, inner = (outline.distance_at(line + way * self.normal) for way in (PROBE, -PROBE))
        return float(is_step(outer, inner).mean())


def find_wedges(edges: Edges) -> Fill | None:
    """Find the flat corners that rotating a picture leaves, if the image has them."""
    outline = edges.outline
    if outline is None:
        return None
    cuts = _rectangle(outline.points)
    shares = [cut.edge(outline) if cut else 0.0 for cut in cuts]
    if not _show_a_rectangle(shares):
        return None

    def is_filled(cut: _Cut) -> bool:
        return outline.impurity(cut.wedge(outline, PROBE)) <= MAX_IMPURITY

    seen = {
        corner: cut
        for corner, cut in enumerate(cuts)
        if cut and shares[corner] >= min(MIN_EDGE.values()) and is_filled(cut)
    }
    if not _show_a_rectangle([shares[corner] for corner in seen]):
        return None
    # Where the picture is as dark as the fill, an edge lies opposite one that shows.
    opposites = [_Cut(-c.normal, c.offset) for at, c in seen.items() if (at + 2) % 4 not in seen]
    sides = [*seen.values(), *filter(is_filled, opposites)]
    mask = np.logical_or.reduce([cut.wedge(outline, -0.5) for cut in sides])
    fill = Fill(mask, outline.tone)
    # A square turned by 45° is an octagon, but so is a road sign. Black is the usual fill.
    if fill.colour != BLACK and _is_octagon(sides, outline):
        return None
    return fill if _reaches_the_sides(~mask) else None


def _show_a_rectangle(shares: list[float]) -> bool:
    return any(sum(s >= least for s in shares) >= count for count, least in MIN_EDGE.items())


def _normals(angle: Doubles | float) -> Doubles:
    """The outward directions of a tilted rectangle's sides, shaped (..., 4, 2)."""
    turns = np.add.outer(angle, np.arange(4) * np.pi / 2)
    return np.stack([np.sin(turns), np.cos(turns)], axis=-1)


_DIRECTIONS = _normals(ANGLES)[:, :2].reshape(-1, 2)


def _rectangle(points: Doubles) -> list[_Cut | None]:
    """The four sides, at right angles, on which the most points lie: a Hough transform."""
    voters = points[:: -(-len(points) // VOTERS)]
    reach = int(np.hypot(*np.abs(points).max(axis=0)) / LINE_WIDTH) + 2
    # Opposite sides share a direction, and differ in the sign of their offset.
    bins = (_DIRECTIONS @ voters.T / LINE_WIDTH + reach).astype(np.intp)
    bins += 2 * reach * np.arange(len(bins))[:, None]
    votes = np.bincount(bins.ravel(), minlength=2 * reach * len(bins)).reshape(-1, 2, 2 * reach)
    votes = np.concatenate([votes[..., reach:], votes[..., reach - 1 :: -1]], axis=1)
    votes = votes[..., 1:] + votes[..., :-1]
    support = votes.max(axis=2).sum(axis=1)
    best = int(support.argmax())
    if support[best] < MIN_VOTES * len(voters):
        return []
    angle, offsets = float(ANGLES[best]), (votes[best].argmax(axis=1) + 1) * LINE_WIDTH

    for width in (1.5 * LINE_WIDTH, LINE_WIDTH):
        normals = _normals(angle)
        near = np.abs(normals @ points.T - offsets[:, None]) <= width
        lines = {side: points[on] for side, on in enumerate(near) if on.sum() >= MIN_LINE_POINTS}
        angle += _remaining_tilt(lines, normals)
        for side, normal in enumerate(_normals(angle)):
            if side in lines:
                offsets[side] = (lines[side] @ normal).mean()
    tilted = MIN_TILT < angle < np.pi / 2 - MIN_TILT
    return [
        _Cut(normal, float(offsets[side])) if tilted and side in lines else None
        for side, normal in enumerate(_normals(angle))
    ]


def _remaining_tilt(lines: dict[int, Doubles], normals: Doubles) -> float:
    """The small turn that fits all the sides best, by least squares."""
    moment, spread = 0.0, 1.0
    for side, line in lines.items():
        centred = line - line.mean(axis=0)
        across, along = centred @ normals[side], centred @ normals[(side + 1) % 4]
        moment, spread = moment + along @ across, spread + along @ along
    return -moment / spread


def _is_octagon(sides: list[_Cut], outline: Outline) -> bool:
    row, column = np.abs(sides[0].normal)
    reaches = np.array([*outline.half, *(cut.offset for cut in sides)])
    return bool(abs(row - column) < 0.08 and reaches.min() > 0.85 * reaches.max())


def _reaches_the_sides(picture: Mask) -> bool:
    return all(picture.any(axis=axis).mean() >= 1 - 2 * MAX_INSET for axis in (0, 1))


ROTATION = BorderDetector(
    kind="rotation",
    title="Corner wedges",
    treatment="the wedges hidden",
    repair="Fills the wedges with the picture's reflection.",
    name="{}corner wedges",
    find=find_wedges,
)
