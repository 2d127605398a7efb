"""Frozen dataclasses in a zip of JSON and .npy arrays. Nothing in such a file can run code.

The dataclasses' annotations are the schema, and their `__post_init__` checks run on loading. Where
a field may hold one of several classes, each has a `tag`, so that no class's name is ever stored.
"""

import json
import math
import threading
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, is_dataclass
from functools import cache
from inspect import isabstract
from pathlib import Path
from types import NoneType, UnionType
from typing import IO, Any, TypeVar, get_args, get_origin

import cattrs
import numpy as np

from bovw_studio.arrays import Array, require

T = TypeVar("T")

CONTENTS = "contents.json"
TAG = "type"
MAX_UNPACKED_BYTES = 8 * 2**30
MAX_JSON_BYTES = 2**29

Subclasses = Mapping[type, Sequence[type]]
"""For each abstract class that a field names, the classes that it may hold."""

# NumPy parses a header with `ast`, which in Python 3.11 fails if two threads are in it at once.
_PARSING_HEADER = threading.Lock()


@dataclass
class Members:
    """An archive as it is stored, before any class has seen it."""

    contents: Any
    """The JSON, which gives each array by its name."""
    arrays: dict[str, Array]


_ARRAY_WRITER = ContextVar[Callable[[Array], str]]("array writer")
_READING = ContextVar[tuple[Members, Subclasses]]("archive being read")


def write_archive(archive: zipfile.ZipFile, value: object, kind: Any) -> None:
    """Add a value of the annotated type `kind` to an open zip."""
    names: dict[int, str] = {}

    def write_array(array: Array) -> str:
        if id(array) not in names:
            names[id(array)] = f"arrays/{len(names)}.npy"
            with archive.open(names[id(array)], "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)
        return names[id(array)]

    token = _ARRAY_WRITER.set(write_array)
    try:
        archive.writestr(CONTENTS, json.dumps(_converter().unstructure(value, kind)))
    finally:
        _ARRAY_WRITER.reset(token)


def read_members(archive: zipfile.ZipFile) -> Members:
    """Read what `write_archive` wrote. Damage may raise any kind of exception."""
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES or archive.getinfo(CONTENTS).file_size > MAX_JSON_BYTES:
        raise ValueError(f"it would unpack to {unpacked / 2**30:,.1f} GB, which is past the limit")
    arrays = {}
    for info in archive.infolist():
        if info.filename.endswith(".npy"):
            with archive.open(info) as member:
                arrays[info.filename] = _read_array(member, info.file_size)
    return Members(json.loads(archive.read(CONTENTS)), arrays)


def structure(members: Members, kind: type[T], subclasses: Subclasses | None = None) -> T:
    """Build the value of the annotated type `kind`. Damage may raise any kind of exception."""
    token = _READING.set((members, subclasses or {}))
    try:
        return _converter().structure(members.contents, kind)
    finally:
        _READING.reset(token)


@cache
def _converter() -> cattrs.Converter:
    """There is only one, since making it takes longer than reading an image's tokens does."""

    def write_choice(chosen: Any) -> Any:
        return None if chosen is None else {TAG: chosen.tag, **converter.unstructure(chosen)}

    def read_array(name: str, annotation: Any) -> Array:
        (scalar,), array = get_args(get_args(annotation)[1]), _READING.get()[0].arrays[name]
        require(scalar is Any or array.dtype == scalar, f"number type in {name}")
        return array

    def read_choice(data: Any, annotation: Any) -> Any:
        if data is None and NoneType in get_args(annotation):
            return None
        return converter.structure(data, choices(annotation, _READING.get()[1])[data[TAG]])

    converter = cattrs.Converter(detailed_validation=False)
    converter.register_unstructure_hook(Path, Path.as_posix)
    converter.register_unstructure_hook_func(is_array, lambda array: _ARRAY_WRITER.get()(array))
    converter.register_unstructure_hook_func(is_choice, write_choice)
    converter.register_structure_hook_func(is_array, read_array)
    converter.register_structure_hook_func(is_choice, read_choice)
    return converter


def is_array(annotation: Any) -> bool:
    """Say whether a field's annotation names a NumPy array."""
    return annotation is np.ndarray or get_origin(annotation) is np.ndarray


def is_choice(annotation: Any) -> bool:
    """Whether the annotation leaves open which dataclass a value is, so that it needs a tag."""
    options = _options(annotation)
    return any(map(isabstract, options)) or (len(options) > 1 and all(map(is_dataclass, options)))


def choices(annotation: Any, subclasses: Subclasses) -> dict[str, Any]:
    """The classes that an annotation allows, by their tags."""
    allowed: list[Any] = []
    for option in _options(annotation):
        allowed += subclasses.get(option, ()) if isabstract(option) else [option]
    return {each.tag: each for each in allowed}


def _options(annotation: Any) -> list[Any]:
    options = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
    return [option for option in options if option is not NoneType]


def _read_array(member: IO[bytes], size: int) -> Array:
    """Read an array, but allocate nothing on the word of its header alone."""
    np.lib.format.read_magic(member)
    with _PARSING_HEADER:
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(member)
    require(dtype.kind in "biuf" and dtype.isnative, "number type")
    require(math.prod(shape) * dtype.itemsize == size - member.tell(), "array size")
    # A copy, since kernels are compiled for arrays that may be written to.
    values = np.frombuffer(member.read(), dtype).copy()
    return values.reshape(shape, order="F" if by_columns else "C")
