"""A study and its audit on Caltech-101, and on ten times as many images made from it.

    python -m benchmarks.scale CALTECH [--preset paper] [--categories N]

The made images take about 1.3 GB of the temporary folder.
"""

import argparse
import shutil
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image

from benchmarks.running import audit, compile_kernels, print_table, study
from bovw_studio.arrays import Image
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.work.workers import in_chunks, working

TILES = 4
"""Along each side."""


def write_dataset(caltech: Path, folder: Path, categories: int | None, times: int) -> int:
    """The originals, and puzzles of them up to so many `times` their number, which it returns."""
    with working(caltech) as work:
        dataset = list_dataset(caltech, work.progress)
        chosen = dataset.categories[::-1][:categories]
        entries = [entry for entry in dataset.entries if entry.category in chosen]
        list(work.spread(partial(_write, caltech, folder, times), in_chunks(entries, 50)))
    return times * len(entries)


def _write(caltech: Path, folder: Path, times: int, entries: Sequence[Entry]) -> None:
    for entry in entries:
        path, image = folder / entry.path, read_image(caltech, entry)
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(caltech / entry.path, path)
        for seed in range(1, times):
            PIL.Image.fromarray(_puzzle(image, seed)).save(f"{path}-{seed}.jpg")


def _puzzle(image: Image, seed: int) -> Image:
    """Its tiles, shuffled. Crops or tints would make every image a copy, as few datasets do."""
    rows, columns = (side - side % TILES for side in image.shape[:2])
    strips = np.vsplit(image[:rows, :columns], TILES)
    tiles = np.array([tile for strip in strips for tile in np.hsplit(strip, TILES)])
    shuffled = np.random.default_rng(seed).permutation(tiles)
    return np.vstack([np.hstack(list(strip)) for strip in np.split(shuffled, TILES)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caltech", type=Path)
    parser.add_argument("--preset", default="paper")
    parser.add_argument("--categories", type=int, help="Only so many, from the last one back.")
    arguments = parser.parse_args()
    compile_kernels()
    rows, totals = [], []
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as name:
            dataset, scratch = Path(name, "dataset"), Path(name, "scratch")
            images = write_dataset(arguments.caltech, dataset, arguments.categories, times)
            runs = study(dataset, scratch, "--preset", arguments.preset), audit(scratch)
        totals.append(sum(run.seconds for run in runs))
        memory, ratio = max(run.gigabytes for run in runs), totals[-1] / totals[0]
        seconds = [f"{run.seconds:.0f}" for run in runs]
        rows.append([f"{images:,}", *seconds, f"{ratio:.1f}", f"{memory:.2f}"])
        longest = (runs[0].stages + runs[1].stages).most_common(10)
        print(*(f"{stage}: {seconds:.0f} s" for stage, seconds in longest), sep="; ", flush=True)
    print_table(["Images", "Study, s", "Audit, s", "Ratio of both to the first", "Peak GB"], rows)


if __name__ == "__main__":
    main()
