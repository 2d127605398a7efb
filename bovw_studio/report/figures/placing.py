"""Finding room for the labels of a chart's points."""

import numpy as np

from bovw_studio.arrays import Doubles

_DIRECTIONS = np.array([(np.cos(a), np.sin(a)) for a in np.linspace(0, 2 * np.pi, 16, False)])
_GAPS = (0.6, 1.4, 2.4, 3.6, 5.0)
"""The distances from its anchor at which a label is tried, in heights of a label."""
_LINE_POINTS = 16


def place_labels(anchors: Doubles, sizes: Doubles, points: Doubles, area: Doubles) -> Doubles:
    """Choose the centre of each label: near its anchor, in the area, and off labels and points.

    All are (x, y) in pixels, and the area runs from (0, 0).
    """
    centres = np.empty_like(anchors)
    for at, (anchor, size) in enumerate(zip(anchors, sizes, strict=True)):
        offsets = np.concatenate([_DIRECTIONS * (size / 2 + gap * size[1]) for gap in _GAPS])
        places = (anchor + offsets)[:, None]
        outside = ((places < size / 2) | (places > area - size / 2)).any(axis=(1, 2))
        on_labels = (np.abs(places - centres[:at]) < (size + sizes[:at]) / 2 + 1).all(axis=2)
        on_points = (np.abs(places - points) < size / 2 + 4).all(axis=2)
        distance = np.repeat(_GAPS, len(_DIRECTIONS))
        cost = 1000 * outside + 100 * on_labels.sum(axis=1) + 3 * on_points.sum(axis=1) + distance
        # A line that passes under another label seems to belong to that one.
        own_line = np.linspace(anchor, places, _LINE_POINTS)
        earlier_lines = np.linspace(anchors[:at], centres[:at], _LINE_POINTS).reshape(-1, 2)
        under_labels = np.all(np.abs(own_line - centres[:at]) < sizes[:at] / 2, axis=3)
        cost += 20 * np.any(under_labels, axis=(0, 2))
        cost += 20 * (np.abs(places - earlier_lines) < size / 2).all(axis=2).any(axis=1)
        centres[at] = places[cost.argmin(), 0]
    return centres
