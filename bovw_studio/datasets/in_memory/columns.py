"""Turning whatever holds a program's images into plain columns.

Each kind is known by its attributes, so none of their libraries is imported.
"""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from bovw_studio.datasets.choices import ROLES, Role
from bovw_studio.datasets.tables.headings import columns_headed
from bovw_studio.datasets.tables.sheet import as_text
from bovw_studio.errors import SettingsError
from bovw_studio.wording import listed

Column = str | Iterable[Any] | None
"""A value for each image, or the heading of such a column in a frame."""

_ARGUMENTS: dict[Role, str] = {
    "file": "file_column",
    "label": "labels",
    "split": "split",
    "group": "groups",
}


@dataclass(frozen=True, eq=False)
class ImageColumns:
    """Some images, and what is known of each."""

    images: Iterable[Any]
    """Paths, arrays, PIL images or encoded bytes. It is read once, so that no two need be in memory."""
    count: int
    roles: dict[Role, list[Any]] = field(default_factory=dict)
    """The labels, the split and the groups, where there are any."""
    others: dict[str, list[Any]] = field(default_factory=dict)
    classes: tuple[str, ...] = ()
    """The names that the dataset has for the labels 0, 1, 2 and so on."""

    @property
    def labels(self) -> list[str]:
        """Each image's category, or "" where it has none."""
        return [*map(self._name_of, self.roles.get("label", [None] * self.count))]

    @property
    def sorted_labels(self) -> list[str]:
        """The categories in sorted order, or in that of the dataset's own numbers."""
        given = {each for each in self.roles.get("label", ()) if self._name_of(each)}
        if self.classes and all(isinstance(each, int) for each in given):
            return list(self.classes)
        return [*map(self._name_of, sorted(given, key=lambda each: (isinstance(each, str), each)))]

    def _name_of(self, label: Any) -> str:
        if self.classes and isinstance(label, int):
            return self.classes[label] if 0 <= label < len(self.classes) else ""
        return cell_of(label)


def columns_of(source: Any, given: Mapping[Role, Column]) -> ImageColumns:
    """Read a frame, a dataset or a sequence of images. `given` overrules what it says itself."""
    if (
        isinstance(source, Mapping)
        and source
        and all(hasattr(e, "features") for e in source.values())
    ):
        found = _of_splits(source, given)
    elif hasattr(source, "features") and hasattr(source, "cast_column"):
        found = _of_hugging_face(source, given)
    elif hasattr(source, "columns"):
        found = _of_frame({str(name): list(source[name]) for name in source.columns}, given)
    elif (
        isinstance(source, Sized)
        and hasattr(source, "__getitem__")
        and not isinstance(source, Mapping)
    ):
        found = _of_sequence(source)
    elif isinstance(source, Iterator):
        found = _of_sequence(list(source))
    else:
        raise SettingsError(
            f"The argument “dataset” is a {type(source).__name__}. Give a folder, a data frame, a list "
            "of paths or images, or a dataset of torchvision or Hugging Face. Of a loader, give its dataset."
        )
    if not found.count:
        raise SettingsError("The argument “dataset” holds no images.")
    roles = dict(found.roles)
    for role, column in given.items():
        if role == "split" and isinstance(column, str) and role not in roles:
            roles[role] = [column] * found.count
        elif isinstance(column, str) and role not in (*roles, "file"):
            raise SettingsError(
                f"The argument “{_ARGUMENTS[role]}” must have a value for each image."
            )
        elif column is not None and not isinstance(column, str):
            roles[role] = _values(_ARGUMENTS[role], column, found.count)
    return replace(found, roles=roles)


def cell_of(value: Any) -> str:
    """Return a value as a table would hold it, and "" for any library's missing value."""
    return "" if type(value).__name__ in ("NAType", "NaTType") else as_text(value).strip()


def _values(argument: str, column: Iterable[Any], count: int) -> list[Any]:
    values = [*map(_plain, column)] if isinstance(column, Iterable) else []
    if len(values) != count:
        raise SettingsError(
            f"The argument “{argument}” has {len(values):,} values, and there are {count:,} images."
        )
    if any(isinstance(each, list | tuple | dict) for each in values):
        raise SettingsError(
            f"The argument “{argument}” has several values for an image. Give one, as argmax would."
        )
    return values


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _headings(header: Sequence[str], given: Mapping[Role, Column]) -> dict[Role, str]:
    """Take each role's column as the user names it, or else by a usual heading."""
    found: dict[Role, str] = {}
    for role in ROLES:
        named = given.get(role)
        if isinstance(named, str) and named in header:
            found[role] = named
        elif isinstance(named, str) and not (role == "split" and named == "test"):
            raise SettingsError(
                f"The argument “{_ARGUMENTS[role]}” names no column. There are {listed(header, 12)}."
            )
        elif named is None and (usual := columns_headed(list(header), role)):
            found[role] = header[usual[0]]
    return found


def _of_frame(frame: dict[str, list[Any]], given: Mapping[Role, Column]) -> ImageColumns:
    headings = _headings(list(frame), given)
    if "file" not in headings:
        raise SettingsError(
            f"The frame has no column “path”. Name one of {listed(list(frame), 12)} as “file_column”."
        )
    images = frame[headings.pop("file")]
    if "label" not in headings and given.get("label") is None and len(frame) > 1:
        raise SettingsError(
            f"The frame has no column “label”. Name one of {listed(list(frame), 12)} as “labels”."
        )
    roles = {
        role: _values(_ARGUMENTS[role], frame[name], len(images)) for role, name in headings.items()
    }
    others = {
        n: own for n, own in frame.items() if own is not images and n not in headings.values()
    }
    return ImageColumns(images, len(images), roles, others)


def _of_hugging_face(dataset: Any, given: Mapping[Role, Column]) -> ImageColumns:
    dataset, features = dataset.with_format(None), dataset.features
    pictures, labelling = (
        [name for name, each in features.items() if type(each).__name__ == kind]
        for kind in ("Image", "ClassLabel")
    )
    usual: dict[Role, Column] = {"file": next(iter(pictures), None)}
    if len(labelling) == 1 and given.get("label") is None:
        usual["label"] = labelling[0]
    given = usual | {role: each for role, each in given.items() if each is not None}
    frame = {
        name: [""] * len(dataset) if name in pictures else list(dataset[name]) for name in features
    }
    found, label = _of_frame(frame, given), _headings(list(frame), given).get("label")
    found = replace(found, classes=tuple(getattr(features.get(label), "names", ())))
    if (column := given["file"]) not in pictures:
        return found
    files = dataset.select_columns(column).cast_column(
        column, replace(features[column], decode=False)
    )
    return replace(found, images=(row[column]["bytes"] or row[column]["path"] for row in files))


def _of_splits(splits: Mapping[str, Any], given: Mapping[Role, Column]) -> ImageColumns:
    parts = [_of_hugging_face(each, given) for each in splits.values()]
    roles = {role: [*chain(*(each.roles[role] for each in parts))] for role in parts[0].roles}
    roles["split"] = [
        str(name) for name, each in zip(splits, parts, strict=True) for _ in range(each.count)
    ]
    others = {name: [*chain(*(each.others[name] for each in parts))] for name in parts[0].others}
    images, count = chain(*(each.images for each in parts)), sum(each.count for each in parts)
    return ImageColumns(images, count, roles, others, parts[0].classes)


def _of_sequence(source: Any) -> ImageColumns:
    """A torchvision dataset gives its files, or else its images as they are before its transform."""
    rows: Sequence[int] = range(len(source))
    while hasattr(source, "dataset") and hasattr(source, "indices"):
        source, rows = source.dataset, [int(source.indices[row]) for row in rows]
    classes = tuple(map(str, getattr(source, "classes", ())))
    if getattr(source, "transform", None):
        source = copy.copy(source)
        source.transform = None
    items = source.to_list() if hasattr(source, "to_list") else getattr(source, "samples", source)
    if not (rows and isinstance(items[rows[0]], tuple)):
        return ImageColumns((items[row] for row in rows), len(rows))
    labels = _values("dataset", (items[row][1] for row in rows), len(rows))
    return ImageColumns((items[row][0] for row in rows), len(rows), {"label": labels}, {}, classes)
