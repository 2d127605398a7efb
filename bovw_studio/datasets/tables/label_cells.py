"""Labels that are spread over one-hot columns, or that share a cell."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from bovw_studio.arrays import Bools
from bovw_studio.datasets.choices import NONE, Choices
from bovw_studio.datasets.tables.frame import Frame
from bovw_studio.datasets.tables.headings import bare, value_of
from bovw_studio.datasets.tables.sheet import LIST_SEPARATOR
from bovw_studio.errors import ChoiceError

Labels = tuple[str, ...]

_NO_CLASS = ("unlabeled", "unlabelled")
_FLAGS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "x"), True)
_FLAGS |= dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", ""), False)
_SIGNS = {"1": True, "+1": True, "1.0": True, "-1": False, "-1.0": False, "": False}
_ALWAYS_ONE_HOT = "_classes.csv"
"""As Roboflow exports it, with only the classes that a side has."""
_AS_COMMON = 0.75
_PYTHON_LIST = re.compile(r"\[(.*)\]")


def flags_in(column: Sequence[str]) -> list[bool] | None:
    """Return a column as booleans, or None unless every cell is a yes or a no."""
    cells = {cell: (value_of(cell) or "").casefold() for cell in set(column)}
    # Beside 0, a -1 means "unsure" in some datasets and "no" in others.
    flags = _SIGNS if _SIGNS.keys() >= {*cells.values()} else _FLAGS
    meanings = {cell: flags.get(text) for cell, text in cells.items()}
    return None if None in meanings.values() else [bool(meanings[cell]) for cell in column]


def flag_columns(frame: Frame, among: Iterable[int]) -> dict[int, Bools]:
    """Return the headed columns of yes and no."""
    found = {at: flags_in(frame.columns[at]) for at in among if frame.header[at]}
    return {at: np.array(own) for at, own in found.items() if own and any(frame.columns[at])}


def one_hot_columns(frame: Frame, among: Iterable[int]) -> tuple[int, ...]:
    """Return the columns of yes and no, if most rows have exactly one yes."""
    flags = flag_columns(frame, among)
    if frame.sheet.path.endswith(_ALWAYS_ONE_HOT):
        return tuple(flags)
    if sum(own.any() and not own.all() for own in flags.values()) < 2:
        return ()
    counts = np.sum(list(flags.values()), axis=0)
    if any(own.any() and counts[own].min() > 1 for own in flags.values()):
        return ()  # A flag that never stands alone, such as "is_blurred", may be no class.
    # Two unrelated flags often exclude each other by chance.
    return tuple(flags) if (counts == 1).mean() >= (0.98 if len(flags) == 2 else 0.7) else ()


def one_hot_labels(frame: Frame, columns: Sequence[int]) -> list[Labels]:
    """Return each row's labels: the headings of the columns in which it has a yes."""
    labels: list[Labels] = [() for _ in frame.lines]
    for at in columns:
        if bare(name := frame.title(at)) not in _NO_CLASS:
            for row in np.flatnonzero(flags_in(frame.columns[at]) or []):
                labels[row] += (name,)
    return labels


def labels_in(column: Sequence[str], choices: Choices) -> list[Labels]:
    """Return each cell's labels. "tench, Tinca" is one, unless its parts are labels by themselves."""
    values = {cell: value for cell in set(column) if (value := value_of(cell))}
    lists = _lists_among(set(values.values()), choices)
    if not (choices.label_column or choices.target == NONE):
        _check_names_of_several_words(
            lists, Counter(filter(None, map(values.get, column))), choices
        )
    return [lists.get(values[cell], (values[cell],)) if cell in values else () for cell in column]


def _check_names_of_several_words(
    lists: dict[str, Labels], counts: Counter[str], choices: Choices
) -> None:
    """Two labels come together less often than alone, but "tiger shark" is as common as "tiger"."""
    for value in (each for each in counts if " " in each):
        words = tuple(value.split())
        if choices.has_target:
            is_in_doubt = choices.target in words and value not in lists
        else:
            rarest = min(counts[word] for word in words)
            is_in_doubt = lists.get(value) == words and 0 < _AS_COMMON * rarest <= counts[value]
        if is_in_doubt:
            raise ChoiceError(
                f"“{value}” could be one label or several. If it is one, name the label column "
                "(--label-column). If it is several, put “;” between them, and choose one to study "
                "against the rest (--target)."
            )


def _lists_among(values: set[str], choices: Choices) -> dict[str, Labels]:
    """Return the values that hold several labels, each with its labels."""
    if all(map(_PYTHON_LIST.fullmatch, values)):  # As pandas writes a column of lists.
        return {value: _parts(re.sub(r"""['"]""", "", value[1:-1]), ",") for value in values}
    target = choices.target.casefold() if choices.has_target else ""
    for separator in f"{LIST_SEPARATOR};, ":
        lists = {value: _parts(value, separator) for value in values if separator in value}
        alone, parts = values - lists.keys(), {part for own in lists.values() for part in own}
        # Names often hold commas and spaces, so there every part must be a label by itself.
        is_list = alone.issuperset if separator in ", " else alone.intersection
        lengths = {len(lists.get(value, [value])) for value in values}
        are_combinations = 2 * len(parts | alone) <= len(values) and len(lengths) > 2
        holds_target = target in map(str.casefold, parts) and not (
            separator == " " and target in map(str.casefold, values)
        )
        # Naming the column, and no target, says that a label with spaces is one.
        is_one = separator == " " and bool(choices.label_column) and not choices.target
        if holds_target or (are_combinations and not is_one):
            return lists
        if not is_one and any(map(is_list, lists.values())):
            return {v: own for v, own in lists.items() if separator != " " or is_list(own)}
    return {}


def _parts(value: str, separator: str) -> Labels:
    return tuple(dict.fromkeys(filter(None, map(str.strip, value.split(separator)))))
