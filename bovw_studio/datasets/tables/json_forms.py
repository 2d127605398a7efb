"""JSON and JSON Lines, in the forms that labelling tools and pandas write."""

import json
import re
from collections.abc import Iterator
from typing import Any

from bovw_studio.datasets.dataset import Skipped
from bovw_studio.datasets.names import part_named
from bovw_studio.datasets.tables.annotated import Annotated, AnnotationSheet
from bovw_studio.datasets.tables.headings import ANNOTATION, columns_headed, count_roles
from bovw_studio.datasets.tables.sheet import Sheet, UnreadableTableError, check_size

Record = dict[str, Any]

_FILE = "file"
_OBJECT_PER_LINE = re.compile(r"\{.*\}\s*\n\{")
"""pandas and Hugging Face also write JSON Lines under the name .json."""


def json_sheet(path: str, text: str) -> Sheet:
    """Read JSON or JSON Lines as a sheet. Raises UnreadableTableError."""
    if _OBJECT_PER_LINE.match(text) or not path.lower().endswith(".json"):
        text = (
            "[" + re.sub(r"\n\s*", r",\g<0>", text.strip()) + "]"
        )  # The lines keep their numbers.
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        where = f" on line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise UnreadableTableError(f"{path} is not valid JSON{where}. Mend it.", text) from error
    try:
        if isinstance(value, dict) and value.keys() >= {"images", "annotations", "categories"}:
            return _coco_sheet(path, value)
        records = _records(value)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        records = []
    if not records:
        raise UnreadableTableError(
            f"{path} is in no known form. Write a list of objects with a file and a label.", text
        )
    header = list(dict.fromkeys(key for record in records for key in record))
    check_size(path, len(header) * len(records))
    return Sheet.of_records(path, header, ([*map(each.get, header)] for each in records))


def _records(value: Any) -> list[Record]:
    match value:
        case [{"data": dict(), "annotations": list()}, *_]:
            return [*map(_of_label_studio, value)]
        case [dict(), *_]:
            return [*map(_flat, value)]
        case [[_, _, *_], *_]:
            return [{_FILE: file, ANNOTATION: label} for file, *_, label in value]
        case [str(), *_]:
            return [{_FILE: file} for file in value]
        case {"labels": dict() as labels, "classes": list() | None as names}:  # FiftyOne.
            return [{_FILE: file, "label": _named(own, names)} for file, own in labels.items()]
        case {"columns": list() as header, "data": list() as rows}:
            return [dict(zip(header, row, strict=True)) for row in rows]
        case dict() if value:
            return _of_object(value)
    return []


def _of_object(value: Record) -> list[Record]:
    keys, members = list(value), list(value.values())
    if all(map(part_named, keys)):
        return [each | {"split": side} for side in keys for each in _records(value[side])]
    if count_roles(keys) and (columns := _as_columns(value)):
        return columns
    lists = [key for key in keys if isinstance(value[key], list | dict) and value[key]]
    if len(lists) == 1 and not _is_by_file(value):  # Beside a version or a description.
        return _records(value[lists[0]])
    if all(isinstance(member, dict) for member in members):
        return [{_FILE: key} | _flat(value[key]) for key in keys]
    if _is_by_file(value):
        return [{_FILE: key, ANNOTATION: value[key]} for key in keys]
    return [{_FILE: file, ANNOTATION: key} for key in lists for file in value[key]]


def _is_by_file(value: Record) -> bool:
    """Tell labels by file from lists of files by label, in which no item comes twice."""
    items = [item for own in value.values() if isinstance(own, list) for item in own]
    is_nested = any(isinstance(item, list | dict) for item in items)
    if is_nested or any(isinstance(own, dict) for own in value.values()):
        return False
    return all("." in key for key in value) or 2 * len(set(items)) <= len(items)


def _as_columns(value: Record) -> list[Record]:
    """Return the records of an object that holds columns, as lists or by row number."""
    columns = [dict(enumerate(own)) if isinstance(own, list) else own for own in value.values()]
    are_alike = all(isinstance(own, dict) and own.keys() == columns[0].keys() for own in columns)
    if not (are_alike and columns_headed(list(value), "file")):
        return []
    return [dict(zip(value, (own[row] for own in columns), strict=True)) for row in columns[0]]


def _coco_sheet(path: str, value: Record) -> AnnotationSheet:
    """An annotation with no box is a tag, as in COCO Camera Traps. An outline counts by its box."""
    names = {each["id"]: each["name"] for each in value["categories"]}
    images, strays = {}, []
    for each in map(_flat, value["images"]):
        images[each["id"]] = Annotated(str(each.pop("file_name")), fields=each)
    for at, annotation in enumerate(value["annotations"], 1):
        if not (image := images.get(annotation.get("image_id"))):
            strays.append(
                Skipped(f"{path}#{at}", "an annotation whose image the file does not list")
            )
            continue
        for thing in annotation.get("segments_info", [annotation]):
            if (number := thing.get("category_id")) not in names:
                image.add_fault(f"its category {number} is not listed in {path}")
            elif thing.get("bbox"):
                size = map(image.fields.get, ("width", "height"))
                image.add_box(names[number], _edges(thing["bbox"]), size)
            else:
                image.tags.append(str(names[number]))
    return AnnotationSheet.of(path, [*images.values()], faults=strays)


def _edges(bbox: Any) -> Iterator[float]:
    left, top, width, height = map(float, bbox)
    yield from (left, top, left + width, top + height)


def _of_label_studio(task: Record) -> Record:
    results = (result for each in task["annotations"] for result in each["result"])
    chosen = (choice for result in results for choice in result["value"].get("choices", ()))
    return {**task["data"], "choice": [*dict.fromkeys(chosen)]}


def _named(label: Any, names: list[str] | None) -> Any:
    if isinstance(label, list):
        return [_named(each, names) for each in label]
    label = label.get("label") if isinstance(label, dict) else label
    return dict(enumerate(names)).get(label) if names and isinstance(label, int) else label


def _flat(record: Record) -> Record:
    """Lift the fields of any nested object into the record itself."""
    inner = (own for own in record.values() if isinstance(own, dict))
    plain = {key: own for key, own in record.items() if not isinstance(own, dict)}
    return {key: own for each in inner for key, own in each.items()} | plain
