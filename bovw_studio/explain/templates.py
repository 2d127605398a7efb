"""What the pixel models hold for each category, as pictures."""

import numpy as np

from bovw_studio.arrays import Array, Image
from bovw_studio.explain.painting import colours_of
from bovw_studio.features.pixels import Pixels
from bovw_studio.models.scorers import Gaussian, Linear
from bovw_studio.study.study import Study


def pixel_templates(study: Study) -> dict[str, list[Image]]:
    """For each kind of picture that the study's models have, one picture per category."""
    pixels = study.features
    if not isinstance(pixels, Pixels):
        return {}

    def grey(vector: Array) -> Image:
        levels = np.rint(255 * np.clip(pixels.as_grid(vector), 0, 1)).astype(np.uint8)
        return np.broadcast_to(levels, (pixels.side, pixels.side, 3)).copy()

    templates = {}
    for trained in study.trained.values():
        scorer = trained.model.scorer(0)
        if isinstance(scorer, Gaussian):
            templates["Mean"] = list(map(grey, scorer.means))
            templates["Variance"] = list(map(grey, scorer.variances / scorer.variances.max()))
        elif isinstance(scorer, Linear):
            grids = np.array([pixels.as_grid(column).mean(axis=-1) for column in scorer.weights.T])
            scale = np.quantile(np.abs(grids), 0.99) or 1
            templates["Weights"] = [colours_of(grid / scale, "evidence") for grid in grids]
    return templates
