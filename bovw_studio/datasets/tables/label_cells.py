"""Labels that are spread over one-hot columns, or that share a cell."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from bovw_studio.datasets.tables.frame import Frame
from bovw_studio.datasets.tables.headings import bare, value_of
from bovw_studio.datasets.tables.sheet import LIST_SEPARATOR

Labels = tuple[str, ...]

_NO_CLASS = ("unlabeled", "unlabelled")
_FLAGS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "x"), True)
_FLAGS |= dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", ""), False)
_ALWAYS_ONE_HOT = "_classes.csv"
"""As Roboflow exports it, with only the classes that a side has."""
_PYTHON_LIST = re.compile(r"\[(.*)\]")


def flags_in(column: Sequence[str]) -> list[bool] | None:
    """Return a column as booleans, or None unless every cell is a yes or a no."""
    meanings = {cell: _FLAGS.get((value_of(cell) or "").casefold()) for cell in set(column)}
    return None if None in meanings.values() else [bool(meanings[cell]) for cell in column]


def one_hot_columns(frame: Frame, among: Iterable[int]) -> tuple[int, ...]:
    """Return the columns of yes and no, if most rows have exactly one yes."""
    found = {at: flags_in(frame.columns[at]) for at in among if frame.header[at]}
    flags = {at: np.array(own) for at, own in found.items() if own and any(frame.columns[at])}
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


def labels_in(column: Sequence[str]) -> list[Labels]:
    """Return each cell's labels. "tench, Tinca" is one, unless its parts are labels by themselves."""
    values = {cell: value for cell in set(column) if (value := value_of(cell))}
    lists = _lists_among(set(values.values()))
    return [lists.get(values[cell], (values[cell],)) if cell in values else () for cell in column]


def _lists_among(values: set[str]) -> dict[str, Labels]:
    """Return the values that hold several labels, each with its labels."""
    if all(map(_PYTHON_LIST.fullmatch, values)):  # As pandas writes a column of lists.
        return {value: _parts(re.sub(r"""['"]""", "", value[1:-1]), ",") for value in values}
    for separator in (LIST_SEPARATOR, ";", ","):
        lists = {value: _parts(value, separator) for value in values if separator in value}
        alone = values - lists.keys()
        # Names often hold commas, so there every part must be a label by itself, and not just one.
        is_list = alone.issuperset if separator == "," else alone.intersection
        if any(map(is_list, lists.values())):
            return lists
    return {}


def _parts(value: str, separator: str) -> Labels:
    return tuple(dict.fromkeys(filter(None, map(str.strip, value.split(separator)))))
