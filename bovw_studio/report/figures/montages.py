"""Grids of pictures: words and pixel templates."""

from collections.abc import Sequence

import numpy as np

from bovw_studio.arrays import Array, Bytes, Doubles, Image
from bovw_studio.explain.painting import colours_of
from bovw_studio.explain.telling import TITLE, TellingWords, in_context
from bovw_studio.features.pixels import Pixels
from bovw_studio.models.scorers import Gaussian, Linear
from bovw_studio.report.figures.content import Montage, shortened
from bovw_studio.study.study import Study

_WORDS, _TELLING = 40, 15
_TEMPLATE_TITLES = {
    "Mean": "Naive Bayes: each category's mean image",
    "Variance": "Naive Bayes: each pixel's variance (lighter is larger)",
    "Weights": "Logistic regression: weights (red is for, blue is against)",
}


def words_montage(title: str, mosaics: Bytes, importances: Doubles) -> Montage:
    """Show the patches of the most important words, each captioned with its share."""
    words = np.argsort(-importances, kind="stable")[:_WORDS]
    captions = [f"Word {word}: {importances[word]:.1%}" for word in words]
    return Montage(title, list(mosaics[words]), captions, 8)


def telling_montage(study: Study, found: Sequence[TellingWords]) -> Montage:
    """Show the first few of these words in context, by category."""
    shown = sorted(found[:_TELLING], key=lambda each: study.category_number(each.category))
    pictures = [in_context(study, each.words, each.rows[0]) for each in shown]
    captions = [f"{shortened(each.category, 12)}: {each.brief_figure}" for each in shown]
    return Montage(TITLE, pictures, captions, 5)


def template_montages(study: Study) -> dict[str, Montage]:
    """Picture each category's "Mean", "Variance" and "Weights", as far as pixel models have them."""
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
    return {
        kind: Montage(_TEMPLATE_TITLES[kind], pictures, study.categories, 10)
        for kind, pictures in templates.items()
    }
