"""A preset's results over several seeds, each from a cold cache, with its time and memory.

    python -m benchmarks.accuracy CALTECH --preset paper
    python -m benchmarks.accuracy CALTECH --preset standard --train-per-class 30
    python -m benchmarks.accuracy MNIST --preset pixels --seeds 0

Any other option goes to `bovw run`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.running import compile_kernels, print_table, study

MEASURES = {"map": "mAP", "accuracy": "accuracy", "mean_class_accuracy": "accuracy per class"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments, options = parser.parse_known_args()
    compile_kernels()
    runs = []
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            runs.append(study(arguments.dataset, Path(scratch), "--seed", seed, *options))

    def row(name: str, values: list[float], style: str) -> list[str]:
        return [name, *(format(value, style) for value in (*values, np.mean(values)))]

    rows = [
        row(f"`{name}` {title}", [run.output["classifiers"][name][key] for run in runs], ".4f")
        for name, found in runs[0].output["classifiers"].items()
        for key, title in MEASURES.items()
        if key in found
    ]
    rows.append(row("Seconds", [run.seconds for run in runs], ".0f"))
    rows.append(row("Peak GB", [run.gigabytes for run in runs], ".2f"))
    print_table(["", *(f"Seed {seed}" for seed in arguments.seeds), "Mean"], rows)


if __name__ == "__main__":
    main()
