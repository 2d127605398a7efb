"""Whatever turns images into a score per category, behind one interface."""

from bovw_studio.predictors.external_models import OnnxModel, PastFunction, ScoresOnly
from bovw_studio.predictors.predictor import Predictor

STORED_PREDICTORS: tuple[type[Predictor], ...] = (
    OnnxModel,
    PastFunction,
    ScoresOnly,  # A table of predictions.
)
"""The kinds that a project can hold beside the models that its studies train."""
