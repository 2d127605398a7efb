"""What a label table says of its images besides their labels: a hospital, a device, a date."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np

from bovw_studio.arrays import Ints
from bovw_studio.datasets.dataset import Dataset, natural_order
from bovw_studio.datasets.names import common_spellings

MIN_IMAGES = 5
MAX_VALUES = 30
MAX_PLAIN_NUMBERS = 10
"""A column with more numbers than this is a measurement, and is cut into quarters."""

UNKNOWN = "(none)"
RARE = "(others)"
PRESENT, ABSENT = "(present)", "(absent)"
"""The values of a column that stands for one of an image's other labels."""

_DATE_FORMATS = ("%Y-%m-%d", "%Y%m%d", "%d-%m-%Y", "%m-%d-%Y")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_IDENTIFIERS = {"id", "uid", "index", "idx", "unnamed", "row", "no", "number"}
_LABELS = {"label", "class", "category", "target", "diagnosis", "prediction", "predicted", "rater"}
_BOXES = {"xmin", "xmax", "ymin", "ymax", "bbox", "box", "xcenter", "ycenter"}
_OF_THE_FILE = {"width", "height", "size", "fold", "kfold", "note", "comment", "license", "url"}
_PEOPLE = {"patient", "participant", "person"}
_OF_PEOPLE = {"position", "orientation", "weight", "height", "race", "ethnicity", "type", "status"}
_PERSONAL = {"mrn", "surname", "firstname", "lastname", "fullname", "birth", "dob", "accession"}
_PERSONAL |= {"patientname", "patientid", "subjectid", "subjectname"}
_TIMES = {"date", "time", "timestamp", "datetime", "year", "month"}
_SOURCES = _TIMES | {
    *("hospital", "clinic", "institution", "site", "centre", "center", "lab", "country", "region"),
    *("device", "scanner", "machine", "camera", "manufacturer", "vendor", "modality", "view"),
    *("source", "origin", "dataset", "batch", "session", "operator", "photographer"),
    *("season", "ward", "place", "location", "background"),
    *("sex", "gender", "age"),
}


@dataclass(frozen=True, eq=False)
class Attribute:
    """A table's column, such as the hospital, reduced to a few values that many images share."""

    name: str
    values: tuple[str, ...]
    codes: Ints
    """For each entry, an index into `values`."""


@dataclass(frozen=True, eq=False)
class Attributes:
    """The columns that the audit can use as attributes, and why it cannot use the others."""

    used: tuple[Attribute, ...]
    left_out: dict[str, str]
    """For each other column, why, as in "it has one value"."""


def attributes_of(dataset: Dataset) -> Attributes:
    """Return the dataset's other columns, each reduced to a few values that enough images share."""
    used, left_out = [], {}
    for at, name in enumerate(dataset.other_columns):
        cells = [entry.cells[at] for entry in dataset.entries]
        words = set() if set(cells) <= {PRESENT, ABSENT, ""} else _words_of(name)
        shown, order = _ranges(cells, words) or _as_written(cells)
        attribute = _coded(name, shown, order)
        if _identifies_people(words):
            left_out[name] = "it identifies people, and a report must not"
        elif attribute is None:
            is_constant = len(set(cells)) == 1
            left_out[name] = "it has one value" if is_constant else "too few images share a value"
        elif words & _BOXES:
            left_out[name] = "it describes the subject's box"
        elif words & _LABELS or _names_categories(cells, dataset.categories):
            left_out[name] = "it holds another label"
        else:
            used.append(attribute)
    return Attributes(tuple(used), left_out)


def is_no_label(heading: str) -> bool:
    """Return whether a heading names something other than a label, such as a source or a box."""
    return bool(_words_of(heading) & (_SOURCES | _BOXES | _IDENTIFIERS | _OF_THE_FILE))


def may_hold_ids(heading: str) -> bool:
    """Return whether a column may name groups, not being headed as a box, label or source."""
    words = _words_of(heading)
    is_attribute = words & (_SOURCES | _BOXES | _LABELS | _OF_THE_FILE | _OF_PEOPLE)
    return bool(words & {"id", "uid", "session", "batch"} or not is_attribute)


def _words_of(heading: str) -> set[str]:
    written = [word.lower() for word in _WORD.findall(heading)]
    return {*written, *(word.removesuffix("s") for word in written), "".join(written)}


def _identifies_people(words: set[str]) -> bool:
    return bool(words & _PERSONAL or (words & _PEOPLE and not words & (_SOURCES | _OF_PEOPLE)))


def _names_categories(cells: Sequence[str], categories: Sequence[str]) -> bool:
    """Return whether most cells name a category. Numbers and letters do not count."""
    names = {name.casefold() for name in categories if name[1:] and not _NUMBER.fullmatch(name)}
    return 2 * sum(cell.casefold() in names for cell in cells) > sum(map(bool, cells))


def _as_written(cells: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return each cell's value, and the values in order. "Male" and "male" are one."""
    spelling = common_spellings(list(filter(None, cells)), are_distinct=lambda _: False)
    order = sorted(set(spelling.values()), key=natural_order)
    return [spelling.get(cell, UNKNOWN) for cell in cells], order


def _ranges(cells: Sequence[str], words: set[str]) -> tuple[list[str], list[str]] | None:
    """Cut a column of many dates or measurements into quarters. Return None for any other column."""
    distinct = set(cells) - {""}
    if len(distinct) <= MAX_PLAIN_NUMBERS or words & _IDENTIFIERS:
        return None
    if text := _iso_dates(distinct):
        size = {cell: float(date.replace("-", "")) for cell, date in text.items()}
    elif all(map(_NUMBER.fullmatch, distinct)):
        size = {cell: float(cell.replace(",", ".")) for cell in distinct}
        text = {cell: cell if cell.isdecimal() else f"{size[cell]:.6g}" for cell in distinct}
        # Serial numbers follow the order of the rows, and that often follows the label.
        is_unique = len(distinct) > 0.9 * sum(map(bool, cells))
        if is_unique and all(map(str.isdecimal, distinct)) and not words & _SOURCES:
            return None
    else:
        return None
    ranked = sorted(filter(None, cells), key=size.__getitem__)
    sizes = np.array([size[cell] for cell in ranked])
    cuts = np.searchsorted(sizes, sizes[np.arange(1, 4) * len(sizes) // 4], side="right")
    names = {"": UNKNOWN}
    for start, stop in pairwise(sorted({0, *cuts.tolist(), len(ranked)})):
        ends = dict.fromkeys([text[ranked[start]], text[ranked[stop - 1]]])
        names |= dict.fromkeys(ranked[start:stop], " to ".join(ends))
    return [names[cell] for cell in cells], list(dict.fromkeys(map(names.__getitem__, ranked)))


def _iso_dates(cells: set[str]) -> dict[str, str]:
    """Return each cell's date, if all hold one, or its year if day and month could be swapped."""
    days = {cell: re.sub("[/.:]", "-", re.split("[ T]", cell)[0]) for cell in cells}
    if min(map(len, days.values())) < len("1-1-2000"):  # strptime would take 1234-5-6 from 123456.
        return {}
    readings = []
    for form in _DATE_FORMATS:
        with suppress(ValueError):
            readings.append({day: datetime.strptime(day, form) for day in set(days.values())})
    shown = "%Y" if len(readings) > 1 else "%Y-%m-%d"
    return {cell: readings[0][day].strftime(shown) for cell, day in days.items() if readings}


def _coded(name: str, shown: list[str], order: list[str]) -> Attribute | None:
    """Number the common values and pool the rest. Return None if fewer than two are common."""
    commonest = Counter(shown).most_common(MAX_VALUES)
    common = {value for value, count in commonest if count >= MIN_IMAGES}
    if len(common) < 2:
        return None
    values = [value for value in dict.fromkeys([*order, UNKNOWN]) if value in common]
    code = {value: at for at, value in enumerate(values)}
    codes = np.array([code.get(value, len(values)) for value in shown], np.int64)
    has_rare = codes.max() == len(values)
    return Attribute(name, (*values, RARE) if has_rare else tuple(values), codes)
