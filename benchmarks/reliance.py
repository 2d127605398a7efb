"""Studies with planted artifacts, and what their models really owe to each.

The truth needs no proof: the same test images are scored again as they were before the planting.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from benchmarks.planting import STYLES, Photographs, decode_bytes, jpeg
from bovw_studio.checks.artifacts.survey import Survey
from bovw_studio.checks.findings import Finding, find_findings
from bovw_studio.features.view import View
from bovw_studio.reliance.ablation_result import MARGIN
from bovw_studio.study.study import Study

Layout = Literal["eight", "two", "twins"]
"""Eight categories with every kind planted, two with one, or two that differ by nothing else."""
Truth = Literal["dependent", "borderline", "independent", "unlearned"]

QUALITY = 85


@dataclass(frozen=True)
class Planting:
    files: dict[str, list[bytes]]
    kinds: dict[str, str]
    """What was planted on each category that has an artifact."""
    originals: dict[str, list[bytes]]
    """Each category's test images, with nothing planted."""

    def findings(self, study: Study, survey: Survey) -> Iterator[Finding]:
        for finding in find_findings(
            [*survey.candidates()], study.dataset.labels, study.categories
        ):
            if self.kinds.get(finding.category) == finding.kind:
                yield finding


def plant(
    photographs: Photographs, layout: Layout, kinds: list[str], rng: Generator, *, trained_on: bool
) -> Planting:
    """Plant each kind on one category's test images, and on its training ones or not."""
    names = rng.choice(list(photographs), 8 if layout == "eight" else 2, replace=False).tolist()
    categories = {name: photographs[name] for name in names}
    if layout == "twins":
        pool = [image for name in names for image in photographs[name]]
        halves = rng.permutation(len(pool)).reshape(2, -1)
        categories = {n: [pool[at] for at in half] for n, half in zip(names, halves, strict=True)}
    planting = Planting({}, dict(zip(names, kinds, strict=False)), {})
    for name, images in categories.items():
        files, half = [jpeg(image, QUALITY) for image in images], len(images) // 2
        planting.originals[name] = files[half:]
        if name in planting.kinds:
            style, first = STYLES[planting.kinds[name]](rng), 0 if trained_on else half
            files[first:] = [jpeg(style.plant(image, rng)[0], QUALITY) for image in images[first:]]
        planting.files.update({f"train/{name}": files[:half], f"test/{name}": files[half:]})
    return planting


def original_views(study: Study, planting: Planting, category: str) -> list[View]:
    side, files = study.features.max_side, planting.originals[category]
    return [study.features.encode(decode_bytes(file, category, side)) for file in files]


def true_loss(study: Study, classifier: str, category: str, originals: list[View]) -> float:
    """The share of its lead that the model loses on the originals. NaN where it has no lead."""
    number = study.category_number(category)
    rows = study.design.test_rows(number)
    scores, own = (
        study.results[classifier].scores[rows, number],
        study.dataset.labels[rows] == number,
    )
    sides = scores[own], scores[~own]
    lead = sides[0].mean() - sides[1].mean()
    if lead <= 2 * np.sqrt(sum(side.var(ddof=1) / len(side) for side in sides)):
        return np.nan
    return float(
        (sides[0].mean() - study.predictor(classifier).score(originals, number).mean()) / lead
    )


def truth_of(loss: float) -> Truth:
    """No test on thirty images can tell a loss just above the margin from one just below it."""
    if np.isnan(loss):
        return "unlearned"
    return "dependent" if loss >= 2 * MARGIN else "borderline" if loss >= MARGIN else "independent"
