"""The paper's study and its audit on Caltech-101, and on ten times as many images made from it.

    python -m benchmarks.scale CALTECH LARGE

LARGE is a folder for the made images, about 1.3 GB. It is reused if it is there.
"""

import argparse
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from benchmarks.running import bovw, compile_kernels, print_table, study
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.storage.folders import new_folder
from bovw_studio.work.workers import in_chunks, working

TIMES = 10


def enlarge(caltech: Path, large: Path) -> None:
    with working(caltech) as work, new_folder(large) as folder:
        entries = list(enumerate(list_dataset(caltech, work.progress).entries))
        list(work.spread(partial(_write_variants, caltech, folder), in_chunks(entries, 50)))


def _write_variants(caltech: Path, folder: Path, chunk: Sequence[tuple[int, Entry]]) -> None:
    """Each image at its own size, with other crops, tints and mirrorings."""
    for number, entry in chunk:
        random, image = np.random.default_rng(number), read_image(caltech, entry, 640)
        rows, columns, _ = image.shape
        (folder / entry.category).mkdir(exist_ok=True)
        for variant in range(TIMES):
            top, bottom, left, right = (
                random.uniform(0, 0.15, 4) * np.repeat((rows, columns), 2)
            ).astype(int)
            crop = image[top : rows - bottom, left : columns - right]
            tinted = cv2.transform(
                cv2.resize(crop, (columns, rows)), np.diag(random.uniform(0.8, 1.1, 3))
            )
            made = PIL.Image.fromarray(cv2.flip(tinted, 1) if variant % 2 else tinted)
            made.save(folder / entry.category / f"{number}-{variant}.jpg", quality=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caltech", type=Path)
    parser.add_argument("large", type=Path)
    arguments = parser.parse_args()
    if not arguments.large.exists():
        enlarge(arguments.caltech, arguments.large)
    compile_kernels()
    rows, totals = [], []
    for dataset in (arguments.caltech, arguments.large):
        with tempfile.TemporaryDirectory() as name:
            run = study(dataset, Path(name), "--preset", "paper")
            audit = bovw("audit", Path(name, "study.bovw"), "--cache-dir", name)
        images = sum(sum(sides.values()) for sides in run.output["categories"].values())
        totals.append(run.seconds + audit.seconds)
        memory, ratio = max(run.gigabytes, audit.gigabytes), totals[-1] / totals[0]
        rows.append(
            [
                f"{images:,}",
                f"{run.seconds:.0f}",
                f"{audit.seconds:.0f}",
                f"{ratio:.1f}",
                f"{memory:.2f}",
            ]
        )
        print(
            *(
                f"{stage}: {seconds:.0f} s"
                for stage, seconds in (run.stages + audit.stages).most_common(8)
            ),
            sep="; ",
        )
    print_table(["Images", "Study, s", "Audit, s", "Ratio of both to the first", "Peak GB"], rows)


if __name__ == "__main__":
    main()
