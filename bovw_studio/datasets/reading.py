"""The pixels of a dataset's entries."""

from pathlib import Path

from bovw_studio.arrays import Image
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.decoding import decode_image


def read_image(root: Path, entry: Entry, max_side: int | None = None) -> Image:
    return decode_image(root / entry.path, max_side)
