"""Finding room for the labels of a chart's points."""

import numpy as np

from bovw_studio.arrays import Doubles

_DIRECTIONS = np.array([(np.cos(a), np.sin(a)) for a in np.linspace(0, 2 * np.pi, 16, False)])
_GAPS = (0.6, 1.4, 2.4, 3.6, 5.0)
"""In heights of a label."""


def place_labels(anchors: Doubles, sizes: Doubles, points: Doubles, area: Doubles) -> Doubles:
    """The centre of each label: near its anchor, inside the area, and off labels and points.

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
        centres[at] = places[cost.argmin(), 0]
    return centres
