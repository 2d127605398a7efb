"""Frozen dataclasses in a zip of JSON and .npy arrays. Nothing in such a file can run code.

The dataclasses' annotations are the schema, and their `__post_init__` checks run on loading.
"""

import json
import math
import zipfile
from dataclasses import is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import IO, Any, TypeVar, get_args, get_origin

import cattrs
import numpy as np

from bovw_studio.arrays import Array, require

T = TypeVar("T")

CONTENTS = "contents.json"
MAX_UNPACKED_BYTES = 8 * 2**30
MAX_JSON_BYTES = 2**29


def write_archive(archive: zipfile.ZipFile, value: object, kind: Any) -> None:
    """Add a value of the annotated type `kind` to an open zip."""
    names: dict[int, str] = {}

    def write_array(array: Array) -> str:
        if id(array) not in names:
            names[id(array)] = f"arrays/{len(names)}.npy"
            with archive.open(names[id(array)], "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)
        return names[id(array)]

    converter = _converter()
    converter.register_unstructure_hook_func(_is_array, write_array)
    contents = converter.unstructure(value, kind)
    # The streaming encoder is written in Python, so other threads get their turn meanwhile.
    archive.writestr(CONTENTS, "".join(json.JSONEncoder().iterencode(contents)))


def read_archive(archive: zipfile.ZipFile, kind: type[T]) -> T:
    """Read back what `write_archive` wrote. Damage may raise any kind of exception."""
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES or archive.getinfo(CONTENTS).file_size > MAX_JSON_BYTES:
        raise ValueError(f"it would unpack to {unpacked / 2**30:,.1f} GB, which is past the limit")
    arrays: dict[str, Array] = {}

    def read_array(name: str, annotation: Any) -> Array:
        if name not in arrays:
            with archive.open(name) as member:
                arrays[name] = _read_checked(member, archive.getinfo(name).file_size)
        (scalar,) = get_args(get_args(annotation)[1])
        require(scalar is Any or arrays[name].dtype == scalar, f"number type in {name}")
        return arrays[name]

    converter = _converter()
    converter.register_structure_hook_func(_is_array, read_array)
    # A hook in Python, though it does nothing, gives other threads their turn during a long parse.
    contents = json.loads(archive.read(CONTENTS), object_hook=lambda members: members)
    return converter.structure(contents, kind)


def _read_checked(member: IO[bytes], size: int) -> Array:
    """Read an array, but allocate nothing on the word of its header alone."""
    np.lib.format.read_magic(member)
    shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    require(dtype.kind in "biuf", "number type")
    require(math.prod(shape) * dtype.itemsize == size - member.tell(), "array size")
    member.seek(0)
    return np.lib.format.read_array(member, allow_pickle=False)


def _is_array(annotation: Any) -> bool:
    return annotation is np.ndarray or get_origin(annotation) is np.ndarray


def _is_choice_of_dataclasses(annotation: Any) -> bool:
    members = [member for member in get_args(annotation) if member is not NoneType]
    return (
        isinstance(annotation, UnionType) and len(members) > 1 and all(map(is_dataclass, members))
    )


def _converter() -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False)

    def tagged(value: Any) -> Any:
        return value and {"type": type(value).__name__, **converter.unstructure(value)}

    def untagged(data: Any, annotation: Any) -> Any:
        members = {member.__name__: member for member in get_args(annotation)}
        if data is None and NoneType in members.values():
            return None
        return converter.structure(data, members[data["type"]])

    converter.register_unstructure_hook_func(_is_choice_of_dataclasses, tagged)
    converter.register_structure_hook_func(_is_choice_of_dataclasses, untagged)
    converter.register_unstructure_hook(Path, Path.as_posix)
    return converter
