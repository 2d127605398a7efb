"""NumPy's .npz, as MedMNIST and Keras distribute it. No pickle is ever loaded."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile

from bovw_studio.arrays import Array
from bovw_studio.datasets.containers.remembering import refusing_damage, remembering
from bovw_studio.datasets.names import part_named
from bovw_studio.errors import DatasetError
from bovw_studio.wording import counted, listed

MAX_BYTES = 4 * 2**30
MAX_IMAGES = 2_000_000

_IMAGES = re.compile(r"(?<![a-z])(images?|imgs?|x|data)(?![a-z])", re.IGNORECASE)
_LABELS = re.compile(r"(?<![a-z])(labels?|targets?|y)(?![a-z])", re.IGNORECASE)


@remembering(files=3)
def npz_images(path: Path) -> list[Array]:
    """Return a file's images, split after split, each (rows, columns) or (rows, columns, 3)."""
    with _opened(path) as arrays:
        return [image for name in _pairs(path, arrays) for image in _images(path, arrays, name)]


def npz_rows(path: Path) -> list[list[object]]:
    """Return a header, and then a row with each image's split and labels."""
    rows: list[list[object]] = []
    with _opened(path) as arrays:
        for images, name in _pairs(path, arrays).items():
            count, labels = _header(arrays, images)[0][0], arrays[name]
            if len(labels) != count:
                raise DatasetError(
                    f"In {path.name}, {images} holds {counted(count, 'image')}, but {name} holds "
                    f"{counted(len(labels), 'label')}."
                )
            side = part_named(_IMAGES.sub("", images).strip("_")) or ""
            labels = labels.astype(str) if labels.dtype.kind == "S" else labels
            rows += ([side, *own] for own in labels.reshape(count, -1).tolist())
    if len(npz_images(path)) != len(rows) or not rows:
        raise DatasetError(f"{path.name} holds no images.")
    width = len(rows[0]) - 1
    return [["split", *(["label"] if width == 1 else map(str, range(width)))], *rows]


@contextmanager
def _opened(path: Path) -> Iterator[NpzFile]:
    with refusing_damage(path), path.open("rb") as file, NpzFile(file, allow_pickle=False) as npz:
        yield npz


def _pairs(path: Path, arrays: NpzFile) -> dict[str, str]:
    """Return the name of each array of labels, by the name of its array of images."""
    labels = {_LABELS.sub("", name): name for name in arrays.files if _LABELS.search(name)}
    sides = {name: _IMAGES.sub("", name) for name in arrays.files if _IMAGES.search(name)}
    pairs = {name: labels[side] for name, side in sides.items() if side in labels}
    if not pairs:
        raise DatasetError(
            f"{path.name} holds {listed(arrays.files) or 'nothing'}, and no pair of arrays such as "
            "train_images and train_labels."
        )
    headers = [_header(arrays, name) for pair in pairs.items() for name in pair]
    if any(dtype.hasobject for _, dtype in headers):
        raise DatasetError(
            f"{path.name} holds pickled objects, which are never loaded. Save plain arrays."
        )
    size = sum(math.prod(shape) * dtype.itemsize for shape, dtype in headers)
    if size > MAX_BYTES or sum(shape[0] for shape, _ in headers[::2]) > MAX_IMAGES:
        raise DatasetError(
            f"{path.name} is past the limits of {MAX_BYTES >> 30} GB unpacked and {MAX_IMAGES:,} "
            "images. Use smaller images, or fewer."
        )
    return pairs


def _header(arrays: NpzFile, name: str) -> tuple[tuple[int, ...], np.dtype[np.generic]]:
    assert arrays.zip
    with arrays.zip.open(f"{name}.npy") as member:
        is_first = npy.read_magic(member) == (1, 0)
        read = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, dtype = read(member)
    return shape, dtype


def _images(path: Path, arrays: NpzFile, name: str) -> Array:
    images = arrays[name]
    if images.ndim == 4 and images.shape[3] not in (1, 3) and images.shape[1] in (1, 3):
        images = images.transpose(0, 2, 3, 1)
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    is_flat = images.ndim == 3 or images.shape[3:] == (3,)
    if not is_flat or 0 in images.shape[1:] or images.dtype.kind not in "uif":
        shape = " × ".join(map(str, images.shape))
        raise DatasetError(
            f"In {path.name}, {name} is {shape} of {images.dtype}, and not grey or RGB images. "
            "Of a volume, save one slice."
        )
    images = np.ascontiguousarray(images)
    images.flags.writeable = False
    return images
