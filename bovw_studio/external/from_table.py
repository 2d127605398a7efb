"""Setting up a table of predictions: a score for each label, or only the label that was chosen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    r"|(label|class)pred(icted)?|top1|output|guess|answer"
)
_IS_SCORE, _IS_ANSWER = (
    "prob|score|conf|logit|^p[\\W_]*\\d",
    "label|class|pred|top|choice|guess|category",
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
    name: str = "pred_probs"
    source: str = ""
    """The table's path. Without one, they were given in a call, and are all held out."""
    unmatched: Sequence[str] = ()


def fit_table(
    study: Study, found: Predictions, info: ClassifierInfo, given: Overrules, work: Work
) -> Fitted:
    """Match some predictions to the study's images and categories, and score them."""
    outputs = _by_row(study, found)
    has_row = ~np.isnan(outputs[:, 0])
    sources = {"the table": found.labels} if found.labels else {GIVEN: given.labels}
    naming = name_outputs(found.name, outputs.shape[1], sources, study.categories)
    are_logits = all("logit" in each.lower() for each in found.columns)
    kind = kind_of(found.outputs, said_to_be_logits=are_logits)
    readout = Readout(kind, naming.orders[0], len(study.categories))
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
    if found.unmatched:
        count = counted(len(found.unmatched), "row")
        warnings.append(f"Left out {count} with no image here, such as {found.unmatched[0]}.")
    model, source = ScoresOnly(info), found.source or found.name
    return Fitted("table", source, model, scores, naming, readout, trial, choices, warnings)


def _by_row(study: Study, found: Predictions) -> Doubles:
    """Arrange the outputs by the study's rows, with NaN for an image that the table lacks."""
    outputs = np.full((len(study.dataset.entries), found.outputs.shape[1]), np.nan)
    for path, own in zip(found.paths, found.outputs, strict=True):
        if (row := study.dataset.positions.get(path)) is None:
            continue
        if not np.isnan(outputs[row, 0]) and not np.array_equal(outputs[row], own):
            raise ModelError(f"{found.name} has two different predictions for {path}. Keep one.")
        outputs[row] = own
    return outputs


def read_predictions(path: Path, table: ImageTable, study: Study, given: Overrules) -> Predictions:
    """Find and read the columns of predictions. Where a column could mean two things, ask."""
    if given.output:
        if not (chosen := [at for at in table.free if table.header[at] == given.output]):
            headings = listed([table.header[at] for at in table.free], 12)
            raise ModelError(f"{table.name} has no column “{given.output}”. It has {headings}.")
        found = _from_column(table, chosen[0], _confidences(table)[:1], study, given)
    else:
        found = _ranked(table, study.categories) or _unranked(table, study, given)
    return replace(found, name=table.name, source=str(path), unmatched=table.unmatched)


def _ranked(table: ImageTable, categories: Sequence[str]) -> Predictions | None:
    """Read pairs such as label_1 and score_1. What their scores leave is shared among the other labels."""
    ranks = {at: re.findall(r"\d+", table.header[at]) for at in table.free}
    ranks = {at: own for at, own in ranks.items() if len(own) == 1}
    scores = {
        int(r[0]): at for at, r in ranks.items() if re.search(_IS_SCORE, table.header[at], re.I)
    }
    answers = {int(r[0]): at for at, r in ranks.items() if at not in scores.values()}
    lines = [
        line for line in table.lines if answers and value_of(line.cells[answers[min(answers)]])
    ]
    firsts = {line.cells[answers[min(answers)]] for line in lines}
    are_named = set(match_labels(sorted(firsts), categories)) - {NO_CATEGORY}
    are_numbered = all(cell.isdecimal() and int(cell) < len(categories) for cell in firsts)
    is_answer = answers and re.search(_IS_ANSWER, table.header[answers[min(answers)]], re.I)
    if not (lines and is_answer and (are_named or are_numbered)):
        return None
    if min(answers) == 2 and min(scores, default=None) == 1:
        raise ModelError(
            f"{table.name} has the score “{table.header[scores[1]]}”, and no column with its label. "
            "Add that, or name the model's answer with --output."
        )
    columns = [(answers[rank], scores.get(rank)) for rank in sorted(answers)]
    if any(score is None for _, score in columns):
        return _chosen_labels(
            table, columns[0][0], [at for at in [columns[0][1]] if at is not None], categories, ()
        )

    said = sorted({line.cells[at] for line in lines for at, _ in columns if line.cells[at]})
    known = [str(at) for at in range(len(categories))] if not are_named else list(categories)
    places = {name: match_labels([name], known)[0] for name in said}
    strangers = [name for name in said if places[name] == NO_CATEGORY]
    places |= {name: len(known) + at for at, name in enumerate(strangers)}
    outputs = np.full((len(lines), len(known) + len(strangers)), np.nan)
    for row, line in zip(outputs, lines, strict=True):
        for answer, score in reversed(columns):
            if line.cells[answer] and score is not None:
                if np.isnan(value := _number(table, line, score)):
                    raise ModelError(f"Line {line.number} of {table.name} has NaN for a score.")
                row[places[line.cells[answer]]] = value
    headings = [table.header[at] for pair in columns for at in pair if at is not None]
    labels = (*known, *strangers) if are_named else ()
    return Predictions(
        [line.path for line in lines], _completed(outputs, headings), labels, headings
    )


def _completed(outputs: Doubles, headings: Sequence[str]) -> Doubles:
    """Give each label that a ranking leaves out less than any that it lists."""
    is_missing, least = np.isnan(outputs), np.nanmin(outputs, axis=1, keepdims=True)
    totals = np.nansum(outputs, axis=1, keepdims=True)
    if any("logit" in each.lower() for each in headings) or least.min() < 0 or totals.max() > 102:
        return np.where(is_missing, least - 1, outputs)
    whole = 100 if totals.max() > 1.02 else 1
    rest = (whole - totals).clip(min=0) / is_missing.sum(axis=1, keepdims=True).clip(min=1)
    return np.where(is_missing, np.minimum(rest, 0.99 * least), outputs) / whole


def _unranked(table: ImageTable, study: Study, given: Overrules) -> Predictions:
    categories = study.categories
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
    if len(numbered) > 1:
        return _scores(table, numbered, ())
    if len(ours) == 1 and len(categories) == 2:
        return _scores(table, ours, (named[ours[0]],))
    return _one_column(table, study, given)


def _one_column(table: ImageTable, study: Study, given: Overrules) -> Predictions:
    """A column headed “label” is the truth if it says what the dataset says, and else the answer."""
    predicted, scores = _headed(table, _PREDICTED), _confidences(table)
    labelled = [at for at in columns_headed(table.header, "label") if at in table.free]
    truths = [at for at in labelled if _is_truth(table, at, study)]
    answers = predicted or [at for at in labelled if at not in truths]
    lone = scores if len(study.categories) == 2 else []
    only = table.free if len(table.free) == 1 and not truths else []
    if columns := answers or lone or only:
        return _from_column(table, columns[0], scores[:1] if answers else [], study, given)
    if truths:
        heading = table.header[truths[0]]
        raise ModelError(
            f"The column “{heading}” of {table.name} says just what the dataset's labels say, so it could "
            f'be the truth or the answer. If it is the model\'s answer, give --output "{heading}".'
        )
    raise ModelError(
        f"{table.name} has no column of predictions. Name it with --output, or head a column of "
        f"scores with each category's name: {listed(study.categories)}."
    )


def _from_column(
    table: ImageTable, column: int, confidence: list[int], study: Study, given: Overrules
) -> Predictions:
    categories, cells = study.categories, [line.cells[column] for line in table.lines]
    is_fraction = any(
        re.fullmatch(r"[-+]?\d*[.,]\d*[1-9]\d*(e[-+]?\d+)?%?", c, re.I) for c in cells
    )
    if not (is_fraction and NO_CATEGORY in match_labels(sorted(set(cells)), categories)):
        others = [at for at in confidence if at != column]
        return _chosen_labels(table, column, others, categories, given.labels)
    heading = table.header[column]
    named = (_label_in(heading, categories),)
    if len(categories) == 2 and NO_CATEGORY not in match_labels(named, categories):
        return _scores(table, [column], named)
    if categories == ("0", "1") and not given.labels:
        return _scores(table, [column], ("1",))
    if len(categories) == 2 and not (given.labels or given.keep_order):
        raise ModelError(
            f"The score “{heading}” in {table.name} could be that of {categories[0]} or of "
            f"{categories[1]}. Name the category that a high score stands for, with --labels."
        )
    return _scores(table, [column], ())


def _confidences(table: ImageTable) -> list[int]:
    return _headed(table, f"(?:max|top|pred(?:iction)?)?{_SCORE}(?:score)?1?")


def _is_truth(table: ImageTable, column: int, study: Study) -> bool:
    """Say whether a column's values go one to one with the dataset's labels, under their names or numbers."""
    source = study.source
    pairs = {
        (line.cells[column], source.entries[source.positions[line.path]].category)
        for line in table.lines
    }
    cells, labels = zip(*sorted(pairs), strict=True)
    meant = match_labels(cells, source.categories)
    if NO_CATEGORY in meant:
        return len(pairs) == len(set(cells)) == len(set(labels))
    return [source.categories[at] for at in meant] == list(labels)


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
