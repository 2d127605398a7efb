"""The paper's study beside the textbook pipeline, its audit beside CleanVision, and its kernels
beside OpenCV and faiss.

pip install ".[benchmarks]"
python -m benchmarks.speed CALTECH
"""

import argparse
import io
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from timeit import timeit

import faiss
import joblib
import numpy as np
from cleanvision import Imagelab
from sklearn.metrics import pairwise_distances_argmin_min

from benchmarks.running import Run, audit, compile_kernels, print_table, study
from benchmarks.textbook import ESTIMATORS, opencv_sift, textbook_seconds
from bovw_studio.features.clustering import learn_codebook
from bovw_studio.features.sift import dense_sift
from bovw_studio.features.sift_descriptor import DenseSift
from bovw_studio.features.sift_vocabulary import SAMPLING, sample_patches
from bovw_studio.features.vocabulary import CLUSTERING, EXTRACTING
from bovw_studio.project.file import open_project
from bovw_studio.study.study import Study
from bovw_studio.study.training import stage_of
from bovw_studio.work.workers import working

KERNEL_IMAGES = 60


def against_textbook(run: Run, finished: Study) -> None:
    theirs = textbook_seconds(finished)
    ours = {name: run.stages[stage_of(finished.classifier(name))] for name in ESTIMATORS}
    ours["Features"] = sum(run.stages[name] for name in ("Checking images", SAMPLING, EXTRACTING))
    ours["Vocabulary"] = run.stages[CLUSTERING]
    rows = [(name, ours[name], theirs[name]) for name in theirs]
    rest = run.seconds - sum(ours.values())
    print_table(
        ["Stage", "BoVW Studio, s", "Textbook, s", "Ratio"],
        [
            *((name, f"{a:.1f}", f"{b:.0f}", f"{b / a:.1f}") for name, a, b in rows),
            ("Start-up, `pyramid` and saving", f"{rest:.1f}", "", ""),
            (
                "All",
                f"{run.seconds:.1f}",
                f"{sum(theirs.values()):.0f}",
                f"{sum(theirs.values()) / run.seconds:.1f}",
            ),
        ],
    )


def against_one_core(cold: Run, one: Run) -> None:
    """By stage. What the command does after its last model counts with that model."""
    times = [(stage, one.stages[stage], cold.stages[stage]) for stage in cold.stages]
    print_table(
        ["Stage", "One core, s", "All cores, s", "Ratio"],
        [(stage, f"{a:.1f}", f"{b:.1f}", f"{a / b:.2f}") for stage, a, b in times if b > 0.5],
    )


def against_cleanvision(caltech: Path, cold: Run, audited: Run) -> None:
    began = time.perf_counter()
    with redirect_stderr(io.StringIO()):  # Its progress bars.
        Imagelab(str(caltech), verbose=False).find_issues(n_jobs=joblib.cpu_count(), verbose=False)
    times = {stage: seconds for stage, seconds in audited.stages.items() if seconds > 2}
    times |= {"The whole audit": audited.seconds, "CleanVision": time.perf_counter() - began}
    print_table(
        ["Stage", "Seconds", "Ratio to the study"],
        [(name, f"{each:.1f}", f"{each / cold.seconds:.2f}") for name, each in times.items()],
    )


def against_kernels(finished: Study) -> Iterator[tuple[str, str, float, float]]:
    """On one core: each job, its peer, and the seconds of both."""
    entries, settings = finished.dataset.entries, finished.settings
    images = [finished.read(row) for row in range(0, len(entries), len(entries) // KERNEL_IMAGES)]
    faiss.omp_set_num_threads(1)
    for size in (1, 4):
        ours, theirs = _seconds(
            5,
            lambda size=size: [dense_sift(image, 6, size).shape for image in images],
            lambda size=size: [opencv_sift(image, 6, size).shape for image in images],
        )
        yield f"SIFT at size {size}, {len(images)} images", "OpenCV", ours, theirs

    with working(jobs=1) as work:
        root, count = finished.dataset.root, settings.rules.samples
        samples = sample_patches(
            root, entries[::8], DenseSift.of(settings.features), count, 0, work
        ).shapes
    points = samples.astype(np.float32)
    # Left to itself, faiss clusters only 256 descriptors per word. Both get the same ones here.
    for size in (256 * settings.words, count):
        rows = np.random.default_rng(0).permutation(len(samples))[:size]
        peer = faiss.Kmeans(points.shape[1], settings.words, max_points_per_centroid=count)
        (theirs,) = _seconds(1, partial(peer.train, points[rows]))
        descriptors, began = samples[rows], time.perf_counter()
        codebook = learn_codebook(
            descriptors, settings.words, root=False, seed=0, work=work, stage=""
        )
        ours = time.perf_counter() - began
        errors = [
            np.square(pairwise_distances_argmin_min(points[::10], centres)[1]).mean()
            for centres in (peer.centroids, codebook.centres)
        ]
        note = f"faiss (squared error {errors[0] / errors[1] - 1:+.1%})"
        yield f"k-means of {len(rows):,} descriptors", note, ours, theirs
    ours, theirs = _seconds(
        5, lambda: codebook.assign(samples), lambda: peer.index.search(points, 1)
    )
    yield "Assigning them to words", "faiss", ours, theirs


def on_one_core(caltech: Path, scratch: Path) -> Run:
    return study(caltech, scratch, "--preset", "paper", "--jobs", 1)


def _seconds(tries: int, *functions: Callable[[], object]) -> list[float]:
    """The best time of each. They take turns, so that a slow spell of the host hits all alike."""
    times = [[timeit(function, number=1) for function in functions] for _ in range(tries)]
    return np.min(times, axis=0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caltech", type=Path)
    caltech = parser.parse_args().caltech
    compile_kernels()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        runs = {
            "All cores, cold cache": study(caltech, scratch / "all", "--preset", "paper"),
            "Unchanged rerun": study(caltech, scratch / "all", "--preset", "paper"),
            "Its audit": audit(scratch / "all"),
            "One core, cold cache": on_one_core(caltech, scratch / "one"),
        }
        # Separate processes share no GIL and wait for nothing, so this is the most that two cores give.
        with ThreadPoolExecutor(2) as pool:
            pair = pool.map(partial(on_one_core, caltech), (scratch / "left", scratch / "right"))
            runs["Two such runs at once"] = max(pair, key=lambda run: run.seconds)
        finished = open_project(scratch / "all" / "study.bovw").contents.current.study
    cold = runs["All cores, cold cache"]
    print_table(
        ["Run", "Seconds", "Ratio to the first", "Peak GB"],
        [
            (
                title,
                f"{run.seconds:.1f}",
                f"{run.seconds / cold.seconds:.2f}",
                f"{run.gigabytes:.2f}",
            )
            for title, run in runs.items()
        ],
    )
    against_one_core(cold, runs["One core, cold cache"])
    against_cleanvision(caltech, cold, runs["Its audit"])
    against_textbook(cold, finished)
    with working(jobs=1):
        rows = [
            (*names, f"{a:.2f}", f"{b:.2f}", f"{b / a:.1f}")
            for *names, a, b in against_kernels(finished)
        ]
    print_table(["On one core", "Peer", "BoVW Studio, s", "Peer, s", "Ratio"], rows)


if __name__ == "__main__":
    main()
