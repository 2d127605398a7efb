"""Wrong labels planted in a detection set, and how many come first among the suspects of its boxes.

python -m benchmarks.boxes DATASET [--seeds N]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.running import print_table
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.edits import Edits
from bovw_studio.reliance.suspects import find_suspects
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings
from bovw_studio.work.workers import working

FLIPPED = 0.03


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    given, table = parser.parse_args(), []
    with working(given.dataset) as work:
        dataset = check_dataset(
            list_dataset(given.dataset, work.progress, Choices(crop_boxes=True)), work
        )
        count, names = len(dataset.entries), dataset.categories
        for seed in range(given.seeds):
            random = np.random.default_rng(seed)
            rows = random.choice(count, round(FLIPPED * count), replace=False).tolist()
            labels = (dataset.labels + random.integers(1, len(names), count)) % len(names)
            edits = Edits(labels={dataset.entries[row].path: names[labels[row]] for row in rows})
            settings = Settings.from_preset("learned", classifiers=["embedding"])
            study = run_study(dataset, settings, work, Decisions().updated(dataset, edits))
            first = [
                study.dataset.entries[each.row].path for each in find_suspects(study, "embedding")
            ]
            sides = defaultdict(set)
            for row, entry in enumerate(study.dataset.entries):
                sides[entry.group].add(study.design.side_of(row))
            found = len(edits.labels.keys() & first[: len(rows)])
            parted = sum(len(own) > 1 for own in sides.values())
            table.append([seed, len(rows), f"{found} ({found / len(rows):.1%})", parted])
    print(f"{count:,} boxes are used, and {len(dataset.skipped):,} are skipped.")
    print_table(["Seed", "Planted", "Among as many suspects", "Sources on two sides"], table)


if __name__ == "__main__":
    main()
