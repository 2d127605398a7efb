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
_PLURALS = ("labels", "tags", "classes", "categories", "findings", "ids")
_ALWAYS_ONE_HOT = "_classes.csv"
"""As Roboflow exports it, with only the classes that a side has."""
_PYTHON_LIST = re.compile(r"\[(.*)\]")


def flags_in(column: Sequence[str]) -> list[bool] | None:
    """None unless every cell is a yes or a no."""
    meanings = {cell: _FLAGS.get((value_of(cell) or "").casefold()) for cell in set(column)}
    return None if None in meanings.values() else [bool(meanings[cell]) for cell in column]


def one_hot_columns(frame: Frame, among: Iterable[int]) -> tuple[int, ...]:
    """The columns of yes and no, if most rows have exactly one yes."""
    found = {at: flags_in(frame.columns[at]) for at in among if frame.header[at]}
    flags = {at: np.array(own) for at, own in found.items() if own and any(frame.columns[at])}
    if frame.sheet.path.endswith(_ALWAYS_ONE_HOT):
        return tuple(flags)
    if sum(own.any() and not own.all() for own in flags.values()) < 2:
        return ()
    counts = np.sum(list(flags.values()), axis=0)
    # A flag such as "is_blurred" is no class: it never stands alone, and all is exact without it.
    extras = [at for at, own in flags.items() if own.any() and counts[own].min() > 1]
    without = counts - np.sum([flags[at] for at in extras], axis=0)
    rest = tuple(at for at in flags if at not in extras)
    if extras and (without == 1).all():
        return rest if sum(flags[at].any() for at in rest) > 1 else ()
    # Two unrelated flags often exclude each other by chance.
    return tuple(flags) if (counts == 1).mean() >= (0.98 if len(flags) == 2 else 0.7) else ()


def one_hot_labels(frame: Frame, columns: Sequence[int]) -> list[Labels]:
    labels: list[Labels] = [() for _ in frame.lines]
    for at in columns:
        if bare(name := frame.title(at)) not in _NO_CLASS:
            for row in np.flatnonzero(flags_in(frame.columns[at]) or []):
                labels[row] += (name,)
    return labels


def labels_in(column: Sequence[str], heading: str) -> list[Labels]:
    """Each cell's labels. "tench, Tinca" is one, unless its parts are labels by themselves."""
    values = {cell: value for cell in set(column) if (value := value_of(cell))}
    distinct = set(values.values())
    lists = _python_lists(distinct) or _separated(distinct, bare(heading))
    return [lists.get(values[cell], (values[cell],)) if cell in values else () for cell in column]


def made_of_others(labels: Iterable[Labels]) -> str:
    """A label whose words are all labels too, as "cat dog" and "tiger shark" may be. Or nothing."""
    names = {name for own in labels for name in own}
    return next(
        (name for name in sorted(names) if " " in name and names.issuperset(name.split())), ""
    )


def _python_lists(values: set[str]) -> dict[str, Labels]:
    """As pandas writes a column of lists."""
    if not all(map(_PYTHON_LIST.fullmatch, values)):
        return {}
    return {value: _parts(re.sub(r"""['"]""", "", value[1:-1]), ",") for value in values}


def _separated(values: set[str], heading: str) -> dict[str, Labels]:
    is_plural = heading.endswith(_PLURALS)
    for separator in (LIST_SEPARATOR, ";", ",", " "):
        lists = {value: _parts(value, separator) for value in values if separator in value}
        alone = values - lists.keys()
        partly = {value: parts for value, parts in lists.items() if alone.intersection(parts)}
        wholly = [value for value, parts in lists.items() if alone.issuperset(parts)]
        if separator != " ":
            if wholly or (partly and (is_plural or separator != ",")):
                return lists
        elif is_plural and _are_tags(list(lists.values()), 1 if heading.endswith("tags") else 3):
            return lists
        # "tiger shark" may stand beside "tiger" and "shark" by chance, but two such do not.
        elif len(wholly) >= (1 if is_plural else 2) and 2 * len(wholly) > len(lists):
            return partly
    return {}


def _are_tags(lists: Sequence[Labels], per_word: int) -> bool:
    """A few words in many combinations, of several lengths."""
    words = {word for parts in lists for word in parts}
    return len(lists) > per_word * len(words) and len(set(map(len, lists))) > 1


def _parts(value: str, separator: str) -> Labels:
    return tuple(dict.fromkeys(filter(None, map(str.strip, value.split(separator)))))
