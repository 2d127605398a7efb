"""The precision at 10 of a search by text, with each category's own name as the query.

python -m benchmarks.search CALTECH [--per-category N]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from bovw_studio.arrays import turns_within
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.explore.search import fits_to_text
from bovw_studio.work.workers import working


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument(
        "--per-category", type=int, default=10**6, help="search only so many of each"
    )
    given = parser.parse_args()
    with working() as work:
        dataset = list_dataset(given.dataset, work.progress)
        rows = np.flatnonzero(turns_within(dataset.labels) < given.per_category)
        dataset = check_dataset(
            replace(dataset, entries=tuple(dataset.entries[r] for r in rows)), work
        )
        precisions = {}
        for label, name in enumerate(dataset.categories):
            if name != dataset.likely_background:
                fits = fits_to_text(dataset, (), name.replace("_", " "), work)
                precisions[name] = np.mean(dataset.labels[np.argsort(-fits)[:10]] == label)
    print(
        f"{np.mean([*precisions.values()]):.1%} over {len(precisions)} names and {len(rows):,} images"
    )
    print("Under 80%:", {name: float(share) for name, share in precisions.items() if share < 0.8})


if __name__ == "__main__":
    main()
