"""The pixels of a dataset's entries, held to the content that was checked."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Bytes, Image
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.decoding import decode_bytes, decode_file, reading_from, scale_down
from bovw_studio.datasets.idx import idx_images, locate
from bovw_studio.datasets.retouches import SUBJECT_ZOOM, KeepSubject, retouched
from bovw_studio.errors import ImageError

CHANGED = "the file has changed since it was checked"


def read_image(root: Path, entry: Entry, max_side: int | None = None) -> Image:
    """The entry's image. Raises ImageError if it is gone, or no longer the one that was checked."""
    zooms = any(isinstance(step, KeepSubject) for step in entry.retouches)
    original = _read_original(
        root, entry, SUBJECT_ZOOM * max_side if max_side and zooms else max_side
    )
    return scale_down(retouched(original, entry.retouches, max_side), max_side)


def _read_original(root: Path, entry: Entry, max_side: int | None) -> Image:
    file, number = locate(entry.path)
    if number is not None:
        return scale_down(_idx_image(root / file, number, entry), max_side)
    if entry.digest:
        return decode_bytes(_file_bytes(root, entry), entry.path, max_side)
    with reading_from(file), (root / file).open("rb") as unchecked:  # It may be of any size.
        return decode_file(unchecked, file, max_side)


def read_bytes(root: Path, entry: Entry) -> bytes | None:
    """The entry's own file, verified as in `read_image`. None for an image inside an IDX file."""
    return _file_bytes(root, entry) if is_file(entry) else None


def is_file(entry: Entry) -> bool:
    """Whether the image has a file of its own."""
    return locate(entry.path)[1] is None


def file_of(root: Path, entry: Entry) -> Path:
    """The file that holds the image: its own, or an IDX file."""
    return root / locate(entry.path)[0]


def files_of(dataset: Dataset) -> Iterator[Path]:
    """The file of each image. A link may lead outside the dataset's folder."""
    return (file_of(dataset.root, entry) for entry in dataset.entries)


def digest_of(content: bytes | Bytes) -> str:
    return hashlib.sha256(content if isinstance(content, bytes) else content.data).hexdigest()[:16]


def _file_bytes(root: Path, entry: Entry) -> bytes:
    with reading_from(entry.path):
        data = (root / entry.path).read_bytes()
    _verify(entry, data)
    return data


def _idx_image(file: Path, number: int, entry: Entry) -> Image:
    with reading_from(entry.path):
        images = idx_images(file)
    if number >= len(images):
        raise ImageError(entry.path, CHANGED)
    _verify(entry, images[number])
    return np.repeat(images[number, :, :, None], 3, axis=2)


def _verify(entry: Entry, content: bytes | Bytes) -> None:
    if entry.digest and digest_of(content) != entry.digest:
        raise ImageError(entry.path, CHANGED)
