"""Parquet, as Hugging Face distributes it: a column of image files, and class names in the schema."""

import hashlib
import json
import os
import shutil
import threading
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any

from bovw_studio.datasets.containers.remembering import refusing_damage, remembering, stamp_of
from bovw_studio.errors import DatasetError
from bovw_studio.wording import listed

MAX_ROWS = 2_000_000
MAX_GROUP_BYTES = 2**30
"""Of one row group unpacked, which is the least that can be read. Identical images count once."""

MAX_UNPACKED_BYTES = 8 * 2**30
"""Of all the row groups that wait in a temporary file."""
_ROWS_PER_BATCH = 16
_RowGroup = tuple[Path, str, str, int]
"""A file and its stamp, the column of images, and the group's number."""


class ParquetFile:
    """A Parquet file, which acts as a sequence of its encoded images."""

    def __init__(self, path: Path) -> None:
        self._path, self._stamp = path, stamp_of(path)
        with _opened(path) as file:
            groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
            schema = file.schema_arrow
            self._starts = [0, *accumulate(group.num_rows for group in groups)]
            largest = max((group.total_byte_size for group in groups), default=0)
            if len(self) > MAX_ROWS or largest > MAX_GROUP_BYTES:
                raise _too_large(path)
            binary = (field.name for field in schema if _holds_bytes(field.type))
            self._binary = [name for name in binary if not _has_only_paths(file, name)]
        self._others = [name for name in schema.names if name not in self._binary]

    @property
    def has_images(self) -> bool:
        return bool(self._binary)

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, number: int) -> bytes:
        group = bisect_right(self._starts, number) - 1
        key = self._path, self._stamp, self._image_column(), group
        return _UNPACKED.image(key, number - self._starts[group])

    def rows(self) -> list[list[object]]:
        """Return a header and each row's other cells, with class names in place of numbers."""
        if self.has_images:
            self._image_column()
        with _opened(self._path) as file:
            table = file.read(self._others, use_threads=False).to_pydict()
            info = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
            features = info.get("info", {}).get("features", {})
            columns = [_named([*map(_path_in, table[n])], features.get(n)) for n in self._others]
        return [[*self._others], *([each[at] for each in columns] for at in range(len(self)))]

    def _image_column(self) -> str:
        named = [name for name in self._binary if name.lower() in ("image", "img")]
        if len(names := named or self._binary) != 1:
            raise DatasetError(
                f"{self._path.name} has images in {listed(names)}. Call the one to use “image”."
            )
        return names[0]


@remembering(files=1024)
def parquet_at(path: Path) -> ParquetFile:
    """Return the file's reader, which all callers share until the file changes."""
    return ParquetFile(path)


class _Unpacked:
    """Row groups in one temporary file, since Parquet can give no less than a whole one.

    Each is decoded once and in order, however shuffled the images are asked for, and takes no memory.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._places: dict[_RowGroup, list[tuple[int, int]] | None] = {}
        """The start and the size of each image. None for a row group that is past the limit."""

    @cached_property
    def _file(self) -> IO[bytes]:
        return TemporaryFile()

    def image(self, group: _RowGroup, number: int) -> bytes:
        with self._lock:
            if group not in self._places:
                self._places[group] = self._unpack(group)
            if (places := self._places[group]) is None:
                raise _too_large(group[0])
            start, size = places[number]
            self._file.seek(start)
            return self._file.read(size)

    def _unpack(self, group: _RowGroup) -> list[tuple[int, int]] | None:
        """The metadata gives only the encoded size, and an encoding may store a repeated image once."""
        first = self._file.seek(0, os.SEEK_END)
        if first > min(MAX_UNPACKED_BYTES, shutil.disk_usage(gettempdir()).free):
            self._places.clear()
            first = self._file.seek(self._file.truncate(0))
        (path, _, column, number), places, distinct = group, [], dict[bytes, tuple[int, int]]()
        with _opened(path) as file:
            for image in _images_in(file, column, number):
                if (digest := hashlib.sha256(image).digest()) not in distinct:
                    distinct[digest] = self._file.tell(), self._file.write(image)
                if self._file.tell() - first > MAX_GROUP_BYTES:
                    return None
                places.append(distinct[digest])
        return places


_UNPACKED = _Unpacked()


def _has_only_paths(file: Any, column: str) -> bool:
    """Hugging Face writes an image that stays a file as a path with no bytes."""
    first = next(file.iter_batches(1, columns=[column], use_threads=False), None)
    cell = first[column][0].as_py() if first else None
    return isinstance(cell, dict) and not cell["bytes"] and bool(cell.get("path"))


def _images_in(file: Any, column: str, group: int) -> Iterator[bytes]:
    from pyarrow import types

    kind = file.schema_arrow.field(column).type
    # A column of Arrow's dictionary type stays encoded, and each batch would copy the dictionary.
    stays_encoded = types.is_dictionary(kind.field("bytes").type if types.is_struct(kind) else kind)
    rows = file.metadata.row_group(group).num_rows if stays_encoded else _ROWS_PER_BATCH
    for batch in file.iter_batches(rows, [group], [column], use_threads=False):
        for cell in batch[column]:
            value = cell.as_py()
            yield (value["bytes"] if isinstance(value, dict) else value) or b""


def _too_large(path: Path) -> DatasetError:
    return DatasetError(
        f"{path.name} is past the limits of {MAX_ROWS:,} rows and 1 GB in a row group. "
        "Write it in smaller parts."
    )


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise DatasetError(
            f"{path.name} is Parquet, which needs one more package: pip install pyarrow"
        ) from error
    with refusing_damage(path), parquet.ParquetFile(path, page_checksum_verification=True) as file:
        yield file


def _holds_bytes(kind: Any) -> bool:
    from pyarrow import types

    if types.is_struct(kind):
        return kind.get_field_index("bytes") >= 0
    values = kind.value_type if types.is_dictionary(kind) else kind
    return types.is_binary(values) or types.is_large_binary(values)


def _path_in(cell: Any) -> Any:
    return cell.get("path") if isinstance(cell, dict) else cell


def _named(cells: list[Any], feature: Any) -> list[Any]:
    """Replace class numbers with their names. A ClassLabel of −1 is none, as in a hidden test set."""
    while isinstance(feature, list | dict) and "names" not in feature:
        feature = next(iter(feature), None) if isinstance(feature, list) else feature.get("feature")
    if not feature:
        return cells
    names = dict(enumerate(feature["names"]))
    return [
        [*map(names.get, cell)] if isinstance(cell, list) else names.get(cell) for cell in cells
    ]
