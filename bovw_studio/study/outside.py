"""Setting a model from outside among a study's own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw_studio.arrays import Array, Bools, Doubles
from bovw_studio.errors import SettingsError
from bovw_studio.models.calibration import Calibration
from bovw_studio.predictors.predictor import Predictor
from bovw_studio.study.measuring import measure, study_draws
from bovw_studio.study.set_up import SetUp
from bovw_studio.study.study import Result, Study
from bovw_studio.work.workers import Work, in_chunks

_IMAGES_PER_CHUNK = 16


def score_images(study: Study, predictor: Predictor, work: Work) -> Doubles:
    """The predictor's scores of the study's images, shaped (images, categories)."""

    side = None if predictor.takes_originals else study.features.max_side

    def score(rows: Sequence[int]) -> Doubles:
        return predictor.scores([predictor.encode(study.read_at(row, side)) for row in rows])

    chunks = in_chunks(range(len(study.dataset.entries)), _IMAGES_PER_CHUNK)
    return np.concatenate([*work.map(f"Scoring: {predictor.info.name}", score, chunks, local=True)])


def with_predictor(
    study: Study,
    predictor: Predictor,
    scores: Array,
    work: Work,
    set_up: SetUp | None = None,
    unseen: Bools | None = None,
) -> Study:
    """The study with one more model, measured as the rest. Only training images may lack scores.

    A model with a `set_up` gives log-odds. Any other is calibrated on the training images.
    """
    design, info, scores = study.design, predictor.info, scores.astype(np.float32)
    check_id(study, info.id)
    train, labels = design.split.train, design.dataset.labels
    calibration = replace(Calibration.plain(scores.shape[1]), takes_log_odds=bool(set_up))
    if not set_up:
        calibration = calibration.sharpened_to(scores[train], labels[train])
    measures = measure(np.nan_to_num(scores), calibration, design, study_draws(design), work)
    result = Result(
        predictor, scores, calibration, replace(measures, held_out_map=None), set_up, unseen
    )
    return replace(study, results=study.results | {info.id: result})


def check_id(study: Study, name: str) -> None:
    """Refuse a name for an added model that one of the preset's classifiers has."""
    ours = study.settings.available.values()
    if any(name.casefold() in (each.id, each.name.casefold()) for each in ours):
        raise SettingsError(f"“{name}” names one of the study's own models. Choose another id.")
