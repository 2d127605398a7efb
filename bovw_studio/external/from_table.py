"""Setting up a table of predictions."""

from pathlib import Path

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.errors import ModelError
from bovw_studio.external.fitting import Fitted
from bovw_studio.external.image_table import ImageTable
from bovw_studio.external.naming import GIVEN, name_outputs
from bovw_studio.external.predictions import Predictions
from bovw_studio.external.search import Preprocessing, search, training_sample
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.readout import Readout, kind_of
from bovw_studio.predictors.scores_only import ScoresOnly
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed
from bovw_studio.work.workers import Work


def fit_table(
    study: Study,
    path: Path,
    table: ImageTable,
    found: Predictions,
    info: ClassifierInfo,
    given: Overrules,
    work: Work,
) -> Fitted:
    outputs = _by_row(study, table, found)
    has_row = ~np.isnan(outputs[:, 0])
    sources = {"the table": found.labels} if found.labels else {GIVEN: given.labels}
    naming = name_outputs(table.name, outputs.shape[1], sources, study.categories)
    readout = Readout(kind_of(found.outputs), naming.orders[0], len(study.categories))
    sample, outcome = training_sample(study, naming, has_row), None
    if np.isin(naming.known, study.dataset.labels[sample]).all():
        ways = [Preprocessing({}, lambda rows: outputs[list(rows)])]
        outcome = search(study, ways, naming, sample, work.progress, keep_order=given.keep_order)
        readout = Readout(readout.kind, outcome.chosen.readout.categories, readout.count)
    scores = np.full((len(outputs), readout.count), np.nan)
    scores[has_row] = readout.scores(outputs[has_row])

    choices, warnings = {"columns": listed([each or "unnamed" for each in found.columns])}, []
    if not found.has_scores:
        choices["output"] = "a label"
        warnings.append("It has labels and no scores, so compare its accuracy, and not its mAP.")
    is_certain = not found.has_scores or np.isin(found.outputs, (0, 1)).all()
    if is_certain and (scores.argmax(axis=1) == study.dataset.labels)[has_row].all():
        warnings.append("It is never wrong. Check that this column is not the true labels.")
    if table.strangers:
        count = counted(len(table.strangers), "row")
        warnings.append(f"Left out {count} with no image here, such as {table.strangers[0]}.")
    model = ScoresOnly(info)
    return Fitted(
        "table", str(path), model, scores, naming, readout, outcome, choices, (*warnings,)
    )


def _by_row(study: Study, table: ImageTable, found: Predictions) -> Doubles:
    """NaN for an image that the table lacks."""
    outputs = np.full((len(study.dataset.entries), found.outputs.shape[1]), np.nan)
    for path, own in zip(found.paths, found.outputs, strict=True):
        if (row := study.dataset.positions.get(path)) is None:
            continue
        if not np.isnan(outputs[row, 0]) and not np.array_equal(outputs[row], own):
            raise ModelError(f"{table.name} has two different predictions for {path}. Keep one.")
        outputs[row] = own
    return outputs
