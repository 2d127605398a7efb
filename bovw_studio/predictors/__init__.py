"""Whatever turns images into a score per category, behind one interface."""

from bovw_studio.predictors.external_models import OnnxModel, PastFunction
from bovw_studio.predictors.predictor import Predictor
from bovw_studio.predictors.scores_only import ScoresOnly

STORED_PREDICTORS: tuple[type[Predictor], ...] = (
    OnnxModel,
    PastFunction,
    ScoresOnly,  # A table of predictions.
)
"""The kinds that a project can hold beside the models that its studies train."""
