"""Grids of pictures: words and pixel templates."""

import numpy as np

from bovw_studio.arrays import Bytes, Doubles
from bovw_studio.explain.templates import pixel_templates
from bovw_studio.report.figures.content import Montage
from bovw_studio.study.study import Study

_WORDS = 40
_TEMPLATE_TITLES = {
    "Mean": "Naive Bayes: each category's mean image",
    "Variance": "Naive Bayes: each pixel's variance (lighter is larger)",
    "Weights": "Logistic regression: weights (red is for, blue is against)",
}


def words_montage(title: str, mosaics: Bytes, importances: Doubles) -> Montage:
    words = np.argsort(-importances, kind="stable")[:_WORDS]
    captions = [f"Word {word}: {importances[word]:.1%}" for word in words]
    return Montage(title, list(mosaics[words]), captions, 8)


def template_montages(study: Study) -> dict[str, Montage]:
    return {
        kind: Montage(_TEMPLATE_TITLES[kind], pictures, study.categories, 10)
        for kind, pictures in pixel_templates(study).items()
    }
