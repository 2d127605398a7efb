"""How much of a model's heat lies on the subject that the dataset's boxes or masks give."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from bovw_studio.arrays import Doubles, Ints
from bovw_studio.datasets.given_subjects import given_subject
from bovw_studio.errors import SettingsError
from bovw_studio.explain.heatmaps import Explainer
from bovw_studio.predictors.external_models import OwnModel
from bovw_studio.study.study import Study
from bovw_studio.table import Cell, Table
from bovw_studio.work.workers import Work

SAMPLE = 40
"""The test images on which models are compared."""


def rows_with_subjects(study: Study) -> Ints:
    """Return the images that have a given subject. With a target, only its own images have one."""
    choices = study.source.choices
    wanted = [choices.target] if choices.has_target else study.categories
    return np.flatnonzero([e.has_subject and e.category in wanted for e in study.dataset.entries])


def heat_on_subjects(study: Study, model: str, rows: Sequence[int], work: Work) -> Doubles:
    """Return (rows, 2): the subject's share of the evidence for each image's label, and of its area.

    Both are NaN where the image has no subject, or the model no evidence for that label.
    """
    choices, predictor = study.source.choices, study.predictor(model)
    explainer = cache(lambda category: Explainer(study, model, category, "evidence"))
    shares = np.full((len(rows), 2), np.nan)
    work.progress.begin(f"Measuring the heat: {study.classifier(model).name}", len(rows))
    for own, row in zip(shares, rows, strict=True):
        work.progress.advance()
        if predictor.obstacle(category := int(study.dataset.labels[row])):
            continue
        heat = next(explainer(category).explain_in_steps(row)).heat.clip(min=0)
        label = choices.target if choices.has_target else ""
        subject = given_subject(study.dataset.root, study.dataset.entries[row], heat.shape, label)
        if subject is not None and subject.any() and heat.any():
            own[:] = heat[subject].sum() / heat.sum(), subject.mean()
    return shares


def least_on_subject_first(study: Study, model: str, work: Work) -> Ints:
    """Return the images with a subject, by how little of their heat lies on it."""
    rows = rows_with_subjects(study)
    shares = heat_on_subjects(study, model, rows.tolist(), work)[:, 0]
    return rows[np.argsort(shares, kind="stable")[: np.isfinite(shares).sum()]]


def on_subject_table(study: Study, work: Work) -> Table:
    """Compare the models on one sample of the test images."""
    rows = rows_with_subjects(study)
    if not len(rows := rows[study.design.split.test[rows]]):
        raise SettingsError(
            "That needs whole test images whose subjects are given, as boxes or masks. Where each "
            "box is an image, study one label instead (--target)."
        )
    sample = np.random.default_rng(study.settings.seed).permutation(rows)[:SAMPLE].tolist()
    lines: list[list[Cell]] = []
    for model in study.results:
        if isinstance(source := study.results[model].source, OwnModel) and source.absence:
            continue
        shares = heat_on_subjects(study, model, sample, work)
        if len(shares := shares[np.isfinite(shares[:, 0])]):
            lines.append(
                [model, study.classifier(model).name, *shares.mean(axis=0).tolist(), len(shares)]
            )
    caption = (
        "The share of the evidence for each test image's label that lies on its boxes or mask. Heat "
        "that is spread evenly gets the subject's share of the area."
    )
    return Table("Heat on the subject", ["Id", "Model", "Heat", "Area", "Images"], lines, caption)
