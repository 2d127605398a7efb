"""IDX files, in which MNIST and its relatives keep all their images and labels."""

import gzip
import math
import re
import struct
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from bovw_studio.arrays import Bytes
from bovw_studio.datasets.containers.remembering import remembering
from bovw_studio.datasets.dataset import Dataset, Entry, Skipped, natural_order
from bovw_studio.datasets.names import part_named
from bovw_studio.errors import DatasetError, ImageError
from bovw_studio.wording import counted, listed
from bovw_studio.work.progress import Progress

MAX_BYTES = 2 * 2**30

_NAME = re.compile(
    r"(?P<set>.*?)[-_.]?(?P<kind>images|labels)[-_.](idx[13]?([-_.]?ubyte)?|ubyte)(\.gz)?",
    re.IGNORECASE,
)
_UNSIGNED_BYTES = b"\0\0\x08"
_GZIP = b"\x1f\x8b"
_BLOCK = 2**22


def is_idx(path: str) -> bool:
    """Return whether a file is named as MNIST's are, such as train-images-idx3-ubyte.gz."""
    return bool(_NAME.fullmatch(path.rpartition("/")[2]))


@remembering(files=4)
def idx_images(path: Path) -> Bytes:
    """Return a file's images, read-only and shaped (count, rows, columns)."""
    return _read(path, dimensions=3)


def from_idx(root: Path, files: Sequence[str], progress: Progress) -> Dataset:
    """Return the dataset in these IDX files, split as their names say."""
    sets: dict[tuple[str, str], dict[str, str]] = {}
    skipped = []
    for file in sorted(files, key=len):  # The shortest name is the unpacked copy.
        path = PurePosixPath(file)
        name = _NAME.fullmatch(path.name)
        assert name
        # Unpacking tools put each file in a folder of its own name.
        folder = path.parent.parent if is_idx(path.parent.name) else path.parent
        pair = sets.setdefault((str(folder), name["set"].lower()), {})
        used = pair.setdefault(name["kind"].lower(), file)
        if used != file:
            skipped.append(Skipped(file, f"{used} is used in its place"))
    pairs = {part_named(name): pair for (_, name), pair in sets.items()}
    if len(pairs) < len(sets):
        names = listed(sorted(min(pair.values()) for pair in sets.values()))
        raise DatasetError(
            f"{root} holds the IDX files of several datasets: {names}. "
            "Put each dataset in a folder of its own, and open that."
        )
    entries = []
    for part, pair in sorted(pairs.items(), key=lambda item: natural_order(min(item[1].values()))):
        progress.check()
        labels = _labels(root, pair)
        entries += [Entry(f"{pair['images']}#{n}", label, part) for n, label in enumerate(labels)]
    read = tuple(file for pair in sets.values() for file in pair.values())
    layout = "IDX files, with their own split." if len(sets) > 1 else "IDX files."
    origins = {"labels": "the IDX files"} | ({"split": "the files' names"} if len(sets) > 1 else {})
    return Dataset(root, tuple(entries), tuple(skipped), layout, tables=read, origins=origins)


def _labels(root: Path, pair: dict[str, str]) -> list[str]:
    """Return the labels of a pair of files, after checking that each label has its image."""
    if len(pair) == 1:
        kind = "labels" if "images" in pair else "images"
        raise DatasetError(f"{min(pair.values())} has no file of {kind}. Put that beside it.")
    try:
        labels = _read(root / pair["labels"], dimensions=1)
        images = idx_images(root / pair["images"])
    except ImageError as error:
        raise DatasetError(f"{error}. Download or copy it again.") from error
    except OSError as error:
        raise DatasetError(f"Cannot read {error.filename}: {error.strerror}.") from error
    if len(images) != len(labels):
        raise DatasetError(
            f"{pair['images']} holds {counted(len(images), 'image')}, but {pair['labels']} holds "
            f"{counted(len(labels), 'label')}. Use two files that belong together."
        )
    return list(map(str, labels.tolist()))


def _read(path: Path, dimensions: int) -> Bytes:
    refusal = partial(ImageError, str(path))
    with path.open("rb") as raw:
        # By content, since browsers unpack a download and keep its name.
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
        try:
            magic, *shape = struct.unpack(f">4s{dimensions}I", file.read(4 + 4 * dimensions))
            if magic != _UNSIGNED_BYTES + bytes([dimensions]):
                raise refusal(f"not an IDX file of 8-bit {'images' if shape[1:] else 'labels'}")
            size = math.prod(shape)
            if not 0 < size <= MAX_BYTES:
                claim = " × ".join(f"{length:,}" for length in shape)
                raise refusal(f"its header claims {claim} bytes, and the limits are 1 byte to 2 GB")
            data = bytearray()  # Grown by blocks, so that a false header allocates nothing.
            while len(data) <= size and (block := file.read(_BLOCK)):
                data += block
        except (EOFError, struct.error, zlib.error, gzip.BadGzipFile) as error:
            raise refusal("the file is truncated or damaged") from error
    if len(data) != size:
        fault = "truncated: it is shorter" if len(data) < size else "damaged: it is longer"
        raise refusal(f"the file is {fault} than its header says")
    values = np.frombuffer(data, np.uint8).reshape(shape)
    values.flags.writeable = False
    return values
