"""How often the audit finds something once the labels have been shuffled.

python -m benchmarks.shuffles DATASET... [--preset P] [--images N] [--categories N] [--runs N]
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.running import print_table
from bovw_studio.checks.artifacts.survey import survey_images
from bovw_studio.checks.backdrops import find_backdrops, subject_finder
from bovw_studio.checks.baselines import blind_baselines
from bovw_studio.checks.check import Effort
from bovw_studio.checks.columns import Columns
from bovw_studio.checks.findings import find_findings
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.reliance.audit import check_input
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings
from bovw_studio.work.workers import Work, working


def sample_of(dataset: Dataset, images: int, categories: int, seed: int) -> Dataset:
    """Of the largest categories, at their natural sizes, and with no split of its own."""
    largest = dict(Counter(dataset.counts).most_common(categories))
    entries = [replace(entry, part=None) for entry in dataset.entries if entry.category in largest]
    chosen = np.sort(np.random.default_rng(seed).permutation(len(entries))[:images])
    return replace(dataset, entries=tuple(entries[at] for at in chosen))


def quiet_runs(dataset: Dataset, settings: Settings, runs: int, work: Work) -> Counter[str]:
    """The images are surveyed once, with their true labels, so that there are traits to misplace."""
    study = run_study(dataset, settings, work)
    survey, finder = survey_images(study.dataset, work), subject_finder(check_input(study))
    rng, quiet, entries = (
        np.random.default_rng(settings.seed),
        Counter[str](),
        study.dataset.entries,
    )
    for _ in range(runs):
        labels = study.dataset.labels.copy()
        for side in (study.design.split.train, study.design.split.test):
            labels[side] = rng.permutation(labels[side])
        relabelled = (
            replace(e, category=study.categories[at]) for e, at in zip(entries, labels, strict=True)
        )
        design = replace(study.design, dataset=replace(study.dataset, entries=tuple(relabelled)))
        baselines = list(blind_baselines(design, survey, work).values())
        candidates = [*survey.candidates(), *Columns().candidates(design)]
        if finder:
            backdrops = find_backdrops(design, Effort.LARGE_SAMPLE, finder, work)
            baselines += backdrops.baselines().values()
            candidates += backdrops.candidates(design)
        no_finding = not find_findings(candidates, labels, study.categories, design.split)
        at_chance = not any(baseline.is_above_chance for baseline in baselines)
        quiet.update(findings=no_finding, baselines=at_chance, both=no_finding and at_chance)
    return quiet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, nargs="+")
    parser.add_argument("--preset", default="pixels", help="learned adds the backdrops")
    for name, default in {"images": 300, "categories": 8, "runs": 100, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given, rows = parser.parse_args(), []
    classifier = "gaussian_nb" if given.preset == "pixels" else "naive_bayes"
    settings = Settings.from_preset(given.preset, classifiers=[classifier], seed=given.seed)
    with working() as work:
        for path in given.datasets:
            listing = list_dataset(path, work.progress)
            dataset = sample_of(listing, given.images, given.categories, given.seed)
            quiet = quiet_runs(dataset, settings, given.runs, work)
            sizes = len(dataset.entries), len(dataset.categories)
            rows.append([path.name, *sizes, quiet["findings"], quiet["baselines"], quiet["both"]])
    header = ["Dataset", "Images", "Categories", "No finding", "No baseline above chance", "Both"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
