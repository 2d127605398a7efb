"""A model's labels: where they are written, and which of a study's categories each one means."""

import ast
import csv
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from bovw_studio.arrays import Ints
from bovw_studio.datasets.names import plain_spelling, tidy
from bovw_studio.errors import ModelError
from bovw_studio.external.stated import folder_of_configs
from bovw_studio.predictors.readout import NO_CATEGORY
from bovw_studio.wording import close_match, counted, listed

_KEYS = (
    "labels",
    "names",
    "classes",
    "class_names",
    "id2label",
    "label_names",
    "categories",
    "label2id",
    "class_to_idx",
    "class_indices",
)
_OWN_FILES = ("{}.labels.txt", "{}_labels.txt", "{}.txt", "{}.json")
_SHARED_FILES = (
    *(
        "labels.txt",
        "classes.txt",
        "class_names.txt",
        "labelmap.txt",
        "imagenet_classes.txt",
        "synset.txt",
    ),
    *("labels.json", "classes.json", "class_names.json", "label_map.json", "class_indices.json"),
    *(
        "class_to_idx.json",
        "imagenet_class_index.json",
        "config.json",
        "metadata.yaml",
        "data.yaml",
    ),
)
_NUMBERED = (
    r"(?P<number>\d+)\s*[\s,;:]\s*(?P<name>.+)",
    r"(?P<name>.+?)\s*[,;:\t]\s*(?P<number>\d+)",
)
_ONE_SHORT = " That is one short: if an output is for the background, list it too, in its place."

GIVEN = "you"


def read_labels(path: Path) -> tuple[str, ...]:
    """Read labels from a file: one on each line, or in JSON as a list or a numbered table."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise ModelError(f"Cannot read the labels in {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise ModelError(f"{path} is not UTF-8 text. Save the labels as that.") from error
    try:
        labels = (
            _listed_in(yaml.safe_load(text))
            if path.suffix in (".yaml", ".yml")
            else parse_labels(text)
        )
    except yaml.YAMLError as error:
        raise ModelError(
            f"{path} is not valid YAML. Put one label on each line instead."
        ) from error
    if labels:
        return labels
    raise ModelError(f"{path} lists no labels. Put one on each line, in the model's order.")


def labels_beside(model: Path) -> dict[str, tuple[str, ...]]:
    """Return the labels in the files next to a model, by file name and the likeliest first."""
    found: dict[str, tuple[str, ...]] = {}
    own = (model.with_name(pattern.format(model.stem)) for pattern in _OWN_FILES)
    folders = dict.fromkeys([model.absolute().parent, folder_of_configs(model)])
    for path in (*own, *(folder / name for folder in folders for name in _SHARED_FILES)):
        with suppress(ModelError):
            found.setdefault(path.name, read_labels(path))
    return found


def labels_in_metadata(metadata: Mapping[str, str]) -> tuple[str, ...]:
    """Return the labels that an ONNX file's metadata lists under one of the usual keys."""
    return next((parse_labels(metadata[key]) for key in _KEYS if key in metadata), ())


def parse_labels(text: str) -> tuple[str, ...]:
    """Parse labels written as JSON, a Python literal, one row of CSV or one on each line."""
    if text.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):  # Ultralytics writes Python.
            with suppress(ValueError, SyntaxError):
                return _listed_in(parse(text))
    lines = [line for line in text.splitlines() if line.strip()]
    if numbered := _by_number(lines) or (_has_heading(lines) and _by_number(lines[1:])):
        return numbered
    cells = next(csv.reader(lines, skipinitialspace=True)) if len(lines) == 1 else lines
    return tuple(filter(None, map(tidy, cells)))


def _has_heading(lines: Sequence[str]) -> bool:
    return bool(lines and re.search(r"\w\s*[,;\t]\s*\w", lines[0]))


def _by_number(lines: Sequence[str]) -> tuple[str, ...]:
    """Read lines such as "2,cat" or "cat: 2" in the order of their numbers, from 0 or 1."""
    for pattern in _NUMBERED if lines[1:] else ():
        pairs = [re.fullmatch(pattern, line.strip()) for line in lines]
        names = {int(each["number"]): tidy(each["name"].strip("\"' ")) for each in pairs if each}
        if names.keys() in ({*range(len(lines))}, {*range(1, len(lines) + 1)}):
            return tuple(names[number] for number in sorted(names))
    return ()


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
    """Return each label's category, or NO_CATEGORY, preferring the closest spelling.

    Only whole names match: a sea lion is no lion.
    """
    found = [NO_CATEGORY] * len(labels)
    for spell in (lambda name: [tidy(name)], lambda name: _all_names(name)[:1], _all_names):
        wanted: dict[str, list[int]] = {}
        for at, name in enumerate(categories):
            for spelling in spell(name) if at not in found else ():
                wanted.setdefault(spelling, []).append(at)
        for position, label in enumerate(labels):
            meant = {at for spelling in spell(label) for at in wanted.get(spelling, ())}
            if found[position] == NO_CATEGORY and len(meant) == 1:
                (found[position],) = meant
    return tuple(found)


def _all_names(label: str) -> list[str]:
    """ImageNet writes "n02128385 leopard, Panthera pardus", and Teachable Machine "0 Cat"."""
    text = plain_spelling(tidy(label))
    if re.fullmatch(r"-?\d+([.,]0+)?", text):
        return [str(int(re.split("[.,]", text)[0]))]
    numbered = re.fullmatch(r"(n\d{8}|\d+)[\s:.-]+(\D.*)", text)
    names = (numbered[2] if numbered else text).split(",")
    names += [numbered[1]] if numbered and not numbered[1].isdigit() else []
    plain = (re.sub(r"[\s_'\"-]", "", name) for name in names)
    return [re.sub(r"(?<=[a-z]{3})s$", "", name) for name in plain if name]


def usual_orders(categories: Sequence[str]) -> list[tuple[int, ...]]:
    """Return the orders that training scripts give folders: by code point, letter or number."""

    def by_number(name: str) -> list[str | int]:
        parts = re.split(r"([0-9]+)", name.casefold())
        return [int(part) if at % 2 else part for at, part in enumerate(parts)]

    orders = (sorted(categories, key=key) for key in (str, str.casefold, by_number))
    return list(dict.fromkeys(tuple(map(categories.index, order)) for order in orders))


@dataclass(frozen=True)
class OutputNaming:
    """The labels of a model's outputs, and the study's categories that they stand for."""

    labels: tuple[str, ...]
    orders: tuple[tuple[int, ...], ...]
    """The category of each label, under each order that is likely before any image is seen."""
    source: str
    """Where the labels come from. Empty where none names a category."""

    @property
    def known(self) -> Ints:
        return np.setdiff1d(self.orders[0], NO_CATEGORY)


def name_outputs(
    model: str, width: int, found: Mapping[str, Sequence[str]], categories: Sequence[str]
) -> OutputNaming:
    """Label a model's `width` outputs from `found`, whose most trusted source comes first."""
    count, unmatched, misfits = max(2, width), [], {}
    for source, labels in found.items():
        if width == 1 and len(labels) == 1 and len(categories) == 2:
            (positive,) = match_labels(labels, categories)
            other = "the rest" if positive == NO_CATEGORY else categories[1 - positive]
            labels = [other, *labels]
        if len(labels) == count:
            order = match_labels(labels, categories)
            if source == GIVEN and count == len(categories) == 2:
                order = _completed(order)
            if len(set(order) - {NO_CATEGORY}) >= 2:
                _check_spelling(labels, order, categories)
                return OutputNaming(tuple(labels), (order,), source)
            unmatched.append(labels)
            if source == GIVEN:
                break
        elif labels and source == GIVEN:
            raise ModelError(
                f"{model} needs {count:,} labels, one for each of its outputs, and you gave "
                f"{len(labels):,}.{_ONE_SHORT if len(labels) == count - 1 else ''}"
            )
        elif len(set(match_labels(labels, categories)) - {NO_CATEGORY}) >= 2:
            misfits[source] = len(labels)
    for source, length in misfits.items():
        background = _ONE_SHORT if length == count - 1 else ""
        raise ModelError(
            f"{model} has {count:,} outputs, and {source} lists {length:,} labels.{background} Give a "
            "label for each output, in their order."
        )
    if count == len(categories):
        numbers = [f"output {at}" for at in range(count)] if width > 1 else ["low", "high"]
        return OutputNaming(tuple([*unmatched, numbers][0]), tuple(usual_orders(categories)), "")
    if unmatched:
        raise ModelError(
            f"Fewer than two of the labels of {model} ({listed(unmatched[0])}) name a category of "
            f"this study ({listed(categories)}). Give labels that are spelled as the categories are."
        )
    raise ModelError(
        f"{model} has {counted(width, 'output')} and no labels for them, and this study has "
        f"{len(categories):,} categories. Give its labels, in the order of its outputs."
    )


def _check_spelling(labels: Sequence[str], order: Sequence[int], categories: Sequence[str]) -> None:
    """A typing error would count all of a category's images as the model's mistakes."""
    unknown = [name for at, name in enumerate(categories) if at not in order]
    for label, at in zip(labels, order, strict=True) if len(labels) <= len(categories) else ():
        if at == NO_CATEGORY and (hint := close_match(label, unknown)):
            raise ModelError(
                f"The label “{label}” names no category. {hint}Give the labels as the categories "
                "are spelled, and a clearly different name to any that is none of them."
            )


def _completed(pair: tuple[int, ...]) -> tuple[int, ...]:
    """Match the second of two labels to the category that the first has left over."""
    if pair.count(NO_CATEGORY) != 1:
        return pair
    return tuple(1 - max(pair) if at == NO_CATEGORY else at for at in pair)
