"""Reading a Parquet file's images in shuffled order, against the same images in folders.

python -m benchmarks.parquet FOLDER [--images N] [--row-group N]
"""

import argparse
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow
import pyarrow.parquet

from benchmarks.running import print_table
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.work.progress import Progress


def seconds_to_read(root: Path) -> float:
    entries = list_dataset(root, Progress()).entries
    began = time.perf_counter()
    for row in np.random.default_rng(0).permutation(len(entries)):
        read_image(root, entries[row])
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="its JPEG files are repeated to make up the number"
    )
    parser.add_argument("--images", type=int, default=20_000)
    parser.add_argument("--row-group", type=int, default=1_000)
    given = parser.parse_args()
    files = islice(cycle(sorted(given.folder.rglob("*.jpg"))), given.images)
    # Bytes past a JPEG's end are ignored, and keep a repeated image from being stored once.
    images = [file.read_bytes() + str(at).encode() for at, file in enumerate(files)]
    with TemporaryDirectory() as scratch:
        folders, packed = Path(scratch, "folders"), Path(scratch, "images.parquet")
        for at, image in enumerate(images):
            (folder := folders / "ab"[at % 2]).mkdir(parents=True, exist_ok=True)
            (folder / f"{at}.jpg").write_bytes(image)
        table = pyarrow.table({"image": images, "label": np.arange(len(images)) % 2})
        pyarrow.parquet.write_table(table, packed, row_group_size=given.row_group)
        plain, ours = seconds_to_read(folders), seconds_to_read(packed)
        size = f"{packed.stat().st_size / 2**30:.2f} GB"
    cells = [f"{len(images):,}", size, f"{plain:.1f} s", f"{ours:.1f} s", f"{ours / plain:.2f}"]
    print_table(["Images", "Size", "Folders", "Parquet", "Ratio"], [cells])


if __name__ == "__main__":
    main()
