"""Setting up a Python function from a batch of images to scores."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

from bovw_studio.external.fitting import Fitted
from bovw_studio.external.naming import GIVEN, name_outputs
from bovw_studio.external.search import Preprocessing, search, training_sample
from bovw_studio.external.sizes import common_size
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.external_models import Function, LiveFunction
from bovw_studio.study.outside import score_images
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work


def fit_function(
    study: Study, call: Callable[[Any], Any], info: ClassifierInfo, given: Overrules, work: Work
) -> Fitted:
    function = Function(call, (given.side, given.side) if given.side else common_size(study))
    way = Preprocessing({}, lambda rows: function.outputs([study.read(row) for row in rows]))
    width = way.run(study.design.evenly_shuffled[:2].tolist()).shape[1]
    naming = name_outputs(function.name, width, {GIVEN: given.labels}, study.categories)
    sample = training_sample(study, naming)
    outcome = search(study, [way], naming, sample, work.progress, keep_order=given.keep_order)
    readout = outcome.chosen.readout
    model = LiveFunction(info, readout, uuid4().hex, function)
    scores, choices = score_images(study, model, work), {"heat_maps": "hiding regions"}
    return Fitted("function", function.name, model, scores, naming, readout, outcome, choices)
