"""Files of named arrays: NumPy's .npz and HDF5. No pickle is ever loaded."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile

from bovw_studio.arrays import Array
from bovw_studio.datasets.containers.remembering import refusing_damage, remembering
from bovw_studio.datasets.names import part_named
from bovw_studio.errors import DatasetError
from bovw_studio.wording import counted, listed

NPZ, HDF5 = ".npz", (".h5", ".hdf5")
MAX_BYTES = 4 * 2**30
MAX_IMAGES = 2_000_000

_IMAGES = re.compile(r"(?<![a-z])(images?|imgs?|x|data)(?![a-z/])", re.IGNORECASE)
_LABELS = re.compile(r"(?<![a-z])(labels?|targets?|y)(?![a-z/])", re.IGNORECASE)
_NAMES = re.compile(
    r"(.*[\W_])?((class|label|target|category)_?names|classes|categories)", re.IGNORECASE
)


@dataclass(frozen=True)
class _Stored:
    """An array that has not been read yet."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[], Array]
    is_pickled: bool = False


_Arrays = dict[str, _Stored]


@remembering(files=3)
def array_images(path: Path) -> list[Array]:
    """Return a file's images, split after split, each (rows, columns) or (rows, columns, 3)."""
    with _opened(path) as arrays:
        return [image for name in _pairs(path, arrays) for image in _images(path, arrays, name)]


def array_rows(path: Path) -> list[list[object]]:
    """Return a header, and then a row with each image's split, labels and other values."""
    rows: list[list[object]] = []
    with _opened(path) as arrays:
        pairs = _pairs(path, arrays)
        listing = next((n for n in arrays if _NAMES.fullmatch(n) and n not in pairs.values()), None)
        names = _as_list(arrays[listing].read().ravel()) if listing else []
        for images, name in pairs.items():
            count, labels = arrays[images].shape[0], arrays[name].read()
            if len(labels) != count:
                raise DatasetError(
                    f"In {path.name}, {images} holds {counted(count, 'image')}, but {name} holds "
                    f"{counted(len(labels), 'label')}."
                )
            side = part_named(_IMAGES.sub("", images).strip("_/")) or ""
            rows += ([side, *_as_list(own)] for own in labels.reshape(count, -1))
        others = {
            name: _as_list(own.read())
            for name, own in arrays.items()
            if own.shape == (len(rows),)
            and name not in (listing, *pairs.values())
            and not own.is_pickled
        }
    if len(array_images(path)) != len(rows) or not rows:
        raise DatasetError(f"{path.name} holds no images.")
    width, named = len(rows[0]) - 1, dict[object, object](enumerate(names))
    headings = ["label"] if width == 1 else names if len(names) == width else map(str, range(width))
    # Numbers from 1, or any that the list lacks, would be given the wrong names.
    if width == 1 and named and named.keys() >= {label for _, label in rows} - {-1}:
        rows = [[side, named.get(label)] for side, label in rows]
    table = [["split", *headings, *others]]
    table += ([*row, *(own[at] for own in others.values())] for at, row in enumerate(rows))
    return table if any(side for side, *_ in rows) else [row[1:] for row in table]


def _as_list(values: Array) -> list[Any]:
    return [each.decode() if isinstance(each, bytes) else each for each in values.tolist()]


@contextmanager
def _opened(path: Path) -> Iterator[_Arrays]:
    with refusing_damage(path), path.open("rb") as file:
        if path.suffix.lower() == NPZ:
            with NpzFile(file, allow_pickle=False) as npz:
                yield {name: _in_npz(path, npz, name) for name in npz.files}
            return
        try:
            import h5py
        except ImportError as error:
            raise DatasetError(
                f"{path.name} is HDF5, which needs one more package: pip install h5py"
            ) from error
        with h5py.File(file, "r") as hdf5:
            found: dict[str, Any] = {n: np.asarray(own) for n, own in hdf5.attrs.items()}
            hdf5.visititems(found.__setitem__)
            yield {
                name: _Stored(own.shape, own.dtype, partial(np.asarray, own))
                for name, own in found.items()
                # Storage in other files could make a dataset read any file on the machine.
                if getattr(own, "shape", None) and not getattr(own, "external", None)
            }


def _in_npz(path: Path, npz: NpzFile, name: str) -> _Stored:
    assert npz.zip
    with npz.zip.open(f"{name}.npy") as member:
        is_first = npy.read_magic(member) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, dtype = read_header(member)

    def read() -> Array:
        if dtype.hasobject:
            raise DatasetError(
                f"{path.name} holds pickled objects, which are never loaded. Save plain arrays."
            )
        return npz[name]

    return _Stored(shape, dtype, read, dtype.hasobject)


def _pairs(path: Path, arrays: _Arrays) -> dict[str, str]:
    """Return the name of each array of labels, by the name of its array of images."""
    labels = {_LABELS.sub("", name): name for name in arrays if _LABELS.search(name)}
    sides = {name: _IMAGES.sub("", name) for name in arrays if _IMAGES.search(name)}
    pairs = {name: labels[side] for name, side in sides.items() if side in labels}
    if not pairs:  # Whatever they are called, one stack and one list of its length are a pair.
        stacks = [name for name, own in arrays.items() if len(own.shape) > 2]
        lists = [n for n, own in arrays.items() for s in stacks if own.shape == arrays[s].shape[:1]]
        pairs = {stacks[0]: lists[0]} if len(stacks) == len(lists) == 1 else {}
    if not pairs:
        raise DatasetError(
            f"{path.name} holds {listed([*arrays]) or 'nothing'}, and no pair of arrays such as "
            "train_images and train_labels."
        )
    used = [arrays[name] for pair in pairs.items() for name in pair]
    size = sum(math.prod(each.shape) * each.dtype.itemsize for each in used)
    if size > MAX_BYTES or sum(each.shape[0] for each in used[::2]) > MAX_IMAGES:
        raise DatasetError(
            f"{path.name} is past the limits of {MAX_BYTES >> 30} GB unpacked and {MAX_IMAGES:,} "
            "images. Use smaller images, or fewer."
        )
    return pairs


def _images(path: Path, arrays: _Arrays, name: str) -> Array:
    images = arrays[name].read()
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
