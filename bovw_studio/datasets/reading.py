"""The pixels of a dataset's entries, held to the content that was checked."""

import hashlib
import io
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import PIL.Image
from cachetools import LRUCache, cached

from bovw_studio.arrays import Array, Image
from bovw_studio.datasets.boxes import BadBoxError, Box, source_of
from bovw_studio.datasets.containers.packs import holds_arrays, locate, packed_images
from bovw_studio.datasets.containers.remembering import stamp_of
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.decoding import decode_array, decode_file, reading_from, scale_down
from bovw_studio.datasets.files import find_file, open_file
from bovw_studio.datasets.formats import FORMATS, scientific_format
from bovw_studio.datasets.pixels.ranges import Rendering
from bovw_studio.datasets.retouches import SUBJECT_ZOOM, KeepSubject, retouched
from bovw_studio.errors import ChangedImageError, ImageError
from bovw_studio.work.workers import Work

_IMAGES_WORTH_HELPERS = 1_000
_SOURCE_BYTES = 2**28


def read_image(root: Path, entry: Entry, max_side: int | None = None) -> Image:
    """The entry's image. Raises ImageError if it is gone, or no longer the one that was checked."""
    zooms = any(isinstance(step, KeepSubject) for step in entry.retouches)
    original = _read_original(
        root, entry, SUBJECT_ZOOM * max_side if max_side and zooms else max_side
    )
    return scale_down(retouched(original, entry.retouches, max_side), max_side)


def _read_original(root: Path, entry: Entry, max_side: int | None) -> Image:
    if entry.crop:
        return scale_down(_read_crop(root, entry, entry.crop), max_side)
    if is_array(entry.path):
        values = read_packed(root, entry.path)
        assert not isinstance(values, bytes)
        _verify(entry, values)
        return decode_array(values, max_side, entry.rendering)
    # An unchecked file may be of any size, so it is not read whole.
    data = read_bytes(root, entry) if entry.digest else None
    with opened(root, entry.path) if data is None else io.BytesIO(data) as file:
        return decode_file(file, entry.path, max_side, entry.rendering)


def _read_crop(root: Path, entry: Entry, box: Box) -> Image:
    source = source_of(entry.path)
    with reading_from(entry.path):
        digest, image = _source(root, source, stamp_of(file_of(root, source)), entry.rendering)
    try:  # The window shows a box before the check has fitted it.
        box = box if entry.digest else box.fitted(*image.shape[:2])
    except BadBoxError as error:
        raise ImageError(entry.path, f"it {error}") from error
    if entry.digest not in ("", digest_of_crop(digest, box)):
        raise ChangedImageError(entry.path)
    return image[box.window(*image.shape[:2])].copy()


@cached(LRUCache(_SOURCE_BYTES, lambda found: found[1].nbytes), condition=threading.Condition())
def _source(root: Path, path: str, _stamp: str, rendering: Rendering | None) -> tuple[str, Image]:
    """An image's digest and pixels, kept since its other boxes come next."""
    with opened(root, path) as file:
        image = decode_file(file, path, None, rendering)
        file.seek(0)
        return digest_of(file.read()), image


def read_bytes(root: Path, entry: Entry) -> bytes | None:
    """The entry's image file, verified as in `read_image`. None where it is bare pixels."""
    if is_array(entry.path) or entry.crop:
        return None
    with opened(root, entry.path) as file:
        data = file.read()
    _verify(entry, data)
    return data


@contextmanager
def opened(root: Path, path: str) -> Iterator[BinaryIO]:
    """An image file: on disk, in an archive, or in a pack."""
    with reading_from(path):
        name, number = locate(path)
        data = None if number is None else read_packed(root, path)
        with io.BytesIO(data) if isinstance(data, bytes) else open_file(root, name) as file:
            yield file


@contextmanager
def header_of(root: Path, entry: Entry) -> Iterator[tuple[str, PIL.Image.Image | None]]:
    """The file's format, if it is a file, and its header, if Pillow can read that."""
    if is_array(entry.path):
        yield "", None
        return
    with opened(root, entry.path) as file:
        kind = scientific_format(file)
        try:
            picture = None if kind == "DICOM" else PIL.Image.open(file, formats=FORMATS)
        except Exception:  # It passed the check, so tifffile reads it.
            picture = None
        yield kind or (picture and picture.format) or "", picture


def is_array(path: str) -> bool:
    """Say whether an entry is held in its container as pixels, and not as an encoded file."""
    file, number = locate(path)
    return number is not None and holds_arrays(file)


def is_file(entry: Entry) -> bool:
    """Whether the image has a file of its own, in a folder or an archive."""
    return locate(entry.path)[1] is None and not entry.crop


def helped_with(dataset: Dataset, work: Work) -> AbstractContextManager[Work]:
    """Helpers, where they repay their start. Of a pack, each would hold a copy of its own."""
    is_worth_it = len(dataset.entries) >= _IMAGES_WORTH_HELPERS
    return (
        work.helped() if is_worth_it and all(map(is_file, dataset.entries)) else nullcontext(work)
    )


def file_of(root: Path, path: str) -> Path:
    """The file on disk that holds an image."""
    return find_file(root, locate(path)[0])[0]


def files_of(dataset: Dataset) -> Iterator[Path]:
    """The files that hold the images and the labels. Some may lie outside the dataset's folder."""
    paths = dict.fromkeys(locate(entry.path)[0] for entry in dataset.entries)
    paths |= dict.fromkeys(dataset.tables)
    return (file_of(dataset.root, path) for path in paths)


def digest_of(content: bytes | Array) -> str:
    """Return the short hash by which a picture is known, wherever it lies."""
    return hashlib.sha256(content if isinstance(content, bytes) else content.data).hexdigest()[:16]


def digest_of_crop(source: str, box: Box) -> str:
    """Return the digest of a fitted box, from that of its image. Its label and number play no part."""
    return digest_of(f"{source} {box.edges} {box.width:.0f} {box.height:.0f}".encode())


def read_packed(root: Path, path: str) -> bytes | Array:
    """Return one image of a container, as a file's bytes or as pixels."""
    number = locate(path)[1]
    assert number is not None
    with reading_from(path):
        images = packed_images(file_of(root, path))
        if number >= len(images):
            raise ChangedImageError(path)
        return images[number]


def _verify(entry: Entry, content: bytes | Array) -> None:
    if entry.digest and digest_of(content) != entry.digest:
        raise ChangedImageError(entry.path)
