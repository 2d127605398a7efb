"""Setting up a table of predictions: a score for each label, or only the label that was chosen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.datasets.tables.headings import columns_headed, value_of
from bovw_studio.datasets.tables.label_cells import flags_in
from bovw_studio.errors import ModelError
from bovw_studio.external.fitting import Fitted
from bovw_studio.external.image_table import ImageTable, Line
from bovw_studio.external.labels import GIVEN, match_labels, name_outputs
from bovw_studio.external.search import Preprocessing, search, training_sample
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.external_models import ScoresOnly
from bovw_studio.predictors.readout import NO_CATEGORY, Readout, are_numbers, kind_of
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed
from bovw_studio.work.workers import Work

_SCORE = r"(?:pred(?:icted)?[\W_]*)?(?:p|probs?|proba|probability|scores?|logits?|conf|confidence)"
_AROUND_LABEL = (
    rf"(?:{_SCORE}|pred|class|output|y)(?:[\W_]+|(?=\d))(?:of |class[\W_]*)?(.+?)[)\]]?",
    rf"(.+?)[\W_]+{_SCORE}",
)
_PREDICTED = (
    r"(y|model)?(preds?|predicted|predictions?|hat)(label|class|category)?(name|id|idx|index)?"
    r"|(label|class)pred(icted)?|top1|choice1|output|guess"
)
_BARE_LABEL = 2.0
"""The odds that stand for a label with no score: too low to call any image strongly suspect."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's outputs as a table gives them, with the path of each row's image."""

    paths: list[str]
    outputs: Doubles
    """(paths, labels), or one column for the second of two labels."""
    labels: tuple[str, ...]
    """Empty where the table only numbers them."""
    columns: list[str]
    """The headings of those that were read."""
    has_scores: bool = True


def fit_table(
    study: Study,
    path: Path,
    table: ImageTable,
    found: Predictions,
    info: ClassifierInfo,
    given: Overrules,
    work: Work,
) -> Fitted:
    """Match a table's predictions to the study's images and categories, and score them."""
    outputs = _by_row(study, table, found)
    has_row = ~np.isnan(outputs[:, 0])
    sources = {"the table": found.labels} if found.labels else {GIVEN: given.labels}
    naming = name_outputs(table.name, outputs.shape[1], sources, study.categories)
    readout = Readout(kind_of(found.outputs), naming.orders[0], len(study.categories))
    sample, trial = training_sample(study, naming, has_row), None
    if np.isin(naming.known, study.dataset.labels[sample]).all():
        lookup = Preprocessing({}, lambda rows: outputs[list(rows)])
        trial = search(study, [lookup], naming, sample, work.progress, keep_order=given.keep_order)
        readout = Readout(readout.kind, trial.chosen.readout.categories, readout.count)
    scores = np.full((len(outputs), readout.count), np.nan)
    scores[has_row] = readout.scores(outputs[has_row])

    choices, warnings = {"columns": listed([each or "unnamed" for each in found.columns])}, []
    if not found.has_scores:
        choices["output"] = "a label"
        warnings.append("It has labels and no scores, so compare its accuracy, and not its mAP.")
    is_certain = not found.has_scores or np.isin(found.outputs, (0, 1)).all()
    if is_certain and (scores.argmax(axis=1) == study.dataset.labels)[has_row].all():
        warnings.append("It is never wrong. Check that this column is not the true labels.")
    if table.unmatched:
        count = counted(len(table.unmatched), "row")
        warnings.append(f"Left out {count} with no image here, such as {table.unmatched[0]}.")
    model = ScoresOnly(info)
    return Fitted("table", str(path), model, scores, naming, readout, trial, choices, warnings)


def _by_row(study: Study, table: ImageTable, found: Predictions) -> Doubles:
    """Arrange the outputs by the study's rows, with NaN for an image that the table lacks."""
    outputs = np.full((len(study.dataset.entries), found.outputs.shape[1]), np.nan)
    for path, own in zip(found.paths, found.outputs, strict=True):
        if (row := study.dataset.positions.get(path)) is None:
            continue
        if not np.isnan(outputs[row, 0]) and not np.array_equal(outputs[row], own):
            raise ModelError(f"{table.name} has two different predictions for {path}. Keep one.")
        outputs[row] = own
    return outputs


def read_predictions(
    table: ImageTable, categories: Sequence[str], given: Sequence[str]
) -> Predictions:
    """Find and read the columns of predictions. `given` are the user's labels for numbered ones."""
    named = {at: _label_in(table.header[at], categories) for at in table.free}
    matched = match_labels(list(named.values()), categories)
    ours = [at for at, found in zip(named, matched, strict=True) if found != NO_CATEGORY]
    # Columns headed by bare names are the truth, one-hot, where others hold the model's answers.
    ours = [at for at in ours if table.header[at] != named[at]] or ours
    are_flags = all(flags_in([line.cells[at] for line in table.lines]) for at in ours)
    if are_flags and _headed(table, _PREDICTED):
        ours = []
    numbered = sorted((at for at in named if named[at].isdecimal()), key=lambda at: int(named[at]))
    if len(ours) > 1 and len(ours) >= len(numbered):
        # Other scores that are headed alike are those of labels which the study lacks.
        form = {at: table.header[at].replace(label, "") for at, label in named.items()}
        our_forms = {form[at] for at in ours} - {""}
        columns = [at for at in named if at in ours or form[at] in our_forms]
        return _scores(table, columns, tuple(named[at] for at in columns))
    if len(numbered) > 1 and not _headed(table, "choice1"):
        return _scores(table, numbered, ())
    if len(ours) == 1 and len(categories) == 2 and not _headed(table, "choice1"):
        return _scores(table, ours, (named[ours[0]],))
    return _one_column(table, categories, given)


def _one_column(table: ImageTable, categories: Sequence[str], given: Sequence[str]) -> Predictions:
    predicted, scores = _headed(table, _PREDICTED), _headed(table, f"{_SCORE}1?")
    labelled = [at for at in columns_headed(table.header, "label") if at in table.free]
    # Beside a score with two categories, a column headed "label" is the truth.
    lone = scores if len(categories) == 2 else []
    only = table.free if len(table.free) == 1 else []
    if not (columns := predicted or lone or labelled or only):
        raise ModelError(
            f"{table.name} has no column of predictions. Head one “prediction”, or head a column of "
            f"scores with each category's name: {listed(categories)}."
        )
    cells = [line.cells[columns[0]] for line in table.lines]
    if any(re.fullmatch(r"[-+]?\d*[.,]\d*[1-9]\d*(e[-+]?\d+)?%?", cell, re.I) for cell in cells):
        is_category = match_labels(sorted(set(cells)), categories)
        if NO_CATEGORY in is_category:
            return _scores(table, columns[:1], ())
    return _chosen_labels(table, columns[0], scores[:1] if predicted else [], categories, given)


def _scores(table: ImageTable, columns: list[int], labels: tuple[str, ...]) -> Predictions:
    lines = [line for line in table.lines if any(line.cells[at] for at in columns)]
    outputs = np.array([[_number(table, line, at) for at in columns] for line in lines])
    outputs = outputs.reshape(len(lines), len(columns))
    if not are_numbers(outputs).all():
        number = lines[int(are_numbers(outputs).argmin())].number
        raise ModelError(f"Line {number} of {table.name} has NaN or infinity for a score.")
    are_percentages = outputs.min(initial=0) >= 0 and np.allclose(outputs.sum(1), 100, atol=2)
    if len(columns) > 1 and are_percentages:
        outputs = outputs / 100
    headings = [table.header[at] for at in columns]
    return Predictions([line.path for line in lines], outputs, labels, headings)


def _chosen_labels(
    table: ImageTable,
    column: int,
    confidence: list[int],
    categories: Sequence[str],
    given: Sequence[str],
) -> Predictions:
    lines = [line for line in table.lines if value_of(line.cells[column])]
    values = sorted({line.cells[column] for line in lines})
    labels, count = tuple(categories), len(given or categories)
    positions = [match_labels([value], categories)[0] for value in values]
    numbers = [match_labels([value], [str(at) for at in range(count)])[0] for value in values]
    if NO_CATEGORY not in numbers and (given or NO_CATEGORY in positions):
        positions, labels = numbers, ()
    elif NO_CATEGORY in positions:
        stranger = values[positions.index(NO_CATEGORY)]
        line = next(line for line in lines if line.cells[column] == stranger)
        raise ModelError(
            f"Line {line.number} of {table.name} predicts “{stranger}”, which is none of this "
            f"study's categories ({listed(categories)}). Spell it as one, or give a score for each."
        )
    count, position = len(labels) or count, dict(zip(values, positions, strict=True))
    chosen = np.array([position[line.cells[column]] for line in lines], int)
    odds = np.full(len(lines), _BARE_LABEL)
    if confidence:
        shares = np.array([_number(table, line, confidence[0]) for line in lines])
        shares = shares / (100 if shares.max(initial=0) > 1 else 1)
        if not ((shares >= 0) & (shares <= 1)).all():
            return _chosen_labels(table, column, [], categories, given)
        is_first = chosen == 0
        if count == 2 and is_first.any() and (shares[is_first] <= 0.5).all():
            shares = np.where(is_first, 1 - shares, shares)  # It is always the second label's.
        odds = np.maximum(shares * (count - 1) / (1 - shares).clip(min=1e-7), 1.001)
    outputs = np.ones((len(lines), count))
    outputs[np.arange(len(lines)), chosen] = odds
    outputs /= outputs.sum(axis=1, keepdims=True)
    headings = [table.header[at] for at in (column, *confidence)]
    return Predictions([line.path for line in lines], outputs, labels, headings, bool(confidence))


def _label_in(heading: str, categories: Sequence[str]) -> str:
    """Return the label within a heading, such as "cat" in "prob_cat", "P(cat)" or "cat score"."""
    if match_labels([heading], categories) == (NO_CATEGORY,):
        for pattern in _AROUND_LABEL:
            if found := re.fullmatch(pattern, heading, re.IGNORECASE):
                return found[1]
    return heading


def _headed(table: ImageTable, pattern: str) -> list[int]:
    plain = {at: re.sub(r"[\W_]", "", table.header[at].casefold()) for at in table.free}
    return [at for at, heading in plain.items() if re.fullmatch(pattern, heading)]


def _number(table: ImageTable, line: Line, column: int) -> float:
    cell = line.cells[column]
    try:
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if "%" in cell else 1)
    except ValueError as error:
        raise ModelError(
            f"Line {line.number} of {table.name} has “{cell}” under “{table.header[column]}”, "
            "where a score should be."
        ) from error
