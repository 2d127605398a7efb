"""How early wrong labels come among the suspects, beside cleanlab on the same probabilities.

python -m benchmarks.suspects flipped CALTECH [--seed N]
python -m benchmarks.suspects known MNIST --wrong N,N,... [--presets NAME ...]

Both need cleanlab, which the product does not.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from cleanlab.rank import get_label_quality_scores

from benchmarks.running import print_table
from bovw_studio.arrays import Bools
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.edits import Edits
from bovw_studio.reliance.suspects import best_multiclass, find_suspects, out_of_fold_probabilities
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work, working

FLIPPED = 0.05
FIRST = 100
METHODS = ("self_confidence", "normalized_margin")


def hits(study: Study, wrong: Sequence[int], among: Bools, first: int) -> list[int]:
    """How many of the wrong rows come first: by our ranking, and by each of cleanlab's."""
    model = best_multiclass(study)
    probabilities, labels = out_of_fold_probabilities(study, model), study.dataset.labels
    rankings = [np.array([each.row for each in find_suspects(study, model)])]
    rankings += [
        np.argsort(get_label_quality_scores(labels, probabilities, method=m)) for m in METHODS
    ]
    return [int(np.isin(rows[among[rows]][:first], wrong).sum()) for rows in rankings]


def flipped(folder: Path, seed: int, work: Work) -> list[list[object]]:
    dataset, rng = (
        check_dataset(list_dataset(folder, work.progress), work),
        np.random.default_rng(seed),
    )
    count, names = len(dataset.entries), dataset.categories
    rows = rng.choice(count, round(FLIPPED * count), replace=False).tolist()
    labels = (dataset.labels + rng.integers(1, len(names), count)) % len(names)
    edits = Edits(labels={dataset.entries[row].path: names[labels[row]] for row in rows})
    study = run_study(
        dataset,
        Settings.from_preset("learned", classifiers=["embedding"]),
        work,
        Decisions().updated(dataset, edits),
    )
    return [["`learned`", len(rows), *hits(study, rows, np.ones(count, bool), len(rows))]]


def known(folder: Path, wrong: list[int], presets: list[str], work: Work) -> list[list[object]]:
    """`wrong` counts the test images from 0."""
    dataset, table = list_dataset(folder, work.progress), []
    for preset in presets:
        classifiers = {"pixels": ["logistic"], "learned": ["embedding"]}.get(preset, ["pyramid"])
        study = run_study(dataset, Settings.from_preset(preset, classifiers=classifiers), work)
        test = study.design.split.test
        table.append(
            [f"`{preset}`", len(wrong), *hits(study, np.flatnonzero(test)[wrong], test, FIRST)]
        )
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["flipped", "known"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--wrong", type=lambda text: [*map(int, text.split(","))], default=[])
    parser.add_argument("--presets", nargs="+", default=["pixels", "standard"])
    given = parser.parse_args()
    with working(given.folder) as work:
        if given.part == "flipped":
            table = flipped(given.folder, given.seed, work)
        else:
            table = known(given.folder, given.wrong, given.presets, work)
    print_table(["Preset", "Wrong labels", "Ours", *(f"cleanlab, {m}" for m in METHODS)], table)


if __name__ == "__main__":
    main()
