"""Whether evidence can be trusted: deleting patches by it, beside deleting them at random.

python -m benchmarks.deletion PROJECT
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.running import print_table
from bovw_studio.explain.heatmaps import Explainer
from bovw_studio.project.file import open_project
from bovw_studio.work.libraries import use_one_thread_per_chunk

IMAGES = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    study = open_project(parser.parse_args().project).contents.current.study
    labels, design = study.dataset.labels, study.design
    eligible = np.flatnonzero(design.split.test & np.isin(labels, design.modelled))
    rows = np.random.default_rng(0).choice(eligible, min(IMAGES, len(eligible)), replace=False)
    images = [(labels[row], study.features.encode(study.read(row))) for row in rows]
    table = []
    for name, result in study.results.items():
        curves = [Explainer(study, name, label).deletion_curve(image) for label, image in images]
        spreads = np.nanstd(result.scores[:, labels[rows]], axis=0)
        falls = [
            np.mean([(c[0] - c.mean()) / spread for c, spread in zip(each, spreads, strict=True)])
            for each in zip(
                *((curve.by_evidence, curve.at_random) for curve in curves), strict=True
            )
        ]
        gaps = np.array([curve.advantage for curve in curves]).round(9)
        outcomes = f"{(gaps > 0).sum()} / {(gaps == 0).sum()} / {(gaps < 0).sum()}"
        table.append([f"`{name}`", *(f"{fall:z.2f}" for fall in falls), outcomes])
    print_table(["Classifier", "Fall by evidence", "At random", "Faster / equal / slower"], table)


if __name__ == "__main__":
    with use_one_thread_per_chunk():
        main()
