"""The first verdict on 10,000 images that are made from a dataset, and on ten times as many.

    python -m benchmarks.scale DATASET [--images 10000] [--preset learned]

The made images take about 2.5 GB of the temporary folder, and the cache 4 GB.
"""

import argparse
import hashlib
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image

from benchmarks.running import bovw, compile_kernels, print_table
from bovw_studio.arrays import Image
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.work.workers import in_chunks, working

TILES = 4
"""Along each side."""


def write_dataset(source: Path, folder: Path, images: int) -> None:
    """Write so many images: each original once, and then puzzles of them in turn."""
    with working(source) as work:
        entries = list_dataset(source, work.progress).entries
        turns = np.random.default_rng(0).permutation(len(entries))
        counts = images // len(entries) + (turns < images % len(entries))
        jobs = in_chunks([*zip(entries, counts.tolist(), strict=True)], 50)
        list(work.spread(partial(_write, source, folder), jobs))


def _write(source: Path, folder: Path, jobs: Sequence[tuple[Entry, int]]) -> None:
    for entry, count in jobs:
        path, image = folder / entry.path, read_image(source, entry)
        path.parent.mkdir(parents=True, exist_ok=True)
        for turn in range(count):
            # Names that shared a stem would be found as hidden groups.
            name = hashlib.sha256(f"{entry.path}{turn}".encode()).hexdigest()[:16]
            made = _puzzle(image, int(name, 16)) if turn else image
            PIL.Image.fromarray(made).save(path.with_name(f"{name}.jpg"))


def _puzzle(image: Image, seed: int) -> Image:
    """Its tiles, shuffled. Crops or tints would make every image a copy, as few datasets do."""
    rows, columns = (side - side % TILES for side in image.shape[:2])
    strips = np.vsplit(image[:rows, :columns], TILES)
    tiles = np.array([tile for strip in strips for tile in np.hsplit(strip, TILES)])
    shuffled = np.random.default_rng(seed).permutation(tiles)
    return np.vstack([np.hstack(list(strip)) for strip in np.split(shuffled, TILES)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--preset", default="learned")
    given = parser.parse_args()
    compile_kernels()
    runs = {}
    for images in (given.images, 10 * given.images):
        with tempfile.TemporaryDirectory() as name:
            dataset, project = Path(name, "dataset"), Path(name, "p.bovw")
            write_dataset(given.dataset, dataset, images)
            options = "--preset", given.preset, "-o", project, "--cache-dir", name
            run = runs[images] = bovw("audit", dataset, *options)
        times = (f"{stage}: {seconds:.0f} s" for stage, seconds in run.stages.most_common(12))
        print(f"{run.seconds:.0f} s", *times, sep="; ")
        peaks = (f"{stage}: {size / 2**30:.2f} GB" for stage, size in run.peaks.most_common(6))
        print(run.output["summary"]["level"], *peaks, sep="; ", flush=True)
    first = runs[given.images].seconds
    rows = [
        [f"{images:,}", f"{run.seconds:.0f}", f"{run.seconds / first:.1f}", f"{run.gigabytes:.2f}"]
        for images, run in runs.items()
    ]
    print_table(["Images", "Seconds", "Ratio", "Peak GB"], rows)


if __name__ == "__main__":
    main()
