"""Grids of pictures: words, pixel templates, and the examples of a finding."""

from contextlib import suppress

import numpy as np

from bovw_studio.arrays import Bytes, Doubles, Image
from bovw_studio.audit.audit import Audit
from bovw_studio.audit.findings import Finding
from bovw_studio.errors import ImageError
from bovw_studio.explain.painting import outlined
from bovw_studio.explain.templates import pixel_templates
from bovw_studio.figures.content import Montage
from bovw_studio.study.study import Study

_WORDS = 40
_EXAMPLES = 4
_NAME_LENGTH = 22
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


def finding_title(finding: Finding) -> str:
    return f"{finding.detector.title}: {finding.category}"


def finding_montage(study: Study, audit: Audit, finding: Finding) -> Montage:
    pictures = [audit.survey.mean_images[study.category_number(finding.category)]]
    captions = ["Mean image"]
    for row in finding.images[:: max(1, len(finding.images) // _EXAMPLES)][:_EXAMPLES].tolist():
        with suppress(ImageError):
            pictures.append(example(study, audit, finding, row))
            name = study.dataset.entries[row].path.rpartition("/")[2]
            # The end of a name is what tells it from its neighbours.
            captions.append(name if len(name) <= _NAME_LENGTH else f"…{name[1 - _NAME_LENGTH :]}")
    return Montage(finding_title(finding), pictures, captions, _EXAMPLES + 1)


def mean_images_montage(study: Study, audit: Audit) -> Montage:
    return Montage(
        "Each category's mean image", list(audit.survey.mean_images), study.categories, 10
    )


def example(study: Study, audit: Audit, finding: Finding, row: int) -> Image:
    """One of a finding's images, with a line round its artifact if that has a region."""
    image, region = study.read(row), audit.survey.region(finding.marks, row)
    return outlined(image, region.mask(*image.shape[:2]), bold=True) if region else image
