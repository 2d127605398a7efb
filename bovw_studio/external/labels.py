"""A model's labels: where they are written, and which of a study's categories each one means."""

import ast
import csv
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from bovw_studio.datasets.names import tidy
from bovw_studio.errors import ModelError
from bovw_studio.predictors.readout import NO_CATEGORY

_KEYS = ("labels", "names", "classes", "class_names", "id2label", "label_names", "categories")
_FILES = ("{}.labels.txt", "{}_labels.txt", "{}.txt", "{}.json", "labels.txt", "classes.txt")
_FILES_OF_LIBRARIES = ("labels.json", "classes.json", "config.json")


def read_labels(path: Path) -> tuple[str, ...]:
    """One on each line, or in JSON as a list, or a table by number or by name."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise ModelError(f"Cannot read the labels in {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise ModelError(f"{path} is not UTF-8 text. Save the labels as that.") from error
    if labels := parse_labels(text):
        return labels
    raise ModelError(f"{path} lists no labels. Put one on each line, in the model's order.")


def labels_beside(model: Path) -> dict[str, tuple[str, ...]]:
    """By the name of each file that may hold them, the likeliest first."""
    found = {}
    for pattern in (*_FILES, *_FILES_OF_LIBRARIES):
        with suppress(ModelError):
            path = model.with_name(pattern.format(model.stem))
            found[path.name] = read_labels(path)
    return found


def labels_in_metadata(metadata: Mapping[str, str]) -> tuple[str, ...]:
    return next((parse_labels(metadata[key]) for key in _KEYS if key in metadata), ())


def parse_labels(text: str) -> tuple[str, ...]:
    if text.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):  # Ultralytics writes Python.
            with suppress(ValueError, SyntaxError):
                return _listed_in(parse(text))
    lines = [line for line in text.splitlines() if line.strip()]
    cells = next(csv.reader(lines, skipinitialspace=True)) if len(lines) == 1 else lines
    return tuple(filter(None, map(tidy, cells)))


def _listed_in(data: object) -> tuple[str, ...]:
    if isinstance(data, dict):
        numbers = [str(at) for at in range(len(data))]
        if key := next((key for key in _KEYS if isinstance(data.get(key), list | dict)), None):
            return _listed_in(data[key])
        for pairs in (data.items(), zip(data.values(), data, strict=True)):
            by_number = {str(number): name for number, name in pairs}
            if by_number.keys() == set(numbers):
                return _listed_in([by_number[number] for number in numbers])
    if not isinstance(data, list):
        return ()
    # Keras lists ImageNet as pairs of an id and a name.
    return tuple(tidy(str(each[-1] if each and isinstance(each, list) else each)) for each in data)


def match_labels(labels: Sequence[str], categories: Sequence[str]) -> tuple[int, ...]:
    """Each label's category, or NO_CATEGORY. A looser spelling counts only where no closer one does.

    Only whole names match: a sea lion is no lion.
    """
    found = [NO_CATEGORY] * len(labels)
    for spell in (_as_written, _first_name, _all_names):
        wanted: dict[str, list[int]] = {}
        for at, name in enumerate(categories):
            for spelling in spell(name) if at not in found else ():
                wanted.setdefault(spelling, []).append(at)
        for position, label in enumerate(labels):
            meant = {at for spelling in spell(label) for at in wanted.get(spelling, ())}
            if found[position] == NO_CATEGORY and len(meant) == 1:
                (found[position],) = meant
    return tuple(found)


def _as_written(label: str) -> list[str]:
    return [tidy(label)]


def _first_name(label: str) -> list[str]:
    return _all_names(label)[:1]


def _all_names(label: str) -> list[str]:
    """ImageNet writes "n02128385 leopard, Panthera pardus", and Teachable Machine "0 Cat"."""
    text = tidy(label).casefold()
    if re.fullmatch(r"-?\d+([.,]0+)?", text):
        return [str(int(re.split("[.,]", text)[0]))]
    numbered = re.fullmatch(r"(n\d{8}|\d+)[\s:.-]+(\D.*)", text)
    names = (numbered[2] if numbered else text).split(",")
    names += [numbered[1]] if numbered and not numbered[1].isdigit() else []
    plain = (re.sub(r"[\s_'\"-]", "", name) for name in names)
    return [re.sub(r"(?<=[a-z]{3})s$", "", name) for name in plain if name]


def usual_orders(categories: Sequence[str]) -> list[tuple[int, ...]]:
    """As training scripts number their folders: by code point, by letter, and by number."""

    def by_number(name: str) -> list[str | int]:
        parts = re.split(r"([0-9]+)", name.casefold())
        return [int(part) if at % 2 else part for at, part in enumerate(parts)]

    orders = (sorted(categories, key=key) for key in (str, str.casefold, by_number))
    return list(dict.fromkeys(tuple(map(categories.index, order)) for order in orders))
