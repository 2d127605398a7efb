"""Searches, the map and new images, as plain data."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from bovw_studio.api.arguments import path_within
from bovw_studio.explore.drift import measure_drift
from bovw_studio.explore.image_map import ImageMap, ReducedSpace, lay_out
from bovw_studio.explore.label_next import label_next
from bovw_studio.explore.search import fits_to_text
from bovw_studio.report.as_json import Json
from bovw_studio.report.explore_sentences import drift_sentence
from bovw_studio.study.classify import Prediction, working_image
from bovw_studio.study.novelty import NoveltyScore, nearest_images, vectors_of_new
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work


def by_text(study: Study, text: str, top: int, work: Work) -> list[Json]:
    """Return the images that fit a text best. The score is SigLIP's cosine."""
    entries = study.dataset.entries
    fits = fits_to_text(study.dataset, (), text, work)
    rows = np.argsort(-fits, kind="stable")[:top]
    return [{"path": entries[row].path, "score": float(fits[row])} for row in rows]


def by_example(study: Study, image: Path, top: int) -> list[Json]:
    """Return the images nearest to one of the dataset's or a file. The score falls from 1 to 0."""
    entries = study.dataset.entries
    if path := path_within(study.dataset, image):
        (vector,) = study.encoded.vectors(np.array([study.dataset.positions[path]]))
    else:
        (vector,) = vectors_of_new(study, [study.features.encode(working_image(study, image))])
    rows, gaps = nearest_images(study, vector, np.arange(len(entries)))
    pairs = zip(rows[:top].tolist(), gaps[:top].tolist(), strict=True)
    return [{"path": entries[row].path, "score": 1 / (1 + gap)} for row, gap in pairs]


def map_rows(study: Study, work: Work) -> list[Json]:
    """Return each image's place on the map, and its novelty."""
    space = ReducedSpace.of(study, work.progress)
    *_, places = ImageMap(space, lay_out(space.landmark_points, work)).filling_in(work.progress)
    found = np.column_stack([places, NoveltyScore(study).of_study(work.progress)]).tolist()
    return [
        {"path": entry.path, "label": entry.category, "x": x, "y": y, "novelty": novelty}
        for entry, (x, y, novelty) in zip(study.dataset.entries, found, strict=True)
    ]


def predictions_summary(found: Sequence[Prediction]) -> list[Json]:
    """Return predictions as `Project.classify` does."""
    return [
        {
            "path": each.path,
            "label": each.label,
            "probabilities": each.probabilities,
            "note": each.note,
            "novelty": each.novelty,
            "label_next": rank,
        }
        for each, rank in zip(found, label_next(found), strict=True)
    ]


def drift_summary(study: Study, model: str, found: Sequence[Prediction], work: Work) -> Json:
    """Return whether and how a batch has drifted."""
    drift = measure_drift(study, model, found, work.progress)
    verdict = {"has_drifted": bool(drift), "sentence": drift_sentence(drift)}
    return verdict | asdict(drift) | {"looks": list(drift.looks)}
