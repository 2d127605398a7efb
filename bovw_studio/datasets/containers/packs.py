"""Packs: files of many numbered images. The path of an image in one is "FILE#NUMBER"."""

from pathlib import Path

from bovw_studio.arrays import Array
from bovw_studio.datasets.boxes import source_of
from bovw_studio.datasets.containers.array_files import HDF5, NPZ, array_images
from bovw_studio.datasets.containers.idx import idx_images, is_idx
from bovw_studio.datasets.containers.parquet import ParquetFile, parquet_at

ARRAY_FILES, PARQUET = (NPZ, *HDF5), ".parquet"
PACKS = (*ARRAY_FILES, PARQUET)


def holds_arrays(pack: str) -> bool:
    """Return whether a pack's images are bare pixels, and not encoded image files."""
    return not pack.lower().endswith(PARQUET)


def locate(path: str) -> tuple[str, int | None]:
    """Return the file that holds an image and, if that is a pack, the image's number in it."""
    file, _, number = path.rpartition("#")
    is_pack = file.lower().endswith(PACKS) or is_idx(file)
    return (file, int(number)) if is_pack and number.isdecimal() else (source_of(path), None)


def packed_images(file: Path) -> Array | list[Array] | ParquetFile:
    """Return a pack's images as a sequence: arrays, or for Parquet the encoded files."""
    if file.suffix.lower() == PARQUET:
        return parquet_at(file)
    return array_images(file) if file.suffix.lower() in ARRAY_FILES else idx_images(file)
